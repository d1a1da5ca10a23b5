//! Follows each goroutine of a trace from block to block, and notes its waits.

use rustc_hash::FxHashMap;

use super::events::{Event, Generation, State};
use super::places::{Place, cause_of};
use crate::formats::waits::Ledger;
use crate::model::waits::Cause;
use crate::model::{LabelsId, Recorded, StackId};

/// A system call that is shorter than so many nanoseconds is work.
const SHORTEST_CALL: i64 = 500_000;
/// The time of running goroutines is summed over so many.
const SUMMED: i64 = 5_000_000;
/// Goroutines are far too many for a label each, so they share this many.
const LABELS: u64 = 64;

#[derive(Default)]
pub struct Goroutines {
    profile: Recorded,
    /// By thread: its goroutine, and since when that has been running.
    running: FxHashMap<u64, (u64, Option<i64>)>,
    /// By goroutine: its wait, and when that began.
    waits: FxHashMap<u64, (Place, Cause, i64)>,
    /// The time and the number of the waits at each stack that were traced from start to end.
    traced: FxHashMap<StackId, (i64, i64)>,
    labels: FxHashMap<Option<u64>, LabelsId>,
    /// The span and the time of the running that is not noted yet.
    active: Option<([i64; 2], i64)>,
    now: i64,
    /// When the last pause ended.
    resumed: i64,
    /// How long it was, if the program worked in it.
    busy_pause: Option<i64>,
}

impl Goroutines {
    pub fn add(&mut self, mut generation: Generation) {
        let mut events = std::mem::take(&mut generation.events);
        events.sort_by_key(|event| event.0);
        let tick = 1e9 / generation.ticks_a_second as f64;
        let time_of = |ticks| (ticks as f64 * tick) as i64;
        // One that was cut short lacks its stacks.
        let is_whole = tick.is_finite() && !generation.stacks.is_empty();
        let Some(&(first, ..)) = events.first().filter(|_| is_whole) else {
            return;
        };
        if generation.follows_pause {
            self.resume(time_of(first), &events);
        }
        let mut places = FxHashMap::default();
        for (ticks, thread, event) in events {
            self.now = time_of(ticks);
            self.follow(thread, event, &generation, &mut places);
        }
    }

    fn follow(
        &mut self,
        thread: u64,
        event: Event,
        generation: &Generation,
        places: &mut FxHashMap<u64, Place>,
    ) {
        let goroutine = self.running.get(&thread).map(|it| it.0);
        let mut place_of = |stack, profile: &mut Recorded| {
            *(places.entry(stack)).or_insert_with(|| Place::new(stack, generation, profile))
        };
        match event {
            Event::Start(next) => {
                self.leave(thread);
                self.end_wait(next, 0, false);
                self.running.insert(thread, (next, Some(self.now)));
            }
            Event::Status {
                goroutine,
                thread,
                state,
                stack,
            } => {
                if matches!(state, State::Running | State::InCall) {
                    let since = (state == State::Running).then_some(self.now);
                    self.running.entry(thread).or_insert((goroutine, since));
                }
                let place = place_of(stack, &mut self.profile);
                let known = self.waits.get(&goroutine).map(|wait| wait.0.stack);
                let cause = match state {
                    State::Ready | State::Running => None,
                    _ if stack == 0 || known == Some(place.stack) => return,
                    State::InCall => Some(Cause::Disk),
                    State::Waiting => place.cause,
                };
                self.end_wait(goroutine, 0, false);
                self.begin_wait(Some(goroutine), place, cause);
            }
            Event::Stop | Event::End => self.leave(thread),
            Event::Block { reason, stack } => {
                self.leave(thread);
                let cause = generation.strings.get(&reason).and_then(|it| cause_of(it));
                let place = place_of(stack, &mut self.profile);
                self.begin_wait(goroutine, place, cause);
            }
            Event::Unblock(goroutine) => self.end_wait(goroutine, 0, false),
            Event::EnterCall { stack } => {
                let place = place_of(stack, &mut self.profile);
                self.begin_wait(goroutine, place, Some(Cause::Disk));
                if !place.is_in_c {
                    self.leave(thread);
                }
            }
            Event::LeaveCall { goes_on } => {
                goroutine.inspect(|&it| self.end_wait(it, SHORTEST_CALL, false));
                self.leave(thread);
                let own = self.running.get_mut(&thread).filter(|_| goes_on);
                own.into_iter().for_each(|own| own.1 = Some(self.now));
            }
        }
    }

    /// Fills in a pause that ends at `now`, from the statuses among the next `events`. Each wait is
    /// taken to have gone on. The program was at work if a goroutine besides the hook's is awake.
    fn resume(&mut self, now: i64, events: &[(u64, u64, Event)]) {
        let states = FxHashMap::from_iter(events.iter().filter_map(|event| match event.2 {
            Event::Status {
                goroutine, state, ..
            } => Some((goroutine, state)),
            _ => None,
        }));
        for thread in Vec::from_iter(self.running.keys().copied()) {
            self.leave(thread);
        }
        self.running.clear();
        self.note_active();
        let since = std::mem::replace(&mut self.now, now);
        self.resumed = now;
        let is_awake = |state: &&State| matches!(state, State::Ready | State::Running);
        self.busy_pause = (states.values().filter(is_awake).count() > 1).then_some(now - since);
        if self.busy_pause.is_some() {
            self.add_active(since);
        }
        let ended = self.waits.keys().filter(|it| !states.contains_key(it));
        for goroutine in Vec::from_iter(ended.copied()) {
            self.end_wait(goroutine, 0, false);
        }
    }

    pub fn finish(mut self) -> Recorded {
        // A trace that ends with a sample has ended in a pause, which was most likely like the last.
        if let Some(pause) = (self.busy_pause).filter(|_| self.now - self.resumed < SUMMED) {
            self.now += pause;
            self.add_active(self.now - pause);
        }
        // For that reason too, a test's own goroutine may seem to wait still.
        let all = self.waits.iter().map(|(&id, wait)| (id, !wait.0.is_test));
        for (goroutine, is_cut_off) in Vec::from_iter(all) {
            self.end_wait(goroutine, 0, is_cut_off);
        }
        self.note_active();
        self.profile
    }

    fn begin_wait(&mut self, goroutine: Option<u64>, place: Place, cause: Option<Cause>) {
        let is_programs = place.stack != StackId::EMPTY && place.is_ours != Some(false);
        let cause = cause.filter(|_| is_programs && !place.is_in_c);
        if let Some((goroutine, cause)) = goroutine.zip(cause) {
            self.waits.insert(goroutine, (place, cause, self.now));
        }
    }

    /// Ends the running of a thread's goroutine.
    fn leave(&mut self, thread: u64) {
        if let Some(since) = self.running.get_mut(&thread).and_then(|it| it.1.take()) {
            self.add_active(since);
        }
    }

    fn add_active(&mut self, since: i64) {
        let now = self.now;
        if self
            .active
            .is_some_and(|([start, _], _)| now - start > SUMMED)
        {
            self.note_active();
        }
        let ([start, _], time) = self.active.unwrap_or(([since; 2], 0));
        self.active = Some(([start.min(since), now], time + now - since));
    }

    fn note_active(&mut self) {
        if let Some((span, time)) = self.active.take() {
            Ledger(&mut self.profile).active(LabelsId::default(), span, time);
        }
    }

    /// One that is not longer than `shortest` was work.
    fn end_wait(&mut self, goroutine: u64, shortest: i64, is_cut_off: bool) {
        let Some((place, cause, start)) = self.waits.remove(&goroutine) else {
            return;
        };
        if self.now - start <= shortest {
            return self.add_active(start);
        }
        let is_main = place.is_test || place.is_ours.is_some();
        let number = (!is_main).then_some(goroutine % LABELS);
        let labels = *self.labels.entry(number).or_insert_with(|| {
            let name = number.map_or("main".to_owned(), |it| format!("goroutines {it}"));
            self.profile.labels(&[("thread", &name)])
        });
        let mut ledger = Ledger(&mut self.profile);
        // That explains a gap, and counts for nothing.
        let cause = if place.is_ours.is_some() {
            Cause::Request
        } else {
            cause
        };
        let row = ledger.row(place.stack, labels, cause);
        let (time, traced) = (
            self.now - start,
            self.traced.entry(place.stack).or_default(),
        );
        // One that spans a pause stands for as many as there would have been of the usual length.
        let count = if start < self.resumed {
            time.saturating_mul(traced.1) / traced.0.max(1)
        } else {
            *traced = (traced.0 + time, traced.1 + 1);
            1
        };
        ledger.wait(row, [start, self.now], time, count.max(1) as u64);
        // A lock for which waits have ended is contended, though the last has not.
        if is_cut_off && (cause != Cause::Thread || traced.1 <= 1) {
            ledger.never_came_back(row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_whose_goroutine_lost_its_turn_in_a_call_is_not_at_work() {
        let events = [
            (0, 1, Event::Start(7)),
            (10, 1, Event::LeaveCall { goes_on: false }),
            (1000, 1, Event::Start(7)),
            (1005, 1, Event::End),
        ];
        let mut goroutines = Goroutines::default();
        goroutines.add(Generation {
            events: events.into(),
            ticks_a_second: 1_000_000_000,
            stacks: FxHashMap::from_iter([(1, Vec::new())]),
            ..Generation::default()
        });
        let profile = goroutines.finish();
        let active = profile.samples.rows().map(|row| row.values[0]);
        assert_eq!(active.sum::<i64>(), 15);
    }
}
