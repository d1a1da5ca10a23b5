//! A profiler that runs beside the program, and samples one process.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, bail};

use crate::record::command_line::CommandLine;
use crate::record::signals;

/// So many bytes of a profiler's complaint are shown.
const MAX_MESSAGE: u64 = 400;

/// Dropping it makes it write its profile, and waits for that.
pub struct Sampler {
    child: Child,
    errors: File,
}

impl Sampler {
    /// Nothing that it prints reaches the user's terminal.
    pub fn start(line: &CommandLine) -> Result<Self> {
        let errors = tempfile::tempfile()?;
        let mut command = line.to_command(Path::new("."));
        let child = signals::detach(&mut command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone()?)
            .spawn()
            .with_context(|| format!("{} did not start", line.words[0].display()))?;
        Ok(Self { child, errors })
    }

    /// Writes `request` to it, and waits for the first line of its output.
    pub fn ready_after(mut self, request: &str) -> Result<Self> {
        if let Some(input) = &mut self.child.stdin {
            input.write_all(request.as_bytes()).ok();
        }
        let mut output = BufReader::new(self.child.stdout.take().context("it has no output")?);
        if output.read_until(b'\n', &mut Vec::new())? == 0 {
            self.child.wait()?;
            bail!(self.complaint());
        }
        // A full pipe would stop it, and a closed one would kill it.
        std::thread::spawn(move || std::io::copy(&mut output, &mut std::io::sink()));
        Ok(self)
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// What it has written to standard error, on one line.
    pub fn complaint(&mut self) -> String {
        let mut text = Vec::new();
        let read = |()| (&self.errors).take(MAX_MESSAGE).read_to_end(&mut text);
        (&self.errors).rewind().and_then(read).ok();
        let text = String::from_utf8_lossy(&text);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Returns its complaint if it failed.
    pub fn stop(&mut self) -> Option<String> {
        if !self.has_ended() {
            signals::interrupt(self.child.id());
        }
        // `wait` would close its input, which perf takes for an error.
        let _input = self.child.stdin.take();
        let code = self.child.wait().ok()?.code()?;
        (code != 0).then(|| self.complaint())
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.stop();
    }
}
