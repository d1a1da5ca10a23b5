//! Knows a benchmark that runs for a set time by the frames of its harness.

use crate::analysis::{Analysis, Of, Selection};
use crate::engine::placed_run::PlacedRun;
use crate::model::{Code, Diagnostic, Function, FunctionId, Id, Placed};

/// A harness with less than one part in so many of the cost is not what the run is about.
const NOTABLE_PART: i64 = 5;

/// The frame under which a harness repeats code until its time is over. Its modes that run a fixed
/// number of times, as under `cargo test` or with `pedantic`, do not have that frame.
struct Harness {
    name: &'static str,
    /// Whether a function, by its name and its file, is that frame.
    is_loop: fn(&str, &str) -> bool,
}

const HARNESSES: [Harness; 7] = [
    Harness {
        name: "Criterion",
        is_loop: |name, file| {
            name.starts_with("criterion::analysis::common")
                || name.starts_with("criterion::routine::Routine::profile")
                || file.contains("/criterion") && file.ends_with("/src/analysis/mod.rs")
        },
    },
    Harness {
        name: "`cargo bench`",
        is_loop: |name, _| name.starts_with("test::bench::benchmark"),
    },
    Harness {
        name: "pytest-benchmark",
        is_loop: |name, file| {
            name.rsplit('.').next() == Some("_raw") && file.contains("pytest_benchmark")
        },
    },
    Harness {
        name: "Google Benchmark",
        is_loop: |name, _| name.starts_with("benchmark::internal::BenchmarkRunner::"),
    },
    Harness {
        name: "JMH",
        is_loop: |name, _| name.contains("_jmhStub") && !name.contains("_ss_jmhStub"),
    },
    Harness {
        name: "Tinybench",
        is_loop: |_, file| file.contains("node_modules/tinybench/"),
    },
    Harness {
        name: "benchmark-ips",
        is_loop: |_, file| file.contains("lib/benchmark/ips/"),
    },
];

/// Go's has the same frames for a fixed count, which only the command tells.
const GO: Harness = Harness {
    name: "Go",
    is_loop: |name, _| name == "testing.(*B).runN",
};

impl Harness {
    fn drives(&self, placed: &Placed) -> bool {
        let is_loop = |it: &Function| (self.is_loop)(&placed.names[it.name], &placed[it.file].name);
        if !placed.functions.iter().any(is_loop) {
            return false;
        }
        let loops = Vec::from_iter(placed.functions.iter().map(is_loop));
        let is_meant = |id: Of<FunctionId>| matches!(id, Of::Current(id) if loops[id.index()]);
        let selection = Selection::new(placed, None, Vec::new()).unwrap_or_default();
        Analysis::new(placed, &selection, None).is_ok_and(|analysis| {
            let (groups, _) = analysis.group(|frame| is_meant(frame.function).then_some(()));
            let least = analysis.costs.whole / NOTABLE_PART;
            groups.iter().any(|group| group.now.total > least)
        })
    }
}

/// The name of the harness that a run is of.
pub fn find(placed: &Placed) -> Option<&'static str> {
    let found = HARNESSES.iter().find(|harness| harness.drives(placed));
    found.map(|harness| harness.name)
}

/// For a profile of Go's benchmarks that `record` did not make.
pub fn doubt_go(run: &PlacedRun) -> Option<Diagnostic> {
    (run.info.recorded_by.is_none() && GO.drives(&run.placed)).then(|| {
        let message = "unless their count was fixed, Go's benchmarks repeat faster code more often";
        (Code::SetTime.note(message)).remedy("`profhint record` allows for that")
    })
}
