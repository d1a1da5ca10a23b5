//! stackprof, which samples Ruby from inside, and so knows which line is running.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};

use super::profiler::{Measure, Profiler, Setup};
use crate::formats::waits::Sampling;
use crate::record::command_line::{CommandLine, PATH_SEPARATOR};
use crate::record::runtime::Runtime;

const HOOK: &str = include_str!("../hooks/profhint_stackprof.rb");

/// A hook starts it, and turns its samples into folded stacks.
pub struct Stackprof;

/// The path of its compiled part, for the Ruby that the command will use.
fn library(line: &CommandLine) -> Option<Vec<u8>> {
    let script = "print $LOADED_FEATURES.grep(/stackprof\\.(so|bundle)\\z/).first";
    let probe = line.with_interpreter("ruby", &["-rstackprof", "-e", script]);
    let output = probe
        .to_command(Path::new("."))
        .stdin(Stdio::null())
        .output()
        .ok()?;
    Some(output.stdout).filter(|path| !path.is_empty())
}

/// Has each Ruby process load a file of ours first. RUBYOPT cannot hold a path with a space.
pub fn add_hook(name: &str, text: &str, setup: &mut Setup) -> Result<()> {
    let folder = setup.install(&[(&format!("{name}.rb"), text)])?;
    setup.line.prepend("RUBYLIB", folder, PATH_SEPARATOR);
    setup.line.prepend("RUBYOPT", format!("-r{name}"), " ");
    Ok(())
}

impl Profiler for Stackprof {
    fn name(&self) -> &'static str {
        "stackprof"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Ruby]
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::by_wall_clock("samples").at_rate(1000))
    }

    fn sees(&self) -> &'static str {
        "the time of Ruby processes, unless SIGKILL ends them"
    }

    fn check(&self, line: &CommandLine) -> Result<()> {
        let found = library(line).map(drop);
        found.context("Ruby has no stackprof; install it with `gem install stackprof`")
    }

    fn set_up(&self, mut setup: Setup) -> Result<()> {
        let path = library(setup.line).unwrap_or_default();
        std::fs::write(setup.folder.join("library"), path)?;
        add_hook("profhint_stackprof", HOOK, &mut setup)
    }
}
