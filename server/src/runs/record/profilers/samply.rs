//! samply, which samples machine code where perf is not installed.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::profiler::{Profiler, Setup, find};
use crate::runs::record::command_line::{CommandLine, Runtime};

pub struct Samply;

const RECORD: [&str; 6] = [
    "samply",
    "record",
    "--save-only",
    "--rate",
    "1999",
    "--output",
];

impl Profiler for Samply {
    fn name(&self) -> &'static str {
        "samply"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo, Runtime::GoRun]
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        // Elsewhere its binaries are not ELF files, and would give no names.
        ensure!(cfg!(target_os = "linux"), "samply is driven only on Linux");
        find("samply", "install it with `cargo install samply`")?;
        let mut trial = CommandLine::new(RECORD.iter().chain(&["/dev/null", "--", "true"]))
            .to_command(Path::new("."));
        ensure!(
            trial.stdin(Stdio::null()).output()?.status.success(),
            "samply is not allowed here; it needs `kernel.perf_event_paranoid` at 1 or less"
        );
        Ok(())
    }

    /// Cargo may start several programs, so each file is named after its process.
    fn set_up(&self, setup: Setup) -> Result<()> {
        let script = format!("exec {} \"$0/$$.json\" -- \"$@\"", RECORD.join(" "));
        let output = setup.output.display().to_string();
        setup.wrapping.before = vec!["/bin/sh".into(), "-c".into(), script, output];
        Ok(())
    }
}
