//! Turns timed enter and leave events into stacks. Memory follows the distinct stacks.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::model::recorded::{FrameId, OVERFLOW, check_depth};
use crate::model::{LabelsId, Recorded, Sample, StackId};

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
    open: Vec<Open>,
    times_open: FxHashMap<FrameId, u32>,
    now: i64,
}

impl Nesting {
    pub fn new(metric: usize, labels: LabelsId) -> Self {
        Self {
            metric,
            labels,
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
        // A clock that steps back must not make a duration negative.
        self.now = if self.open.is_empty() {
            time
        } else {
            time.max(self.now)
        };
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

    /// Leaves `frame` and what is still open inside it. Says how many calls ended: 0 if it was not
    /// open.
    pub fn leave(&mut self, profile: &mut Recorded, frame: FrameId, time: i64) -> Result<usize> {
        let depth = self.open.len();
        if self.times_open.get(&frame).is_some_and(|&times| times > 0) {
            while self.leave_top(profile, time)? != Some(frame) {}
        }
        Ok(depth - self.open.len())
    }

    pub fn leave_top(&mut self, profile: &mut Recorded, time: i64) -> Result<Option<FrameId>> {
        let Some(call) = self.open.pop() else {
            return Ok(None);
        };
        *self.times_open.entry(call.frame).or_default() -= 1;
        self.now = self.now.max(time);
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
            1,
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
