//! When each thread left its core and got one again, as `perf record --switch-events` tells.
//!
//! Those records have no stack. A sample of the event `context-switches` has that, and is taken just
//! before the thread leaves.

use linux_perf_data::linux_perf_event_reader::RawEventRecord;
use rustc_hash::FxHashMap;

/// In a switch's `misc`: the thread leaves, and does so against its will.
const OUT: u16 = 1 << 13;
const PREEMPTED: u16 = 1 << 14;
const EVENTS: [&str; 3] = ["context-switches", "cs", "sched:sched_switch"];

/// By thread: the time of each switch, and whether the thread blocks there.
#[derive(Default)]
pub struct Switches(FxHashMap<i32, Vec<(u64, bool)>>);

impl Switches {
    pub fn note(&mut self, record: &RawEventRecord) -> Option<()> {
        let common = record.common_data().ok()?;
        let blocks = record.misc & (OUT | PREEMPTED) == OUT;
        (self.0.entry(common.tid?).or_default()).push((common.timestamp?, blocks));
        Some(())
    }

    /// Each core has its own buffer, so records come out of order.
    pub fn sort(&mut self) {
        self.0.values_mut().for_each(|all| all.sort_unstable());
    }

    /// The span of the wait that a sample of this event begins. One that never ends holds nothing up.
    pub fn wait(&self, event: &str, thread: Option<i32>, time: u64) -> Option<[i64; 2]> {
        let all = self.0.get(&thread?)?;
        let is_meant = |name: &&str| {
            event
                .split('/')
                .next()?
                .strip_prefix(name)
                .map(|rest| rest.is_empty() || rest.starts_with(':'))
        };
        EVENTS.iter().find(|name| is_meant(name) == Some(true))?;
        match all[all.partition_point(|switch| switch.0 < time)..] {
            [(start, true), (end, _), ..] => Some([start, end].map(|time| time as i64)),
            _ => None,
        }
    }
}
