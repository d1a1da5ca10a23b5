//! The events that have a cost, and the metrics that they count towards.

use crate::formats::waits::JFR_CPU_TIME;
use crate::model::Unit;
use crate::model::waits::Cause;

/// What an event's cost is summed under, until the whole file shows which metrics that is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sum {
    CpuTime,
    /// The samples of async-profiler's CPU timer, from its version 3.
    Timed,
    /// The JVM's samples. In async-profiler they are of its wall clock, or of an older CPU timer.
    Runnable,
    Sleeping,
    Wall,
    SampledBytes,
    /// Older JVMs and async-profiler count bytes so.
    BufferBytes,
    NativeBytes,
    LiveBytes,
    Lock,
    Parked,
    NativeLock,
    Native,
}

impl Sum {
    /// The metrics that it is a part of, given the other sums that the file `has`.
    pub fn metrics(self, has: impl Fn(Self) -> bool) -> &'static [&'static str] {
        match self {
            Self::CpuTime => &[JFR_CPU_TIME],
            Self::Runnable if has(Self::Timed) => &["wall samples"],
            Self::Runnable if has(Self::Sleeping) => &["samples", "wall samples"],
            Self::Timed | Self::Runnable => &["samples"],
            Self::Sleeping | Self::Wall => &["wall samples"],
            Self::BufferBytes if has(Self::SampledBytes) => &["allocated in buffers"],
            Self::NativeBytes if has(Self::SampledBytes) || has(Self::BufferBytes) => {
                &["native allocated"]
            }
            Self::SampledBytes | Self::BufferBytes | Self::NativeBytes => &["allocated"],
            Self::LiveBytes => &["live"],
            Self::Lock => &["lock wait"],
            Self::Parked => &["parked"],
            Self::NativeLock => &["native lock wait"],
            Self::Native => &["native samples"],
        }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::CpuTime | Self::Lock | Self::Parked | Self::NativeLock => Unit::Nanoseconds,
            Self::SampledBytes | Self::BufferBytes | Self::NativeBytes | Self::LiveBytes => {
                Unit::Bytes
            }
            Self::Timed | Self::Runnable | Self::Sleeping | Self::Wall | Self::Native => {
                Unit::Count
            }
        }
    }
}

/// The sum of an event, and the field with its cost if that is not 1.
pub fn cost_of(event: &str) -> Option<(Sum, Option<&'static str>)> {
    Some(match event {
        "jdk.CPUTimeSample" => (Sum::CpuTime, Some("samplingPeriod")),
        "jdk.ExecutionSample" => (Sum::Runnable, None),
        "profiler.WallClockSample" => (Sum::Wall, Some("samples")),
        "jdk.ObjectAllocationSample" => (Sum::SampledBytes, Some("weight")),
        "jdk.ObjectAllocationInNewTLAB" => (Sum::BufferBytes, Some("tlabSize")),
        "jdk.ObjectAllocationOutsideTLAB" => (Sum::BufferBytes, Some("allocationSize")),
        "profiler.Malloc" => (Sum::NativeBytes, Some("size")),
        "profiler.LiveObject" => (Sum::LiveBytes, Some("allocationSize")),
        "jdk.JavaMonitorEnter" => (Sum::Lock, Some("duration")),
        "jdk.ThreadPark" => (Sum::Parked, Some("duration")),
        "profiler.NativeLock" => (Sum::NativeLock, Some("duration")),
        "jdk.NativeMethodSample" => (Sum::Native, None),
        _ => return None,
    })
}

/// For an event that shows what a thread was doing: the cause of its wait, or `None` for a sample.
pub fn sighting_of(event: &str) -> Option<Option<Cause>> {
    Some(match event.strip_prefix("jdk.")? {
        "ExecutionSample" | "NativeMethodSample" => None,
        "JavaMonitorEnter" => Some(Cause::Lock),
        "JavaMonitorWait" | "ThreadPark" => Some(Cause::Thread),
        "ThreadSleep" => Some(Cause::Sleep),
        "SocketRead" | "SocketWrite" => Some(Cause::Network),
        "FileRead" | "FileWrite" | "FileForce" => Some(Cause::Disk),
        _ => return None,
    })
}
