//! Has Cargo build with debug information, and start what it built through the gate.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use cargo_config2::{Config, ResolveOptions};

use super::command_line::CommandLine;
use super::gate::Wrapping;

/// Of short flags that are joined, as in `-rp app`, the first of these takes the rest as its value.
const SHORT_WITH_VALUES: [char; 5] = ['p', 'F', 'j', 'Z', 'C'];

/// Cargo's own words, up to any `--`.
struct Invocation {
    words: Vec<String>,
    /// Where the last word of the subcommand is.
    subcommand: usize,
    default_profile: &'static str,
}

impl Invocation {
    fn parse(line: &CommandLine) -> Result<Self> {
        let words = line
            .words
            .iter()
            .map(|word| word.to_string_lossy().into_owned());
        let words = Vec::from_iter(words.take_while(|word| word != "--"));
        let takes_value = |word: &str| ["--config", "--color", "-C", "-Z"].contains(&word);
        let is_subcommand =
            |&at: &usize| !words[at].starts_with(['-', '+']) && !takes_value(&words[at - 1]);
        let found = (1..words.len()).find(is_subcommand).and_then(|at| {
            Some(match (&*words[at], words.get(at + 1).map(String::as_str)) {
                ("run" | "r", _) => (at, "dev"),
                ("test" | "t", _) => (at, "test"),
                ("bench", _) => (at, "bench"),
                ("nextest", Some("run" | "r")) => (at + 1, "test"),
                _ => return None,
            })
        });
        let (subcommand, default_profile) = found.context(
            "of Cargo's commands, `run`, `test` and `bench` can be recorded, and `nextest run`",
        )?;
        Ok(Self {
            words,
            subcommand,
            default_profile,
        })
    }

    /// The values of a long flag, with or without `=`.
    fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().filter_map(move |(at, word)| {
            match word.strip_prefix(flag)? {
                "" => self.words.get(at + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            }
        })
    }

    /// The Cargo profile that it builds with.
    fn profile(&self) -> &str {
        let is_nextest = self.words[self.subcommand - 1] == "nextest";
        let is_release = |word: &String| match word.strip_prefix('-') {
            Some(long) if long.starts_with('-') => long == "-release",
            Some(short) => short
                .split(SHORT_WITH_VALUES)
                .next()
                .is_some_and(|flags| flags.contains('r')),
            None => false,
        };
        let named = self
            .values(if is_nextest {
                "--cargo-profile"
            } else {
                "--profile"
            })
            .next();
        let is_release = self.words[self.subcommand..].iter().any(is_release);
        named.unwrap_or(if is_release {
            "release"
        } else {
            self.default_profile
        })
    }

    /// The target's name and the project's runner for it, if there is one. Cargo itself will
    /// complain of settings that cannot be read.
    fn own_runner(&self, line: &CommandLine, folder: &Path) -> Option<(String, Vec<OsString>)> {
        let options =
            ResolveOptions::default().env(std::env::vars_os().chain(line.variables.clone()));
        let config = Config::load_with_options(folder, options).ok()?;
        let targets = config
            .build_target_for_config(self.values("--target"))
            .ok()?;
        let target = targets.first()?;
        let runner = config.runner(target).ok()??;
        Some((
            target.triple().to_owned(),
            [vec![runner.path.into()], runner.args].concat(),
        ))
    }
}

/// Returns what the launcher must do so that the program starts as the project would start it.
pub fn through(launcher: &[OsString], line: &mut CommandLine, folder: &Path) -> Result<Wrapping> {
    let invocation = Invocation::parse(line)?;
    let words = Vec::from_iter(
        launcher
            .iter()
            .map(|word| word.to_string_lossy().into_owned()),
    );
    let profile = toml::Value::from(invocation.profile());
    let mut settings = vec![
        format!("profile.{profile}.debug=true"),
        format!("profile.{profile}.strip=false"),
    ];
    let mut wrapping = Wrapping::default();
    let as_setting = |target: &str| {
        format!(
            "target.'{target}'.runner={}",
            toml::Value::from(words.clone())
        )
    };
    match invocation.own_runner(line, folder) {
        None => settings.push(as_setting("cfg(all())")),
        // Cargo refuses a second `cfg(..)` runner, and a list in place of a string. A variable for the
        // target itself outranks both, but it has no way to quote a space.
        Some((target, runner)) => {
            wrapping.runner = runner;
            if words.iter().any(|word| word.contains(char::is_whitespace)) {
                settings.push(as_setting(&target));
            } else {
                let name = format!(
                    "CARGO_TARGET_{}_RUNNER",
                    target.to_uppercase().replace(['-', '.'], "_")
                );
                wrapping.restored.push((name.clone(), line.variable(&name)));
                line.set(&name, words.join(" "));
            }
        }
    }
    let after = invocation.subcommand + 1;
    let flags = settings
        .into_iter()
        .map(|setting| format!("--config={setting}").into());
    line.words.splice(after..after, flags);
    Ok(wrapping)
}

/// What may make the figures mislead.
pub fn caveat(line: &CommandLine) -> Result<Option<&'static str>> {
    let is_plain = matches!(Invocation::parse(line)?.profile(), "dev" | "test");
    Ok(is_plain.then_some("this build is not optimised; add --release to see what ships"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profile_is_found_among_cargos_own_words() {
        for (typed, profile) in [
            ("cargo +nightly -q r -- --release", Some("dev")),
            ("cargo --color never test -r", Some("release")),
            ("cargo run -qrp app", Some("release")),
            ("cargo run -qpserver -Fserde", Some("dev")),
            ("cargo bench --profile my-own", Some("my-own")),
            (
                "cargo nextest run --profile ci --cargo-profile=fast",
                Some("fast"),
            ),
            ("cargo build --bin run", None),
        ] {
            let found = Invocation::parse(&CommandLine::new(typed.split(' '))).ok();
            assert_eq!(found.as_ref().map(Invocation::profile), profile, "{typed}");
        }
    }
}
