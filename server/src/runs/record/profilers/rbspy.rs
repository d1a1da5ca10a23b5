//! rbspy, which samples the lines that a Ruby process is running.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::profiler::{Profiler, Setup, find};
use super::sampler::Sampler;
use crate::runs::record::command_line::{CommandLine, Runtime};
use crate::runs::record::gate::Waiting;

/// Samples a second. Each stops the program for a moment.
const RATE: &str = "499";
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

    fn check(&self, _: &CommandLine) -> Result<()> {
        find("rbspy", "install it with `cargo install rbspy --locked`").map(drop)
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        std::fs::write(setup.folder.join("profhint_gate.rb"), HOOK)?;
        // RUBYOPT cannot hold a path with a space.
        let separator = if cfg!(windows) { ";" } else { ":" };
        setup.line.prepend("RUBYLIB", setup.folder, separator);
        setup.line.prepend("RUBYOPT", "-rprofhint_gate", " ");
        Ok(())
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
