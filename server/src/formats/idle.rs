//! Takes idle time out of a profile. A server that mostly waits would otherwise have no line with
//! a share worth showing.

use std::time::Duration;

use crate::model::{Metric, Name, Recorded, StackId, Unit};

/// V8's name for it, which converters carry into speedscope, pprof and folded stacks.
pub const IDLE: &str = "(idle)";

/// Leaves out the samples that end in an idle frame, and says how much they were.
pub fn remove(profile: &mut Recorded) {
    let Some(idle) = profile.names.find(IDLE) else {
        return;
    };
    let is_idle = |stack: StackId| {
        profile.stacks.split(stack).is_some_and(|(_, frame)| {
            let function = profile.functions[profile.frames[frame].function];
            function.name == idle && function.file == Name::UNKNOWN
        })
    };
    let width = profile.about.metrics.len();
    let (mut removed, mut wholes) = (vec![0; width], vec![0; width]);
    for row in profile.samples.rows() {
        for (metric, &value) in row.values.iter().enumerate() {
            wholes[metric] += value;
            removed[metric] += if is_idle(row.key.stack) { value } else { 0 };
        }
    }
    let busy = (profile.samples.keys().iter()).map(|key| (!is_idle(key.stack)).then_some(*key));
    profile.samples = profile.samples.regroup_some(busy);
    let about = &mut profile.about;
    for (index, metric) in about.metrics.iter().enumerate() {
        if removed[index] > 0 && wholes[index] > 0 {
            let description = describe(metric, removed[index], wholes[index]);
            about.descriptions.push(description);
        }
    }
}

/// Says that `idle` of a metric's `whole` is left out. Both are positive.
pub fn describe(metric: &Metric, idle: i64, whole: i64) -> String {
    let amount = match metric.unit {
        Unit::Nanoseconds => format!("{:.1?}", Duration::from_nanos(idle.unsigned_abs())),
        _ => idle.to_string(),
    };
    let share = 100.0 * idle as f64 / whole as f64;
    format!(
        "Idle: {amount} ({share:.1}%) is left out of {}",
        metric.name
    )
}
