//! A profiler's program that runs beside the user's.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};

use crate::formats::text;
use crate::record::{family, signals};

/// So many of the last lines that a profiler printed are shown, and so many characters of them.
const MAX_LINES: usize = 24;
const MAX_MESSAGE: usize = 600;
/// perf's answer to a command.
const ACKNOWLEDGED: &str = "ack";

/// Nothing that it prints reaches the user's terminal, unless it fails.
pub struct Sampler {
    name: &'static str,
    pub child: Child,
    said: JoinHandle<VecDeque<String>>,
    acknowledged: Receiver<()>,
}

impl Sampler {
    /// Its standard input and output are pipes.
    pub fn start(name: &'static str, command: &mut Command) -> Result<Self> {
        let command = signals::detach(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let started = family::spawn_helper(command.stderr(Stdio::piped()));
        let mut child = started.with_context(|| format!("{name} did not start"))?;
        let errors = child.stderr.take().context("it has no standard error")?;
        let (acknowledge, acknowledged) = mpsc::channel();
        Ok(Self {
            name,
            child,
            said: std::thread::spawn(move || listen(errors, acknowledge)),
            acknowledged,
        })
    }

    /// Waits for its answer to a first command. False if it ends instead.
    pub fn has_acknowledged(&self) -> bool {
        self.acknowledged.recv().is_ok()
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Waits for its end, and returns how that was and what it printed, on one line.
    pub fn end(mut self) -> Result<(ExitStatus, String)> {
        // `wait` would close its input, which perf takes for an error.
        let _input = self.child.stdin.take();
        let status = self.child.wait()?;
        let said = Vec::from(self.said.join().unwrap_or_default()).join(" ");
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok((status, said.chars().take(MAX_MESSAGE).collect()))
    }

    /// Waits for its end, and fails with what it said unless that was a normal one.
    pub fn wait(self) -> Result<()> {
        let name = self.name;
        match self.end()? {
            (status, _) if status.success() || status == signals::interrupted() => Ok(()),
            (status, said) if said.is_empty() => {
                Err(anyhow!("{name} died ({status}), so costs are missing"))
            }
            (status, said) => Err(anyhow!(
                "{name} died ({status}), so costs are missing. It said: {said}"
            )),
        }
    }

    /// Asks it to write what it has, and then waits as `wait` does.
    pub fn stop(mut self) -> Result<()> {
        if !self.has_ended() {
            signals::interrupt(self.child.id());
        }
        self.wait()
    }
}

/// Returns the last lines. What came before a first acknowledgement did no harm, and is dropped.
fn listen(errors: ChildStderr, acknowledge: Sender<()>) -> VecDeque<String> {
    let (mut said, mut acknowledge) = (VecDeque::new(), Some(acknowledge));
    for line in BufReader::new(errors).split(b'\n').map_while(Result::ok) {
        let line = text(&line).replace('\0', "");
        if line != ACKNOWLEDGED {
            said.drain(..said.len().saturating_sub(MAX_LINES - 1));
            said.push_back(line);
        } else if let Some(first) = acknowledge.take() {
            said.clear();
            first.send(()).ok();
        }
    }
    said
}

/// A pipe holds 64 KiB by default, which a busy profiler fills in a millisecond.
#[cfg(target_os = "linux")]
pub fn widen(pipe: impl std::os::fd::AsFd) {
    rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20).ok();
}

#[cfg(not(target_os = "linux"))]
pub fn widen<T>(_pipe: T) {}
