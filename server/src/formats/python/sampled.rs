//! The pstats file of Python's own sampler, from 3.15. It has an entry for each line, and counts
//! samples where cProfile counts calls.

use rustc_hash::FxHashMap;

use super::objects::{Id, Objects};
use crate::formats::values;
use crate::model::recorded::{Frame, FunctionId};
use crate::model::{Call, Recorded, Site, split_in_proportion};

const MARK: &str = "__sampled__";

fn is_mark(objects: &Objects, key: Id) -> bool {
    objects
        .tuple(key)
        .is_some_and(|[name]| objects.text(name) == Some(MARK))
}

pub fn is_sampled(objects: &Objects, root: Id) -> bool {
    let pairs = objects.pairs(root).unwrap_or_default();
    pairs.iter().any(|&[key, _]| is_mark(objects, key))
}

#[derive(Default)]
struct Line {
    /// The time in what it calls, with each sample once.
    below: i64,
    /// By callee: the samples, each as often as the call is on its stack.
    calls: Vec<(FunctionId, i64)>,
}

/// `None` if the file is damaged.
pub fn add(objects: &Objects, root: Id, metric: usize, profile: &mut Recorded) -> Option<()> {
    if profile.about.format_id == "cprofile" {
        profile.about.format_id = "python-sampler".to_owned();
        profile.about.format = "Python's sampler".to_owned();
    }
    let frame = |key, profile: &mut Recorded| {
        let (file, line, name) = objects.function(key)?;
        let function = profile.function(name, file, "");
        let frame = profile.frame(function, line);
        Some(profile.frames[frame])
    };
    let site = |at| Site {
        at,
        ..Site::default()
    };
    let time = |id| objects.float(id).map(values::nanoseconds);
    let (mut lines, mut visit) = (FxHashMap::<Frame, Line>::default(), objects.limit());
    for &[key, entry] in objects
        .pairs(root)?
        .iter()
        .filter(|it| !is_mark(objects, it[0]))
    {
        let [samples, _, self_cost, total, callers] = objects.tuple(entry)?;
        let (at, self_cost) = (frame(key, profile)?, time(self_cost)?);
        let samples = objects.integer(samples)?.max(0) as u64;
        profile
            .sites
            .add_samples(site(at), samples, metric, self_cost);
        lines.entry(at).or_default().below = (time(total)? - self_cost).max(0);
        for &[caller, samples] in objects.pairs(callers)? {
            visit()?;
            let call = (at.function, objects.integer(samples)?.max(0));
            lines
                .entry(frame(caller, profile)?)
                .or_default()
                .calls
                .push(call);
        }
    }
    for (at, Line { below, calls }) in lines {
        let costs = split_in_proportion(below, calls.iter().map(|call| call.1));
        for (&(callee, _), cost) in calls.iter().zip(costs) {
            let (site, callee_nested) = (site(at), false);
            (profile.calls).add_one(
                Call {
                    site,
                    callee,
                    callee_nested,
                },
                0,
                metric,
                cost,
            );
        }
    }
    Some(())
}
