//! Tells the line of a very short wait from the work around it.
//!
//! Stacks are read while their thread goes on. If it has run meanwhile, the stack may be that of the
//! work between two waits. Such stacks scatter over many lines, while the true one comes up again and
//! again. So a line is believed if it has surely waited in that call, or is often seen with it.

use rustc_hash::FxHashMap;

/// A line is rare if the commonest is seen more than so many times as often.
const RARE: u32 = 4;
/// Counts are halved when one reaches this, so that a new line soon catches up.
const MOST: u32 = 32;

#[derive(Default)]
struct Seen {
    count: u32,
    is_sure: bool,
}

/// By address of a system call, the innermost lines that were seen with it.
#[derive(Default)]
pub struct Sightings(FxHashMap<u64, FxHashMap<(String, i32), Seen>>);

impl Sightings {
    /// Notes one more, and says whether to believe it. It `is_sure` if the thread has not run.
    pub fn add(&mut self, call: u64, line: (String, i32), is_sure: bool) -> bool {
        let lines = self.0.entry(call).or_default();
        let most = lines.values().map(|it| it.count).max().unwrap_or(0);
        let own = lines.entry(line).or_default();
        own.count += 1;
        own.is_sure |= is_sure;
        let is_believed = own.is_sure || own.count * RARE > most;
        if own.count >= MOST {
            lines.values_mut().for_each(|it| it.count /= 2);
            lines.retain(|_, it| it.is_sure || it.count > 0);
        }
        is_believed
    }
}

#[cfg(test)]
mod tests {
    use super::Sightings;

    #[test]
    fn a_rare_line_is_believed_once_it_is_sure_or_common() {
        let mut all = Sightings::default();
        let mut see = |line, is_sure| all.add(7, ("a.py".into(), line), is_sure);
        assert!((0..100).all(|_| see(1, false)));
        assert!(!see(2, false));
        assert!(see(3, true) && see(3, false));
        assert!((0..8).any(|_| see(4, false)));
    }
}
