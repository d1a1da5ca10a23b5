//! cProfile, which comes with Python and times each call.

use anyhow::Result;

use super::profiler::{Profiler, Setup};
use super::python_hook;
use crate::record::command_line::{CommandLine, Runtime};

pub struct CProfile;

impl Profiler for CProfile {
    fn name(&self) -> &'static str {
        "cprofile"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Python]
    }

    fn drawback(&self) -> &'static str {
        "shows functions but no lines, and slows each call"
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        Ok(())
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        std::fs::write(setup.folder.join("cprofile"), "")?;
        python_hook::install(setup)
    }

    fn why_nothing(&self) -> &'static str {
        "Python was killed, or was not started, or was run with -I, -E or -S, which hide it"
    }
}
