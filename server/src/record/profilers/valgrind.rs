//! valgrind, which needs no permission and counts exactly, but is slow.

use anyhow::Result;

use super::profiler::{Measure, Profiler, Setup, find};
use crate::record::command_line::{CommandLine, Runtime};

/// Counts instructions.
pub struct Callgrind;
/// Counts the bytes and blocks that are allocated.
pub struct Dhat;

fn check() -> Result<()> {
    find("valgrind", "install it (Debian: `apt install valgrind`)").map(drop)
}

fn wrap(setup: Setup, flags: &[&str], output_flag: &str) {
    let common = ["valgrind", "--quiet", "--vgdb=no", "--trace-children=yes"];
    let words = common.iter().chain(flags).map(|&word| word.to_owned());
    let output = setup.output.display().to_string().replace('%', "%%");
    let output = format!("{output_flag}={output}/%p.out");
    setup.wrapping.before = words.chain([output]).collect();
}

impl Profiler for Callgrind {
    fn name(&self) -> &'static str {
        "callgrind"
    }

    fn drawback(&self) -> &'static str {
        "is slow, and counts instructions instead of time"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo, Runtime::GoRun]
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        check()
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        // The signal with which Go preempts a goroutine makes callgrind abort.
        setup.line.prepend("GODEBUG", "asyncpreemptoff=1", ",");
        wrap(
            setup,
            &["--tool=callgrind", "--dump-instr=yes"],
            "--callgrind-out-file",
        );
        Ok(())
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn why_nothing(&self) -> &'static str {
        "valgrind writes none if the program is killed"
    }
}

impl Profiler for Dhat {
    fn name(&self) -> &'static str {
        "dhat"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Memory]
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        check()
    }

    fn drawback(&self) -> &'static str {
        "is slow"
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let flags = ["--tool=dhat", "--num-callers=200", "--fullpath-after="];
        wrap(setup, &flags, "--dhat-out-file");
        Ok(())
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn why_nothing(&self) -> &'static str {
        "valgrind sees only what is allocated through a shared malloc"
    }
}
