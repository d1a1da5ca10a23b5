//! The profiler that is built into Go's test binaries.

use anyhow::Result;

use super::profiler::{Measure, Profiler, Setup};
use crate::record::command_line::{CommandLine, Runtime};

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

    fn check(&self, _: &CommandLine) -> Result<()> {
        Ok(())
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let file = setup.output.join("%p.pprof");
        setup.wrapping.flags = match setup.measure {
            Measure::Time => vec![format!("-test.cpuprofile={}", file.display())],
            Measure::Memory => vec![
                format!("-test.memprofile={}", file.display()),
                format!("-test.memprofilerate={HEAP_INTERVAL}"),
            ],
        };
        Ok(())
    }

    fn why_nothing(&self) -> &'static str {
        "a Go test writes its profile only if it runs to its end, and takes 10 ms or more"
    }
}
