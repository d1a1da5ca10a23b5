//! What each profiler's metrics really measure.
//!
//! A name alone does not say: `samples` are of the CPU in JFR, of elapsed time in samply, and of
//! either in folded stacks. The knowledge is kept apart from the readers, since run files of
//! version 1 have no kinds and need it too.

use crate::model::MetricKind::{self, Cpu, Memory, Waiting, Wall};
use crate::model::{About, Metric, Unit};

/// Gives a kind to each metric that has only that of its unit.
pub fn infer_metric_kinds(about: &mut About) {
    for metric in &mut about.metrics {
        if metric.kind == MetricKind::of_unit(metric.unit) {
            metric.kind = known_kind(&about.format_id, metric).unwrap_or(metric.kind);
        }
    }
}

/// Whether a name that a profile's metrics lack is another for its one metric.
pub fn is_other_name(about: &About, name: &str) -> bool {
    about.format_id == "v8-heap-profile" && ["size", "allocated"].contains(&name)
}

fn known_kind(format_id: &str, metric: &Metric) -> Option<MetricKind> {
    // perf's modifiers, VTune's subdivisions, or a unit in brackets may follow the name.
    let name = metric.name.split([':', '/', '(']).next()?.to_lowercase();
    let name = name.trim_end_matches([' ', '_']);
    Some(match metric.unit {
        Unit::Nanoseconds => match (format_id, name) {
            (_, "cpu" | "cpu time" | "cpu_time" | "process_time" | "cpu-clock" | "task-clock") => {
                Cpu
            }
            (_, "wall" | "wall_time") => Wall,
            (_, "offcpu-time" | "wait time" | "waiting" | "idle")
            | ("jfr", "lock wait" | "parked" | "native lock wait") => Waiting,
            // Go's profiles of blocking and of mutexes.
            ("pprof", "delay") => Waiting,
            // Xdebug, pyprof2calltree and converted traces. yappi's `Ticks` may be of either clock.
            ("callgrind", "time" | "ns" | "microseconds") => Wall,
            // V8 samples by the wall clock, so a call that blocks has its time.
            ("v8-cpu-profile" | "chrome-trace" | "samply-or-firefox", "time" | "duration") => Wall,
            ("cprofile" | "line-profiler" | "pyinstrument" | "scalene", "time") => Wall,
            ("enter-exit-trace", "time") | ("apitrace", "cpu_dura") => Wall,
            _ => return None,
        },
        Unit::Count => match (format_id, name) {
            (_, "cpu-clock" | "task-clock" | "cycles" | "cpu-cycles" | "clockticks") => Cpu,
            (_, "ir" | "instructions" | "instructions retired") => Cpu,
            ("jfr" | "hot-path-tree", "samples") => Cpu,
            ("samply-or-firefox", "samples") | ("jfr", "wall samples") => Wall,
            (_, "offcpu-time") => Waiting,
            (_, "allocations" | "temporary" | "alloc_objects" | "inuse_objects") => Memory,
            _ => return None,
        },
        Unit::Bytes => return None,
    })
}
