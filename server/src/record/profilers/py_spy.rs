//! py-spy, which samples the lines that a Python process is running.

use std::path::Path;

use anyhow::Result;

use super::profiler::{Profiler, Setup, find};
use super::python_hook;
use super::sampler::Sampler;
use crate::record::command_line::{CommandLine, Runtime};
use crate::record::gate::Waiting;

/// Samples a second. Each stops the program while its stack is read, and that time counts, so a
/// higher rate inflates deep stacks. `--nonblocking` instead loses most samples in short calls.
const RATE: &str = "250";

/// One is attached to each Python process.
pub struct PySpy;

fn line(process: &str, output: &Path) -> CommandLine {
    let mut line = CommandLine::new(["py-spy", "record", "--rate", RATE, "--full-filenames"]);
    let words = ["--format", "speedscope", "--pid", process, "--output"];
    line.words.extend(words.map(Into::into));
    line.words.push(output.into());
    line
}

impl Profiler for PySpy {
    fn name(&self) -> &'static str {
        "py-spy"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Python]
    }

    fn samples_only_cpu(&self) -> bool {
        true
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        find("py-spy", "install it with `pip install py-spy`").map(drop)
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        python_hook::install(setup)
    }

    fn attach(&self, process: &Waiting, output: &Path) -> Result<Option<Sampler>> {
        let sampler = Sampler::start(&line(&process.id.to_string(), output))?;
        sampler.ready_after("").map(Some)
    }

    fn sampler_line(&self, process: &str, output: &Path) -> Option<CommandLine> {
        Some(line(process, output))
    }

    fn why_nothing(&self) -> &'static str {
        "Python only waited, or was not started, or was run with -I, -E or -S, which hide it"
    }
}
