//! rbspy, which samples a Ruby process from outside. It can tell methods apart, but not lines.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::profiler::{Profiler, Setup, find};
use super::sampler::Sampler;
use super::stackprof::add_hook;
use crate::record::command_line::{CommandLine, Runtime};
use crate::record::gate::Waiting;

/// Samples a second. Each stops the program for a moment.
const RATE: &str = "249";
/// rbspy does not say when it is ready.
const START_UP: Duration = Duration::from_millis(200);
const HOOK: &str = include_str!("../hooks/profhint_gate.rb");

/// One is attached to each Ruby process, whatever shim or script has started that.
pub struct Rbspy;

fn line(process: &str, output: &Path) -> CommandLine {
    let mut line = CommandLine::new(["rbspy", "record", "--silent", "--on-cpu", "--rate", RATE]);
    let nowhere = if cfg!(windows) { "NUL" } else { "/dev/null" };
    let words = [
        "--raw-file",
        nowhere,
        "--format",
        "collapsed",
        "--pid",
        process,
        "--file",
    ];
    line.words.extend(words.map(Into::into));
    line.words.push(output.into());
    line
}

impl Profiler for Rbspy {
    fn name(&self) -> &'static str {
        "rbspy"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Ruby]
    }

    fn drawback(&self) -> &'static str {
        "gives no lines"
    }

    fn samples_only_cpu(&self) -> bool {
        true
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        find("rbspy", "install it with `cargo install rbspy --locked`").map(drop)
    }

    fn set_up(&self, mut setup: Setup) -> Result<()> {
        add_hook("profhint_gate", HOOK, &mut setup)
    }

    fn attach(&self, process: &Waiting, output: &Path) -> Result<Option<Sampler>> {
        let mut sampler = Sampler::start(&line(&process.id.to_string(), output))?;
        std::thread::sleep(START_UP);
        ensure!(!sampler.has_ended(), sampler.complaint());
        Ok(Some(sampler))
    }

    fn sampler_line(&self, process: &str, output: &Path) -> Option<CommandLine> {
        Some(line(process, output))
    }
}
