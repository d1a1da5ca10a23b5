//! The profiler that is built into Go's test binaries.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::go_trace;
use super::profiler::{Measure, Process, Profiler, Setup};
use crate::formats::waits::Sampling;
use crate::record::feed::Feed;
use crate::record::gate::Wrapping;
use crate::record::hooks::WRITING;
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// One allocation is sampled in so many bytes. Go's default of 512 KiB misses all of a small test.
const HEAP_INTERVAL: u32 = 16 << 10;

/// In the repeat's folder. It is there if waits are to be traced.
const TRACING: &str = "tracing";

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

    /// A trace slows a channel, which a benchmark would measure.
    fn set_up(&self, mut setup: Setup) -> Result<()> {
        let is_benchmark = |word: &str| word.trim_start_matches('-').starts_with("bench");
        if setup.measure == Measure::Time
            && !setup
                .line
                .has_word(|it| it.starts_with('-') && is_benchmark(it))
        {
            std::fs::create_dir_all(setup.folder.join(TRACING))?;
            go_trace::overlay::add(&mut setup)?;
        }
        Ok(())
    }

    fn attach(&self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        let (id, sums) = (process.id, sums.clone());
        let is_traced = sums.folder.join(TRACING).exists();
        Ok(is_traced.then(|| Feed::start(move |stop| go_trace::follow(id, &sums, stop))))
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
            Measure::Time => {
                let mut flags = vec![format!("-test.cpuprofile={}", file.display())];
                let trace = go_trace::path(folder, process);
                let is_traced = folder.join(TRACING).exists();
                flags.extend(is_traced.then(|| format!("-test.trace={}", trace.display())));
                flags
            }
            Measure::Memory => vec![
                format!("-test.memprofile={}", file.display()),
                format!("-test.memprofilerate={HEAP_INTERVAL}"),
            ],
        };
        wrapping.flags = flags.into_iter().map(Into::into).collect();
        Ok(())
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::of_cpu("cpu"))
    }

    fn sees(&self) -> &'static str {
        "a test binary that runs to its end, with a sample every 10 ms"
    }
}
