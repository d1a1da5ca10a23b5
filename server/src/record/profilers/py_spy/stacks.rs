//! The stacks of one Python thread, mended where they tore.
//!
//! Python runs on while its stack is read, from the innermost frame outwards. A generator that
//! yields meanwhile loses the link to its caller, so the stack seems to start with it. In a program
//! that is a chain of generators, that is every sixth stack. Such a stack gets the callers that its
//! first function had a moment ago.

use py_spy::StackTrace;
use rustc_hash::FxHashMap;

use crate::model::recorded::{FrameId, FunctionId};
use crate::model::{Recorded, StackId};

/// In nanoseconds. After so long, a function may really be the start of a stack, as in `atexit`.
const RECENT: i64 = 200_000_000;

#[derive(Default)]
pub struct Stacks {
    /// The callers that a function was last seen with, and when.
    callers: FxHashMap<FunctionId, (StackId, i64)>,
}

impl Stacks {
    pub fn of(&mut self, trace: &StackTrace, time: i64, profile: &mut Recorded) -> StackId {
        let frames = trace.frames.iter().rev().map(|frame| {
            let function = profile.function(&frame.name, &frame.filename, "");
            profile.frame(function, frame.line.try_into().unwrap_or(0))
        });
        let frames = Vec::from_iter(frames);
        self.mended(&frames, time, profile)
    }

    fn mended(&mut self, frames: &[FrameId], time: i64, profile: &mut Recorded) -> StackId {
        let first = frames.first().map(|&frame| profile.frames[frame].function);
        let seen = first.and_then(|first| self.callers.get(&first));
        if let Some(&(callers, _)) = seen.filter(|&&(_, then)| time - then < RECENT) {
            return profile.stacks.extend(callers, frames.iter().copied());
        }
        let mut stack = StackId::EMPTY;
        for &frame in frames {
            let function = profile.frames[frame].function;
            if Some(function) != first {
                self.callers.insert(function, (stack, time));
            }
            stack = profile.stacks.push(stack, frame);
        }
        stack
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_stack_gets_its_recent_callers_and_a_true_start_stays() {
        let (mut profile, mut stacks) = (Recorded::default(), Stacks::default());
        let [main, read, lex] = ["main", "read", "lex"].map(|name| {
            let function = profile.function(name, "a.py", "");
            profile.frame(function, 1)
        });
        let mut check = |seen: &[FrameId], time, wanted: &[FrameId]| {
            let stack = stacks.mended(seen, time, &mut profile);
            let wanted = wanted.iter().copied();
            assert_eq!(stack, profile.stacks.extend(StackId::EMPTY, wanted));
        };
        check(&[main, main], 0, &[main, main]);
        check(&[main, read, lex], 1, &[main, read, lex]);
        check(&[read, lex], 2, &[main, read, lex]);
        check(&[lex], 3, &[main, read, lex]);
        check(&[read], 2 * RECENT, &[read]);
    }
}
