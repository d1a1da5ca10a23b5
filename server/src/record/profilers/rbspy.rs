//! rbspy, which samples a Ruby process from outside. It can tell methods apart, but not lines.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::profiler::{Measure, Process, Profiler, Setup, find};
use super::sampler::Sampler;
use super::stackprof::add_hook;
use crate::formats::waits::Sampling;
use crate::record::command_line::CommandLine;
use crate::record::feed::Feed;
use crate::record::runtime::Runtime;
use crate::record::sums::{COLLECTING, Sums};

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
        // Else it stops the process for each sample, and hangs on one that is killed meanwhile.
        "--nonblocking",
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

    fn sampling(&self, _: Measure) -> Option<Sampling> {
        Some(Sampling::of_cpu("samples").at_rate(RATE.parse().ok()?))
    }

    fn sees(&self) -> &'static str {
        "the CPU time of Ruby processes, with a sample every 4 ms"
    }

    fn attach(&self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        let output = sums.folder.join(format!("rbspy-{}", process.id));
        let mut command = line(&process.id.to_string(), &output).to_command(Path::new("."));
        let mut sampler = Sampler::start("rbspy", &mut command)?;
        std::thread::sleep(START_UP);
        if sampler.has_ended() {
            bail!("rbspy could not attach: {}", sampler.end()?.1);
        }
        let sums = sums.clone();
        Ok(Some(Feed::start(move |stop| {
            while !sampler.has_ended() && !stop.comes_within(COLLECTING) {}
            let ended = sampler.stop();
            if output.exists() {
                sums.take_file(&output);
            }
            ended
        })))
    }

    fn sampler_line(&self, process: &str, _: bool) -> Option<CommandLine> {
        Some(line(process, Path::new("FILE")))
    }
}
