//! What a baseline of Go's benchmarks would have cost for the work of another run.

use rustc_hash::FxHashMap;

use crate::model::{Function, Id, Placed};
use crate::store::{Benchmark, RunInfo};

/// A benchmark that times less than this part of what it runs is mostly set-up, which does not
/// grow with its work. Trial rounds alone take up to half.
const LEAST_TIMED: f64 = 0.3;
/// The benchmarks of one function cannot be told apart in a stack. One factor serves them all only
/// if their speeds changed alike, to within this factor.
const ALIKE: f64 = 1.5;

/// One benchmark, now and before.
type Pair<'a> = [&'a Benchmark; 2];

fn gain([now, before]: &Pair) -> f64 {
    before.picoseconds as f64 / now.picoseconds as f64
}

/// The work that these benchmarks did now, as a multiple of what they did before.
fn factor(pairs: &[Pair]) -> f64 {
    let wanted: f64 = pairs.iter().map(|it| it[0].elapsed as f64 * gain(it)).sum();
    wanted / pairs.iter().map(|it| it[1].elapsed as f64).sum::<f64>()
}

/// The factor for each stack of `placed`, which is the run `before`. `None` if the work is not known.
pub fn factors(now: &RunInfo, before: &RunInfo, placed: &Placed) -> Option<Vec<f64>> {
    let pairs = now.benchmarks_in_common(before);
    let is_sound = |it: &&Benchmark| {
        it.picoseconds > 0 && it.timed > 0 && it.timed as f64 >= LEAST_TIMED * it.elapsed as f64
    };
    if pairs.is_empty() || !pairs.iter().flatten().all(is_sound) || placed.samples.is_empty() {
        return None;
    }
    let mut by_function = FxHashMap::<&str, Vec<Pair>>::default();
    for pair in &pairs {
        (by_function.entry(pair[0].function()).or_default()).push(*pair);
    }
    let is_alike = |same: &Vec<Pair>| {
        let least = same.iter().map(gain).fold(f64::MAX, f64::min);
        same.iter().all(|pair| gain(pair) <= ALIKE * least)
    };
    if !by_function.values().all(is_alike) {
        return None;
    }
    // The innermost frame that says anything decides. Tests and start-up do a fixed amount of work.
    // What is left, such as the collector's work, follows all benchmarks together.
    let all = factor(&pairs);
    let of_function = |function: &Function| match &*placed.names[function.name] {
        "testing.tRunner" | "runtime.main" => Some(1.0),
        "testing.(*B).runN" => Some(all),
        name => {
            let mut parts = name.rsplit('/').next()?.split('.');
            Some(factor(parts.find_map(|part| by_function.get(part))?))
        }
    };
    let of_functions = Vec::from_iter(placed.functions.iter().map(of_function));
    let mut factors = vec![all; placed.stacks.count()];
    for (stack, parent, frame) in placed.stacks.iter() {
        let own = of_functions[placed[frame].function.index()];
        factors[stack.index()] = own.unwrap_or(factors[parent.index()]);
    }
    Some(factors)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Ending, RecordedBy};
    use crate::testing::Folder;

    /// The scaled costs of a test, two benchmarks and the collector. Each benchmark ran for a second.
    fn scaled(speeds: &[(&str, u64, u64)], timed: u64) -> Option<Vec<i64>> {
        let run = Folder::with(&[]).load(
            "testing.tRunner;m.TestA 100\ntesting.(*B).runN;m.BenchmarkA.func1;m.f 100\n\
             testing.(*B).runN;m.BenchmarkB;m.f 100\nruntime.gcBgMarkWorker 100\n",
        );
        let side = |is_now: bool| {
            let benchmark = |&(name, now, before): &(&str, u64, u64)| Benchmark {
                package: "m".to_owned(),
                name: name.to_owned(),
                picoseconds: if is_now { now } else { before },
                elapsed: 1000,
                timed,
            };
            RunInfo {
                recorded_by: Some(RecordedBy {
                    terms: Default::default(),
                    against: None,
                    profiler: "pprof".to_owned(),
                    folder: String::new(),
                    variables: Default::default(),
                    input: None,
                    clock: None,
                    sizes: Default::default(),
                    ending: Ending::Success,
                    stopped_early: false,
                    benchmarks: Some(speeds.iter().map(benchmark).collect()),
                }),
                ..run.info.clone()
            }
        };
        let factors = factors(&side(true), &side(false), &run.placed)?;
        let mut samples = run.placed.samples.clone();
        samples.scale(|sample, _| factors[sample.stack.index()]);
        Some(samples.rows().map(|row| row.values[0]).collect())
    }

    #[test]
    fn each_benchmark_is_scaled_by_its_own_work_where_that_can_be_told() {
        let speeds = [("BenchmarkA/x-2", 10, 50), ("BenchmarkB-2", 10, 10)];
        assert_eq!(scaled(&speeds, 900), Some(vec![100, 500, 100, 300]));
        assert_eq!(scaled(&speeds, 100), None);
        let unlike = [("BenchmarkA/x-2", 10, 50), ("BenchmarkA/y-2", 10, 10)];
        assert_eq!(scaled(&unlike, 900), None);
    }
}
