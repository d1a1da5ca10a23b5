//! cProfile, which comes with Python and times each call.

use std::sync::Arc;

use anyhow::Result;

use super::profiler::{Process, Profiler, Setup};
use super::python_hook;
use crate::record::feed::Feed;
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

pub struct CProfile;

impl Profiler for CProfile {
    fn name(&self) -> &'static str {
        "cprofile"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Python]
    }

    fn drawback(&self) -> &'static str {
        "shows functions but no lines, counts waits, and slows each call"
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        python_hook::install(setup)
    }

    /// The hook looks for this mark when it has passed the gate.
    fn attach(&self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        std::fs::create_dir_all(sums.folder.join("cprofile").join(process.id.to_string()))?;
        Ok(None)
    }

    fn mixes(&self) -> bool {
        true
    }

    fn sees(&self) -> &'static str {
        "each Python process that is not run with -I, -E or -S, unless SIGKILL ends it"
    }
}
