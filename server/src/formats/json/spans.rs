//! Turns the timed spans of one thread of a Chrome trace into stacks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;

use crate::formats::nesting::Nesting;
use crate::model::recorded::FrameId;
use crate::model::{Name, Recorded};

/// An end event looks for its beginning among this many open spans.
const MAX_OPEN_SEARCHED: usize = 1024;
/// In nanoseconds. Times are rounded to microseconds, so spans may overlap by this much.
const ROUNDING: i64 = 1000;

/// Which ends of a span an event gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    End,
    Begin,
    Whole,
}

/// A stretch of one thread's time.
pub struct Span {
    pub start: i64,
    /// `i64::MAX` where it is not known yet.
    pub end: i64,
    pub name: Name,
    pub phase: Phase,
}

/// Joins each `B` with its `E`, and sorts callers before callees. Returns how many had no partner.
pub fn pair_up(spans: &mut Vec<Span>) -> usize {
    // Stable, so that events of one instant keep the order in which they were written.
    spans.sort_by_key(|span| span.start);
    let (mut open, mut unmatched) = (Vec::<usize>::new(), 0);
    for index in 0..spans.len() {
        let Span {
            start, name, phase, ..
        } = spans[index];
        if phase == Phase::Begin {
            open.push(index);
        } else if phase == Phase::End {
            match open
                .iter()
                .rev()
                .take(MAX_OPEN_SEARCHED)
                .position(|&begun| spans[begun].name == name || name == Name::UNKNOWN)
            {
                Some(depth) => spans[open.remove(open.len() - 1 - depth)].end = start,
                None => unmatched += 1,
            }
        }
    }
    spans.retain(|span| span.phase != Phase::End);
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    unmatched + open.len()
}

/// Gives `calls` the spans that `pair_up` has sorted. Returns how many overlap another without
/// lying inside it. A span with no end ends with its caller, or at `last`.
pub fn nest(
    spans: &mut [Span],
    last: i64,
    calls: &mut Nesting,
    profile: &mut Recorded,
    mut frame: impl FnMut(Name, &mut Recorded) -> FrameId,
) -> Result<usize> {
    // The indexes of the spans that `calls` has open, and the same by their end, innermost first.
    let mut open = Vec::new();
    let mut ends = BinaryHeap::<(Reverse<i64>, usize)>::new();
    let mut crossed = 0;
    for next in 0..=spans.len() {
        let start = spans.get(next).map_or(i64::MAX, |span| span.start);
        while let Some(&(Reverse(end), index)) = ends.peek()
            && end <= start
        {
            ends.pop();
            let Ok(depth) = open.binary_search(&index) else {
                continue;
            };
            let is_crossing = |&inner: &usize| {
                let (shared, beyond) = (
                    end.saturating_sub(spans[inner].start),
                    spans[inner].end.saturating_sub(end),
                );
                shared.min(beyond) > ROUNDING
            };
            crossed += usize::from(open[depth + 1..].iter().any(is_crossing));
            calls.leave_at(profile, depth, end)?;
            open.remove(depth);
            open.truncate(calls.depth());
        }
        let outer_end = open
            .last()
            .map_or(last.max(start), |&outer| spans[outer].end);
        if let Some(span) = spans.get_mut(next) {
            if span.end == i64::MAX {
                span.end = outer_end;
            }
            let frame = frame(span.name, profile);
            calls.enter(profile, frame, None, span.start)?;
            open.push(next);
            ends.push((Reverse(span.end), next));
        }
    }
    Ok(crossed)
}
