//! Follows each goroutine of a trace from block to block, and notes its waits.

use rustc_hash::FxHashMap;

use super::events::{Event, Generation};
use crate::formats::waits::Ledger;
use crate::model::waits::Cause;
use crate::model::{LabelsId, Recorded, StackId};

/// A system call that is shorter than so many nanoseconds is work.
const SHORTEST_CALL: i64 = 500_000;
/// The time of running goroutines is summed over so many.
const SUMMED: i64 = 5_000_000;
/// Goroutines are far too many for a label each, so they share this many.
const LABELS: u64 = 64;

/// Where a goroutine has blocked.
#[derive(Clone, Copy)]
struct Place {
    stack: StackId,
    /// It is a test's own goroutine, which stands for a main thread.
    is_test: bool,
    /// It is the profiler's own: `Some(true)` where the test waits for that.
    is_ours: Option<bool>,
    is_in_c: bool,
}

#[derive(Default)]
pub struct Goroutines {
    profile: Recorded,
    /// By thread: its goroutine, and since when that has been running.
    running: FxHashMap<u64, (u64, Option<i64>)>,
    /// By goroutine: its wait, and when that began.
    waits: FxHashMap<u64, (Place, Cause, i64)>,
    labels: FxHashMap<Option<u64>, LabelsId>,
    /// The span and the time of the running that is not noted yet.
    active: Option<([i64; 2], i64)>,
    now: i64,
}

impl Goroutines {
    pub fn add(&mut self, mut generation: Generation) {
        let mut events = std::mem::take(&mut generation.events);
        events.sort_by_key(|event| event.0);
        let tick = 1e9 / generation.ticks_a_second as f64;
        let mut places = FxHashMap::default();
        for (ticks, thread, event) in events.into_iter().take_while(|_| tick.is_finite()) {
            self.now = (ticks as f64 * tick) as i64;
            let goroutine = self.running.get(&thread).map(|it| it.0);
            let mut block = |all: &mut Self, stack, cause: Option<Cause>| {
                let place = *places
                    .entry(stack)
                    .or_insert_with(|| all.place(stack, &generation));
                let cause = cause.filter(|_| !place.is_in_c && place.is_ours != Some(false));
                if let Some((goroutine, cause)) = goroutine.zip(cause) {
                    all.waits.insert(goroutine, (place, cause, all.now));
                }
                place
            };
            match event {
                Event::Start(next) => {
                    self.leave(thread);
                    self.running.insert(thread, (next, Some(self.now)));
                }
                Event::Running {
                    goroutine,
                    thread,
                    is_in_call,
                } => {
                    let since = (!is_in_call).then_some(self.now);
                    self.running.entry(thread).or_insert((goroutine, since));
                }
                Event::Stop | Event::End => self.leave(thread),
                Event::Block { reason, stack } => {
                    self.leave(thread);
                    block(
                        self,
                        stack,
                        generation.strings.get(&reason).and_then(|it| cause_of(it)),
                    );
                }
                Event::Unblock(goroutine) => self.end_wait(goroutine, 0, false),
                Event::EnterCall { stack } => {
                    if !block(self, stack, Some(Cause::Disk)).is_in_c {
                        self.leave(thread);
                    }
                }
                Event::LeaveCall => {
                    goroutine.inspect(|&it| self.end_wait(it, SHORTEST_CALL, false));
                    self.leave(thread);
                    let own = self.running.get_mut(&thread);
                    own.into_iter().for_each(|own| own.1 = Some(self.now));
                }
            }
        }
    }

    pub fn finish(mut self) -> Recorded {
        for goroutine in Vec::from_iter(self.waits.keys().copied()) {
            self.end_wait(goroutine, 0, true);
        }
        self.note_active();
        self.profile
    }

    fn place(&mut self, stack: u64, generation: &Generation) -> Place {
        let text = |id: &u64| generation.strings.get(id).map_or("", String::as_str);
        let frames = generation.stacks.get(&stack).map_or(&[][..], Vec::as_slice);
        let has = |part| frames.iter().any(|[name, ..]| text(name).contains(part));
        let frame = |[name, file, line]: &[u64; 3]| {
            let function = self.profile.function(text(name), text(file), "");
            self.profile.frame(function, *line as u32)
        };
        let own = Vec::from_iter(frames.iter().rev().map(frame));
        Place {
            stack: self.profile.stacks.extend(StackId::EMPTY, own),
            is_test: has("testing.tRunner") && !has("testing.(*T).Run"),
            is_ours: (has("runtime/pprof.") || has("runtime/trace.")).then(|| has("testing.")),
            is_in_c: has("_Cfunc_"),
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
        ledger.wait(row, [start, self.now], self.now - start, 1);
        if is_cut_off {
            ledger.never_came_back(row);
        }
    }
}

/// `None` for the runtime's own reasons, such as the collector's.
fn cause_of(reason: &str) -> Option<Cause> {
    Some(match reason {
        "sleep" => Cause::Sleep,
        "network" => Cause::Network,
        "select" | "chan send" | "chan receive" | "sync" | "sync.(*Cond).Wait" => Cause::Thread,
        _ => return None,
    })
}
