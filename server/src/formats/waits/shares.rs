//! The one rule for idle threads: how much of each wait holds the run up.
//!
//! Some waits always count, such as that for a lock. The others count only for time that nothing
//! else explains: a thread that joins another is not the cause while that one works. So the run is
//! cut into slots, and each slot is filled by work and then by waits, from the likeliest cause to the
//! least likely. Those of one rank share what is left of a slot, and the rest of them is idle.

use rustc_hash::FxHashMap;

use super::slots::Slots;
use super::stretches::Stretch;
use crate::model::waits::Cause;

/// Which thread of the run it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The main thread of the first process that runs code of the workspace.
    Main,
    /// The main thread of another such process.
    ChildsMain,
    Worker,
    /// Any thread of a process that runs none.
    Foreign,
}

/// One row of the profile.
pub struct Item {
    pub thread: usize,
    pub role: Role,
    /// Its thread stands for many.
    pub is_of_many: bool,
    /// `None` for work.
    pub cause: Option<Cause>,
    pub never_came_back: bool,
    /// Its stack has a frame of the workspace, or no stack has.
    pub has_own_code: bool,
    /// Else its stretch is the whole run.
    pub is_timed: bool,
    pub stretches: Vec<Stretch>,
    /// By stretch: the time that counts.
    pub counted: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rank {
    Always,
    /// The main thread's wait for something outside the program.
    Outside,
    /// It may be a wait for work, or for a child that is accounted for.
    Vague,
    /// A main thread's wait for other threads.
    Joining,
    /// It explains a gap, though it holds nothing up.
    Serving,
    ForeignWork,
    ForeignWait,
    ForeignJoining,
    Idle,
}

/// So small a part of a slot is left by the rounding of times, and by no wait.
const CRACK: f64 = 0.01;

const FILLING: [Rank; 7] = [
    Rank::Outside,
    Rank::Vague,
    Rank::Joining,
    Rank::Serving,
    Rank::ForeignWork,
    Rank::ForeignWait,
    Rank::ForeignJoining,
];

/// In a service, a gap that none of these fills is the time between requests.
const FILLING_OF_SERVICE: [Rank; 3] = [Rank::Vague, Rank::ForeignWork, Rank::Serving];

/// What kind of program it is.
#[derive(Clone, Copy)]
pub struct Kind {
    /// More than one process runs code of the workspace.
    pub has_children: bool,
    pub is_service: bool,
}

impl Item {
    fn rank(
        &self,
        Kind {
            has_children,
            is_service,
        }: Kind,
    ) -> Rank {
        use {Cause::*, Role::*};
        let Some(cause) = self.cause else {
            return if self.role == Foreign {
                Rank::ForeignWork
            } else {
                Rank::Always
            };
        };
        match (self.role, cause, self.never_came_back) {
            // Each thread of a service holds up a request of its own, unless it waits for one.
            (Foreign, ..) | (_, Request | Thread | Terminal, _) | (_, _, true) if is_service => {
                Rank::Serving
            }
            (_, Process, _) if is_service && has_children => Rank::Vague,
            _ if is_service => Rank::Always,
            (Foreign, Process | Thread, _) | (Foreign, _, true) => Rank::ForeignJoining,
            (Foreign, ..) => Rank::ForeignWait,
            (Main, Request, _) | (Main, Events | Thread, true) => Rank::Serving,
            (Main, _, true) | (Main | ChildsMain, Thread, false) => Rank::Joining,
            (_, _, true) | (_, Request | Thread, _) => Rank::Idle,
            (_, Lock, _) => Rank::Always,
            // The line that waits for a library's thread says more than that thread's own frames.
            (Worker, ..) if !self.has_own_code => Rank::ForeignWait,
            (_, Process, _) if has_children => Rank::Vague,
            (Main, ..) => Rank::Outside,
            (_, Events | Terminal, _) => Rank::Vague,
            (_, Network | Disk | Sleep | Process, _) => Rank::Always,
        }
    }

    fn count(&mut self, slots: &mut Slots, part: impl Fn(usize) -> f64) {
        self.counted = Vec::from_iter(self.stretches.iter().map(|it| slots.take(it, &part)));
    }
}

/// By thread, for those that were seen `active`: the times of the first look and of the last.
fn watched_spans(items: &[Item], active: &[Item]) -> FxHashMap<usize, [i64; 2]> {
    let mut spans = FxHashMap::from_iter(active.iter().map(|it| (it.thread, [i64::MAX, i64::MIN])));
    for item in (items.iter().filter(|item| item.cause.is_some())).chain(active) {
        if let Some([first, last]) = spans.get_mut(&item.thread) {
            for stretch in &item.stretches {
                (*first, *last) = (stretch.span[0].min(*first), stretch.span[1].max(*last));
            }
        }
    }
    spans
}

/// Fills in what counts of each item, and returns how much of each slot is explained. `active` has
/// the time in which threads had a core or were ready for one.
pub fn share(items: &mut [Item], active: &[Item], run: [i64; 2], kind: Kind) -> Slots {
    let empty = Slots::new(run);
    let sum = |items: &[Item], is_meant: &dyn Fn(&Item) -> bool| {
        empty.of((items.iter().filter(|item| is_meant(item))).flat_map(|item| &item.stretches))
    };
    let rank = |item: &Item| item.rank(kind);
    let watched = watched_spans(items, active);
    // Samples fall unevenly, and would crowd out short waits. So they count only for want of better:
    // a short-lived process does much of its work before the first look at it, or after the last.
    let at_work = |items: &[Item], is_meant: &dyn Fn(Role) -> bool| {
        let mut slots = sum(active, &|item| is_meant(item.role));
        let is_telling = |item: &&Item| {
            item.cause.is_none() && is_meant(item.role) && (item.is_timed || active.is_empty())
        };
        for item in items.iter().filter(is_telling) {
            let span = watched.get(&item.thread).copied().unwrap_or([i64::MAX; 2]);
            let unwatched = item.stretches.iter().flat_map(|it| it.outside(span));
            unwatched.for_each(|stretch| _ = slots.take(&stretch, |_| 1.0));
        }
        slots
    };
    let mut covered = at_work(items, &|role| role != Role::Foreign);

    // A worker's sleep is a background timer's, as long as the main thread is not waiting for it.
    let main_works = at_work(items, &|role| role == Role::Main);
    let main_waits = sum(items, &|item| rank(item) == Rank::Outside);
    let main = main_works.map(|slot, level| level + main_waits.levels[slot]);
    // The awaits of one thread overlap, and share its time.
    let mut overlaps = FxHashMap::<usize, Slots>::default();
    for item in items
        .iter()
        .filter(|item| item.cause.is_some() && !item.is_of_many)
    {
        if matches!(rank(item), Rank::Always | Rank::Outside) {
            let slots = overlaps.entry(item.thread).or_insert_with(|| empty.clone());
            (item.stretches.iter()).for_each(|stretch| _ = slots.take(stretch, |_| 1.0));
        }
    }
    // An event loop that we do not watch has awaits pending while it works.
    let mut works = FxHashMap::<usize, Slots>::default();
    for item in items
        .iter()
        .filter(|item| kind.is_service && item.cause.is_none())
    {
        if overlaps.contains_key(&item.thread) && !watched.contains_key(&item.thread) {
            let slots = works.entry(item.thread).or_insert_with(|| empty.clone());
            (item.stretches.iter()).for_each(|stretch| _ = slots.take(stretch, |_| 1.0));
        }
    }
    for item in items.iter_mut().filter(|item| rank(item) == Rank::Always) {
        let Some(cause) = item.cause else {
            item.counted = Vec::from_iter(item.stretches.iter().map(|stretch| stretch.time));
            continue;
        };
        let is_timer = (item.role, cause) == (Role::Worker, Cause::Sleep) && !kind.is_service;
        let (own, work) = (
            overlaps.get(&item.thread).unwrap_or(&empty),
            works.get(&item.thread),
        );
        item.count(&mut covered, |slot| {
            let room = work.map_or(1.0, |work| work.gap(slot));
            let part = room / own.levels[slot].max(room).max(f64::MIN_POSITIVE);
            part * if is_timer { main.gap(slot) } else { 1.0 }
        });
    }

    let filling = if kind.is_service {
        &FILLING_OF_SERVICE[..]
    } else {
        &FILLING
    };
    for &next in filling {
        let wanted = sum(items, &|item| rank(item) == next);
        let parts = wanted.map(|slot, level| match next {
            _ if covered.gap(slot) < CRACK => 0.0,
            // Several processes may work at once.
            Rank::ForeignWork => covered.gap(slot),
            _ => (covered.gap(slot) / level.max(f64::MIN_POSITIVE)).min(1.0),
        });
        for item in items.iter_mut().filter(|item| rank(item) == next) {
            item.count(&mut covered, |slot| parts.levels[slot]);
            if next == Rank::Serving {
                item.counted.clear();
            }
        }
    }
    covered
}
