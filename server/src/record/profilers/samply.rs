//! samply, which samples machine code on macOS and Windows too.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, bail};

use super::profiler::{Measure, Profiler, find};
use crate::record::command_line::CommandLine;
use crate::record::gate::Wrapping;
use crate::record::hooks::WRITING;
use crate::record::runtime::Runtime;
use crate::record::scratch::Scratch;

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
        let folder = Scratch::new()?;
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

    fn sees(&self) -> &'static str {
        "machine code, with a sample every 0.5 ms"
    }

    fn writes_at_exit(&self) -> bool {
        true
    }

    fn wrap(
        &self,
        wrapping: &mut Wrapping,
        process: &str,
        _: Measure,
        folder: &Path,
    ) -> Result<()> {
        wrapping.before = RECORD.map(Into::into).into();
        wrapping
            .before
            .push(folder.join(WRITING).join(format!("{process}.json")).into());
        wrapping.is_parent = true;
        Ok(())
    }
}
