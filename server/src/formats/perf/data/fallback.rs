//! Reads through the `perf` on PATH what only perf can decode. It gives addresses and symbols;
//! asking it for source lines is very slow.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::file::DataFile;
use super::header::Header;
use super::needs_perf::NeedsPerf;
use crate::formats::builder::Builder;
use crate::formats::input::Input;
use crate::formats::perf::script;

/// So many bytes of perf's complaint are shown.
const MAX_MESSAGE: u64 = 600;
const ELSEWHERE: &str = "run `perf script > perf.txt` where it was recorded";

pub fn read(path: &Path, reason: NeedsPerf, input: &Input, builder: &mut Builder) -> Result<()> {
    if builder.options.binaries.is_none() {
        bail!("{reason}; {ELSEWHERE}");
    }
    let header = Header::read(&DataFile::new(File::open(path)?)?).unwrap_or_default();
    let folder = path.parent().filter(|_| header.is_in_folder);
    let mut errors = tempfile::tempfile()?;
    let mut perf = Command::new("perf");
    // An absolute path cannot pass for an option. No debuginfod: a profile must not cause
    // downloads.
    perf.args(["script", "--force", "--no-inline", "--show-mmap-events"])
        .arg("--input")
        .arg(std::path::absolute(folder.unwrap_or(path))?)
        .env("DEBUGINFOD_URLS", "")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(errors.try_clone()?);
    // `record` survives a stray Ctrl-C, and so must this. It ends when its pipe is closed.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut perf, 0);
    let Ok(mut child) = perf.spawn() else {
        bail!("{reason}; install it (Debian: linux-perf), or {ELSEWHERE}");
    };
    let output = child.stdout.take().context("perf gave no output")?;
    let outcome = Input::open(Box::new(output), None)
        .map_err(Into::into)
        .and_then(|mut text| {
            text.threads = input.threads;
            script::read(&mut text, builder)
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
            bail!("{reason}, and `perf script` failed ({message}); {ELSEWHERE}");
        }
        builder.cut_short(&format!("`perf script` failed: {message}"));
    }
    builder.warn(format!("{reason}, so it was read through `perf script`"));
    let profile = &mut builder.profile;
    let command = header.command(&profile.about);
    profile.about.command = profile.about.command.take().or(command);
    for (module, id) in header.build_ids {
        profile.build_ids.insert(profile.names.name(&module), id);
    }
    Ok(())
}
