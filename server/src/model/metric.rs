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
            "us" | "µ" | "µs" | "usec" | "microsecond" => (Self::Nanoseconds, 1_000),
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

/// One kind of cost, such as an event or a column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Metric {
    pub name: String,
    pub unit: Unit,
}

impl Metric {
    /// Whether it measures time or instructions, which is what a bare percentage is taken for.
    pub fn is_work(&self) -> bool {
        const WORDS: [&str; 7] = [
            "sample",
            "instr",
            "inst_retired",
            "cycle",
            "clock",
            "tick",
            "time",
        ];
        let name = self.name.to_lowercase();
        let is_named_so = name == "ir" || WORDS.iter().any(|word| name.contains(word));
        self.unit == Unit::Nanoseconds || self.unit == Unit::Count && is_named_so
    }
}
