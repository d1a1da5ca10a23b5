//! valgrind, which needs no permission and counts exactly, but is slow.

use std::path::Path;

use anyhow::Result;

use super::profiler::{Measure, Profiler, find};
use crate::record::command_line::CommandLine;
use crate::record::gate::Wrapping;
use crate::record::hooks::WRITING;
use crate::record::runtime::Runtime;

/// Counts instructions.
pub struct Callgrind;
/// Counts the bytes and blocks that are allocated.
pub struct Dhat;

fn check() -> Result<()> {
    find("valgrind", "install it (Debian: `apt install valgrind`)").map(drop)
}

fn wrap(wrapping: &mut Wrapping, folder: &Path, flags: &[&str], output_flag: &str) {
    let common = ["valgrind", "--quiet", "--vgdb=no", "--trace-children=yes"];
    let words = common.iter().chain(flags).map(|&word| word.to_owned());
    let output = folder
        .join(WRITING)
        .display()
        .to_string()
        .replace('%', "%%");
    let output = format!("{output_flag}={output}/%p.out");
    wrapping.before = words.chain([output]).map(Into::into).collect();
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

    fn writes_at_exit(&self) -> bool {
        true
    }

    fn wrap(&self, wrapping: &mut Wrapping, _: &str, _: Measure, folder: &Path) -> Result<()> {
        // The signal with which Go preempts a goroutine makes callgrind abort.
        wrapping.put_first("GODEBUG", "asyncpreemptoff=1", ",");
        wrap(
            wrapping,
            folder,
            &["--tool=callgrind", "--dump-instr=yes"],
            "--callgrind-out-file",
        );
        Ok(())
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn sees(&self) -> &'static str {
        "every instruction, unless SIGKILL ends the program"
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

    fn writes_at_exit(&self) -> bool {
        true
    }

    fn wrap(&self, wrapping: &mut Wrapping, _: &str, _: Measure, folder: &Path) -> Result<()> {
        let flags = ["--tool=dhat", "--num-callers=200", "--fullpath-after="];
        wrap(wrapping, folder, &flags, "--dhat-out-file");
        Ok(())
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn sees(&self) -> &'static str {
        "calls to a shared malloc, unless SIGKILL ends the program"
    }
}
