//! `perf.data`, read through the `perf` on PATH. perf gives addresses and symbols; asking it for
//! source lines is very slow, so those come from DWARF later.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::formats::builder::Builder;
use crate::formats::error::Unfinished;
use crate::formats::format::Fit;
use crate::formats::input::Input;
use crate::model::About;
use crate::model::paths::base_name;

/// What follows the magic word in a file. A piped recording has a shorter header.
const FILE_HEADER_SIZE: u8 = 104;
/// Where the header has the size of the data.
const DATA_SIZE: std::ops::Range<usize> = 48..56;
/// So many bytes of perf's complaint are shown.
const MAX_MESSAGE: u64 = 600;
/// Linux cuts a process's name to this many bytes.
const MAX_PROCESS_NAME: usize = 15;

pub fn sniff(head: &[u8]) -> Fit {
    head.starts_with(b"PERFILE2").into()
}

fn perf(subcommand: &str, data: &Path) -> Command {
    let mut command = Command::new("perf");
    // An absolute path cannot pass for an option. No debuginfod: a profile must not cause
    // downloads.
    command
        .args([subcommand, "--input"])
        .arg(data)
        .env("DEBUGINFOD_URLS", "")
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    // `record` survives a stray Ctrl-C, and so must this. It ends when its pipe is closed.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

pub fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    // The header's data size stays 0 until `perf record` ends.
    if input.head.get(b"PERFILE2".len()) == Some(&FILE_HEADER_SIZE)
        && input.head.get(DATA_SIZE).is_none_or(|size| size == [0; 8])
    {
        bail!(Unfinished("`perf record` has not closed this file"));
    }
    let mut copy;
    let data = match &input.path {
        Some(path) => std::path::absolute(path)?,
        None => {
            copy = tempfile::NamedTempFile::new()?;
            std::io::copy(&mut input.stream, &mut copy)?;
            copy.path().to_owned()
        }
    };
    let mut errors = tempfile::tempfile()?;
    let mut script = perf("script", &data);
    script
        .args(["--no-inline", "--show-mmap-events", "--fields", "+pid"])
        .stderr(errors.try_clone()?);
    let mut child = script.spawn().context(
        "reading perf.data needs `perf` on PATH; install it (Debian: linux-perf), \
         or run `perf script > perf.txt` where it was recorded",
    )?;
    let output = child.stdout.take().context("perf gave no output")?;
    let outcome = Input::open(Box::new(output), None)
        .map_err(Into::into)
        .and_then(|mut text| {
            text.threads = input.threads;
            super::script::read(&mut text, builder)
        });
    let status = child.wait()?;
    outcome?;
    if !status.success() {
        let mut message = Vec::new();
        errors.rewind()?;
        errors.take(MAX_MESSAGE).read_to_end(&mut message)?;
        let message = String::from_utf8_lossy(&message)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        if builder.profile.samples.is_empty() {
            bail!(
                "`perf script` failed ({message}); \
                 run `perf script > perf.txt` where it was recorded"
            );
        }
        builder.cut_short(&format!("`perf script` failed: {message}"));
    }
    let header = perf("report", &data)
        .arg("--header-only")
        .stderr(Stdio::null())
        .output()?
        .stdout;
    let about = &mut builder.profile.about;
    about.command = about
        .command
        .take()
        .or(command(&String::from_utf8_lossy(&header), about));
    let listing = perf("buildid-list", &data)
        .stderr(Stdio::null())
        .output()?
        .stdout;
    for (id, module) in String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(|row| row.split_once(' '))
        .filter(|(id, _)| !id.is_empty())
    {
        let module = builder.profile.names.name(module.trim());
        builder.profile.build_ids.insert(module, id.to_owned());
    }
    Ok(())
}

/// The end of perf's own command line: what follows `--`, or else starts with a sampled program.
fn command(header: &str, about: &About) -> Option<String> {
    let line = header
        .lines()
        .find_map(|row| row.strip_prefix("# cmdline : "))?;
    if let Some((_, command)) = line.split_once(" -- ") {
        return Some(command.trim().to_owned());
    }
    let labels = about.labels.keys().iter().flatten();
    let programs = labels
        .filter(|(key, _)| key == "process")
        .map(|(_, name)| name);
    let is_sampled = |word: &str| {
        let name = base_name(word);
        programs
            .clone()
            .any(|program| name.get(..MAX_PROCESS_NAME).unwrap_or(name) == program)
    };
    let words: Vec<_> = line
        .split_whitespace()
        .skip(2)
        .skip_while(|word| !is_sampled(word))
        .collect();
    Some(words.join(" ")).filter(|command| !command.is_empty())
}
