//! An allocation sample weighs all that its thread has allocated since its sample before. So a
//! thread's first one has what it allocated before the recording, which may be most of a file.

use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::{Chunk, Value};
use super::known::thread_of;

const SAMPLE: &str = "jdk.ObjectAllocationSample";
/// When a chunk begins and ends, the JVM may say how much each thread has allocated so far.
const STATISTICS: &str = "jdk.ThreadAllocationStatistics";

/// By thread: the tick of its first sample in a chunk, and the weight that it should have.
pub type Weights = FxHashMap<u64, (u64, u64)>;

/// The threads that have had a sample in an earlier chunk.
#[derive(Default)]
pub struct FirstSamples(FxHashSet<u64>);

impl FirstSamples {
    pub fn weigh(&mut self, chunk: &Chunk) -> Weights {
        let (mut firsts, mut others) = (Weights::default(), Vec::new());
        let read = |event: Value| {
            Some((
                thread_of(event).1,
                event.number("startTime")?,
                event.number("weight")?,
            ))
        };
        for (thread, tick, weight) in chunk.each(SAMPLE).filter_map(read) {
            let first = firsts.entry(thread).or_insert((tick, weight));
            if *first != (tick, weight) {
                others.push((tick, weight).max(*first).1);
                *first = (tick, weight).min(*first);
            }
        }
        others.sort_unstable();
        let read = |event: Value| {
            Some((
                event.key("thread")?.1,
                event.number("startTime")?,
                event.number("allocated")?,
            ))
        };
        let statistics = Vec::from_iter(chunk.each(STATISTICS).filter_map(read));
        let start = statistics.iter().map(|it| it.1).min();
        let at_start = statistics.iter().filter(|it| Some(it.1) == start);
        let before = FxHashMap::from_iter(at_start.map(|it| (it.0, it.2)));
        for (thread, (tick, weight)) in &mut firsts {
            let is_new = self.0.insert(*thread);
            *weight = match (start, before.get(thread)) {
                (Some(start), Some(_)) if *tick < start => 0,
                // The two are not counted quite alike. A sample that weighs far less has had one before it.
                (_, Some(&before)) if *weight > before / 2 => weight.saturating_sub(before),
                // With no statistics, one that outweighs all the rest is taken for a usual one.
                (None, _) if is_new && others.last().is_some_and(|most| *weight > *most) => {
                    others[others.len() / 2]
                }
                _ => *weight,
            };
        }
        firsts
    }
}
