//! samply, which samples machine code on macOS and Windows too.

use std::process::Stdio;

use anyhow::{Result, bail};

use super::profiler::{Profiler, Setup, find};
use crate::record::command_line::{CommandLine, Runtime};

const RECORD: [&str; 5] = ["samply", "record", "--save-only", "--rate=1999", "--output"];

pub struct Samply;

impl Profiler for Samply {
    fn name(&self) -> &'static str {
        "samply"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo, Runtime::GoRun]
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        find("samply", "install it with `cargo install --locked samply`")?;
        let folder = tempfile::tempdir()?;
        // macOS lets none of its own programs be profiled, not even `true`.
        let mut trial = CommandLine::new(RECORD);
        let own = std::env::current_exe()?;
        (trial.words).extend(["trial.json".into(), own.into(), "--version".into()]);
        let mut trial = trial.to_command(folder.path());
        let trial = trial.stdin(Stdio::null()).output()?;
        let said = String::from_utf8_lossy(&trial.stderr);
        match said.lines().find(|row| !row.trim().is_empty()) {
            _ if trial.status.success() => Ok(()),
            _ if said.contains("perf_event_paranoid") => bail!(
                "samply is not allowed here; allow it with `sudo sysctl kernel.perf_event_paranoid=1`"
            ),
            first => bail!(
                "samply does not work here: {}",
                first.unwrap_or("it failed").trim()
            ),
        }
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        setup.wrapping.before = RECORD.map(Into::into).into();
        setup.wrapping.output_folder = Some(setup.output.to_owned());
        Ok(())
    }
}
