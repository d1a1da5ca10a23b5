//! Has Cargo build with debug information, and start what it built through the gate.

use std::ffi::OsString;

use anyhow::{Context, Result};

use super::command_line::CommandLine;

/// Where the subcommand is, and the Cargo profile that it builds with.
fn subcommand(line: &CommandLine) -> Result<(usize, String)> {
    let words: Vec<_> = line
        .words
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let own = &words[..words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len())];
    let default = |word: &str| match word {
        "run" | "r" => Some("dev"),
        "test" | "t" => Some("test"),
        "bench" => Some("bench"),
        _ => None,
    };
    let takes_value = |word: &str| ["--config", "--color", "-C", "-Z"].contains(&word);
    let at =
        (1..own.len()).find(|&at| !own[at].starts_with(['-', '+']) && !takes_value(&own[at - 1]));
    let (at, default) = at
        .and_then(|at| Some((at, default(&own[at])?)))
        .context("of Cargo's commands, `run`, `test` and `bench` can be recorded")?;
    let named = (at..own.len()).find_map(|at| match &*own[at] {
        "--release" | "-r" => Some("release"),
        "--profile" => own.get(at + 1).map(|name| &**name),
        word => word.strip_prefix("--profile="),
    });
    Ok((at, named.unwrap_or(default).to_owned()))
}

pub fn through(launcher: &[OsString], line: &mut CommandLine) -> Result<()> {
    let (at, profile) = subcommand(line)?;
    let words = launcher
        .iter()
        .map(|word| word.to_string_lossy().into_owned());
    let runner = toml::Value::Array(words.map(Into::into).collect());
    let setting = format!("target.'cfg(all())'.runner={runner}");
    line.words
        .splice(at + 1..at + 1, ["--config".into(), setting.into()]);
    let prefix = format!("CARGO_PROFILE_{}", profile.to_uppercase().replace('-', "_"));
    line.set(&format!("{prefix}_DEBUG"), "true");
    line.set(&format!("{prefix}_STRIP"), "false");
    Ok(())
}

/// What may make the figures mislead.
pub fn caveat(line: &CommandLine) -> Result<Option<&'static str>> {
    let (at, profile) = subcommand(line)?;
    Ok(match &*profile {
        _ if line.words[at] == "bench" => Some(
            "a benchmark that runs for a fixed time repeats faster code more often, \
             so read its own report for whether it got faster",
        ),
        "dev" | "test" => Some("this build is not optimised; add --release to see what ships"),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(line: &str) -> Option<String> {
        let found = subcommand(&CommandLine::new(line.split(' ')));
        found.ok().map(|(_, profile)| profile)
    }

    #[test]
    fn the_profile_is_found_among_cargos_own_words() {
        assert_eq!(profile("cargo +nightly -q r -- --release").unwrap(), "dev");
        assert_eq!(profile("cargo --color never test -r").unwrap(), "release");
        assert_eq!(profile("cargo bench --profile my-own").unwrap(), "my-own");
        assert_eq!(profile("cargo build --bin run"), None);
    }
}
