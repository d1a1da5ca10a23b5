//! What is measured, and in which unit.

use serde::Serialize;

/// What a cost is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub enum Unit {
    #[serde(rename = "ns")]
    Nanoseconds,
    #[serde(rename = "bytes")]
    Bytes,
    #[serde(rename = "count")]
    Count,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nanoseconds => "ns",
            Self::Bytes => "bytes",
            Self::Count => "count",
        }
    }

    /// Our unit for a producer's, and the factor that converts to it.
    pub fn parse(name: &str) -> (Self, i64) {
        let name = name.to_lowercase();
        match name
            .strip_suffix('s')
            .filter(|stem| stem.len() > 2)
            .unwrap_or(&name)
        {
            "ns" | "nanosecond" => (Self::Nanoseconds, 1),
            "10ns" | "10n" => (Self::Nanoseconds, 10),
            // The micro sign, and the Greek letter.
            "us" | "µ" | "µs" | "μ" | "μs" | "usec" | "microsecond" => {
                (Self::Nanoseconds, 1_000)
            }
            "ms" | "msec" | "millisecond" => (Self::Nanoseconds, 1_000_000),
            "s" | "sec" | "second" => (Self::Nanoseconds, 1_000_000_000),
            "min" | "minute" => (Self::Nanoseconds, 60_000_000_000),
            "hr" | "hour" => (Self::Nanoseconds, 3_600_000_000_000),
            "b" | "byte" => (Self::Bytes, 1),
            "kb" | "kib" | "kilobyte" => (Self::Bytes, 1 << 10),
            "mb" | "mib" | "megabyte" => (Self::Bytes, 1 << 20),
            "gb" | "gib" | "gigabyte" => (Self::Bytes, 1 << 30),
            "tb" | "tib" | "terabyte" => (Self::Bytes, 1 << 40),
            _ => (Self::Count, 1),
        }
    }
}

/// A metric's name for people. Each profiler has its own word for CPU time.
pub fn metric_title(name: &str) -> &str {
    const CPU_TIME: [&str; 4] = ["cpu", "cpu-clock", "task-clock", "cpu time"];
    let event = name.split(':').next().unwrap_or_default();
    match CPU_TIME.iter().any(|word| event.eq_ignore_ascii_case(word)) {
        true => "CPU",
        false => name,
    }
}

/// What a metric measures, whatever its profiler calls it. Run files hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum MetricKind {
    /// Work of the CPU: its time, or a count of its cycles, instructions or samples.
    Cpu,
    /// Elapsed time, whether the thread worked or waited.
    Wall,
    /// Time for which a thread was blocked.
    Waiting,
    /// Any other time: the profile does not name its clock, or it is a GPU's or a part of a whole.
    Time,
    /// Bytes, or allocations.
    Memory,
    /// Any other events.
    Count,
}

impl MetricKind {
    /// The kind of a metric of which only the unit is known.
    pub fn of_unit(unit: Unit) -> Self {
        match unit {
            Unit::Nanoseconds => Self::Time,
            Unit::Bytes => Self::Memory,
            Unit::Count => Self::Count,
        }
    }
}

/// One column of costs, such as an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Metric {
    pub name: String,
    pub unit: Unit,
    pub kind: MetricKind,
}

impl Metric {
    pub fn new(name: impl Into<String>, unit: Unit) -> Self {
        Self {
            name: name.into(),
            unit,
            kind: MetricKind::of_unit(unit),
        }
    }

    pub fn title(&self) -> &str {
        // py-spy and V8 call it just `time`.
        let is_cpu_time = self.kind == MetricKind::Cpu && self.name == "time";
        metric_title(if is_cpu_time { "cpu" } else { &self.name })
    }

    /// Whether it measures time or instructions, which is what a bare percentage is taken for.
    pub fn is_work(&self) -> bool {
        /// Samples of an unknown clock, and many a hardware event, show only by their names.
        const WORDS: [&str; 7] = [
            "sample",
            "instr",
            "inst_retired",
            "cycle",
            "clock",
            "tick",
            "time",
        ];
        match self.kind {
            MetricKind::Cpu | MetricKind::Wall | MetricKind::Waiting | MetricKind::Time => true,
            MetricKind::Memory => false,
            MetricKind::Count => {
                let name = self.name.to_lowercase();
                WORDS.iter().any(|word| name.contains(word))
            }
        }
    }
}
