//! Turns timed enter and leave events into stacks. Memory follows the distinct stacks.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::model::recorded::{FrameId, OVERFLOW, check_depth};
use crate::model::{LabelsId, Recorded, Sample, StackId};

/// So many calls can outlast the one around them. Each gets a new stack, so this bounds the work.
const MAX_OUTLASTING: usize = 64;
/// The warning for a file that needs `leave_at`.
pub const CROSSED: &str =
    "some spans end before one that began inside them, which then goes on under another caller";

/// A call that has not returned yet.
struct Open {
    frame: FrameId,
    callers: StackId,
    start: i64,
    in_callees: i64,
}

/// The calls in progress on one thread.
pub struct Nesting {
    metric: usize,
    labels: LabelsId,
    /// False if the events were made from samples, where one span may cover any number of calls.
    pub counts_calls: bool,
    open: Vec<Open>,
    times_open: FxHashMap<FrameId, u32>,
    now: i64,
}

impl Nesting {
    pub fn new(metric: usize, labels: LabelsId) -> Self {
        Self {
            metric,
            labels,
            counts_calls: true,
            open: Vec::new(),
            times_open: FxHashMap::default(),
            now: 0,
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn top(&self) -> Option<FrameId> {
        self.open.last().map(|open| open.frame)
    }

    /// `site` is the caller's frame on the line of the call, where that is known.
    pub fn enter(
        &mut self,
        profile: &mut Recorded,
        frame: FrameId,
        site: Option<FrameId>,
        time: i64,
    ) -> Result<()> {
        check_depth(self.open.len() + 1)?;
        self.advance(profile, time);
        let outer = self
            .open
            .last()
            .map_or(StackId::EMPTY, |caller| caller.callers);
        let callers = profile.stacks.extend(outer, site.or(self.top()));
        self.open.push(Open {
            frame,
            callers,
            start: self.now,
            in_callees: 0,
        });
        *self.times_open.entry(frame).or_default() += 1;
        Ok(())
    }

    /// The time since the last event was spent in the innermost call.
    fn advance(&mut self, profile: &mut Recorded, time: i64) {
        match self.open.last() {
            None => self.now = time,
            // A clock that steps back must not make a duration negative.
            Some(_) if time <= self.now => {}
            Some(call) => {
                let (stack, labels) = (profile.stacks.push(call.callers, call.frame), self.labels);
                let (span, length) = ([self.now, time], time.saturating_sub(self.now));
                (profile.samples).add_time(Sample { stack, labels }, self.metric, span, length);
                self.now = time;
            }
        }
    }

    /// Leaves `frame` and what is still open inside it. Says how many calls ended: 0 if it was not
    /// open.
    pub fn leave(&mut self, profile: &mut Recorded, frame: FrameId, time: i64) -> Result<usize> {
        let depth = self.open.len();
        if self.times_open.get(&frame).is_some_and(|&times| times > 0) {
            while self.leave_top(profile, time)? != Some(frame) {}
        }
        Ok(depth - self.open.len())
    }

    /// How many calls lie around the innermost open one of `frame`.
    pub fn depth_of(&self, frame: FrameId) -> Option<usize> {
        self.times_open.get(&frame).filter(|&&times| times > 0)?;
        self.open.iter().rposition(|open| open.frame == frame)
    }

    /// Leaves the call at `depth` alone. Those still open inside it go on under its caller, so
    /// that each keeps its whole time. If they are too many, they end with it.
    pub fn leave_at(&mut self, profile: &mut Recorded, depth: usize, time: i64) -> Result<()> {
        let mut outlasting = Vec::new();
        if self.open.len() - depth <= MAX_OUTLASTING + 1 {
            while self.open.len() > depth + 1 {
                outlasting.extend(self.end_top(profile, time, 0)?);
            }
        }
        while self.open.len() > depth {
            self.leave_top(profile, time)?;
        }
        let mut outermost_first = outlasting.into_iter().rev();
        outermost_first.try_for_each(|frame| self.enter(profile, frame, None, self.now))
    }

    fn leave_top(&mut self, profile: &mut Recorded, time: i64) -> Result<Option<FrameId>> {
        self.end_top(profile, time, self.counts_calls.into())
    }

    fn end_top(
        &mut self,
        profile: &mut Recorded,
        time: i64,
        calls: u64,
    ) -> Result<Option<FrameId>> {
        self.advance(profile, time);
        let Some(call) = self.open.pop() else {
            return Ok(None);
        };
        *self.times_open.entry(call.frame).or_default() -= 1;
        let duration = self.now.checked_sub(call.start).context(OVERFLOW)?;
        if let Some(caller) = self.open.last_mut() {
            caller.in_callees = caller.in_callees.checked_add(duration).context(OVERFLOW)?;
        }
        let stack = profile.stacks.push(call.callers, call.frame);
        profile.samples.add_one(
            Sample {
                stack,
                labels: self.labels,
            },
            calls,
            self.metric,
            duration - call.in_callees,
        );
        Ok(Some(call.frame))
    }

    /// Ends every open call, and says how many there were.
    pub fn close(&mut self, profile: &mut Recorded, time: i64) -> Result<usize> {
        let depth = self.open.len();
        while self.leave_top(profile, time)?.is_some() {}
        Ok(depth)
    }
}
