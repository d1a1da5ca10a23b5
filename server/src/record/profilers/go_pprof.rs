//! The profiler that is built into Go's test binaries.

use std::path::Path;

use anyhow::Result;

use super::profiler::{Measure, Profiler};
use crate::record::gate::Wrapping;
use crate::record::hooks::WRITING;
use crate::record::runtime::Runtime;

/// One allocation is sampled in so many bytes. Go's default of 512 KiB misses all of a small test.
const HEAP_INTERVAL: u32 = 16 << 10;

/// Each package's binary writes a file of its own.
pub struct GoPprof;

impl Profiler for GoPprof {
    fn name(&self) -> &'static str {
        "pprof"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::GoTest]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Time, Measure::Memory]
    }

    fn writes_at_exit(&self) -> bool {
        true
    }

    fn wrap(
        &self,
        wrapping: &mut Wrapping,
        process: &str,
        measure: Measure,
        folder: &Path,
    ) -> Result<()> {
        let file = folder.join(WRITING).join(format!("{process}.pprof"));
        let flags = match measure {
            Measure::Time => vec![format!("-test.cpuprofile={}", file.display())],
            Measure::Memory => vec![
                format!("-test.memprofile={}", file.display()),
                format!("-test.memprofilerate={HEAP_INTERVAL}"),
            ],
        };
        wrapping.flags = flags.into_iter().map(Into::into).collect();
        Ok(())
    }

    fn sees(&self) -> &'static str {
        "a test binary that runs to its end, with a sample every 10 ms"
    }
}
