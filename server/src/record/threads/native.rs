//! Finds the waits of a native program and of its children, which perf cannot see without privilege.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::calls::{Call, now};
use super::proc::{folder, thread_ids};
use super::tally::Tally;
use super::watch::{State, Watch};
use crate::binaries::unwinding::StackCopy;
use crate::formats::blocked::{BlockedStacks, Memory, with_stacks};
use crate::formats::waits::{LATER_THREADS, NAMED_THREADS};
use crate::model::waits::Cause;
use crate::model::{Recorded, StackId};
use crate::record::feed::{Pace, Stop};
use crate::record::sums::Sums;

/// After this long with no end of a thread, none is expected.
const STEADY: Duration = Duration::from_secs(1);

struct Thread {
    watch: Watch,
    tally: Tally,
    cause: Option<Cause>,
    /// The earliest time at which its sleep may end.
    wakes_at: Option<Instant>,
    /// By stack pointer and address of a call: its last whole stack.
    stacks: FxHashMap<[u64; 2], StackId>,
}

struct Process {
    id: u32,
    program: PathBuf,
    /// `None` if we may not read it.
    memory: Option<Memory>,
    threads: BTreeMap<u64, Thread>,
    /// Its children are listed again after any of its threads has run.
    children: Vec<u32>,
    /// When its threads were last looked for, and when one last ended.
    last_look: Option<Instant>,
    last_end: Option<Instant>,
}

fn program_of(process: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/exe")).ok()
}

/// Until it is told to stop, or all have ended. `first` is still the launcher, unless it `is_joined`.
pub fn watch(first: u32, is_joined: bool, sums: &Sums, stop: &Stop) -> Recorded {
    with_stacks(sums.binaries(), |stacks| {
        let (mut profile, mut pace) = (sums.new_profile(), Pace::new(sums.has_bounds));
        let draft = sums.draft(true);
        let launcher = program_of(std::process::id()).filter(|_| !is_joined);
        // A wait that is new to us began after the older of these: a child is found a look late.
        let mut looks = [Instant::now(); 2];
        while !stop.comes_within(Pace::SHORTEST / 4)
            && launcher.is_some()
            && program_of(first) == launcher
        {}
        let mut all = Vec::from_iter(Process::new(first));
        while !all.is_empty() && pace.next(stop) {
            let watched = all.iter().map(|it| it.threads.len()).sum();
            let (mut others, since) = (Vec::new(), looks[0]);
            looks = [looks[1], Instant::now()];
            all.retain_mut(|process| {
                let is_there = process.look(stacks, sums, (watched, since), &mut profile);
                others.append(&mut process.children);
                is_there
            });
            for id in others {
                if all.iter().all(|process| process.id != id) {
                    all.extend(Process::new(id));
                }
            }
            if draft.is_wanted() {
                let threads = all.iter_mut().flat_map(|it| it.threads.values_mut());
                threads.for_each(|it| it.tally.flush(&mut profile));
                draft.set(stacks.name(profile.clone()));
            }
        }
        for mut process in all {
            match sums.is_cut() {
                true => (process.threads.values_mut())
                    .for_each(|it| it.tally.finish(false, &mut profile)),
                false => process.end(&mut profile),
            }
        }
        stacks.name(profile)
    })
}

impl Process {
    fn new(id: u32) -> Option<Self> {
        Some(Self {
            id,
            program: program_of(id)?,
            memory: Memory::of(id),
            threads: BTreeMap::new(),
            children: Vec::new(),
            last_look: None,
            last_end: None,
        })
    }

    /// Says whether it is still there.
    fn look(
        &mut self,
        stacks: &mut BlockedStacks,
        sums: &Sums,
        (watched, since): (usize, Instant),
        profile: &mut Recorded,
    ) -> bool {
        let program = program_of(self.id);
        if program.as_ref() != Some(&self.program) {
            // A build may have replaced its file, which only changes the name.
            let is_same = |new: &PathBuf| {
                new.to_string_lossy() == format!("{} (deleted)", self.program.display())
            };
            match program {
                Some(new) if is_same(&new) => self.program = new,
                _ => {
                    self.end(profile);
                    return Self::new(self.id).map(|new| *self = new).is_some();
                }
            }
        }
        self.add_threads(watched, sums.has_bounds, profile);
        let mut ended = Vec::new();
        for (&id, thread) in &mut self.threads {
            let Some(state) = thread.watch.look() else {
                ended.push(id);
                continue;
            };
            if state != State::StillBlocked {
                let wait = thread.locate(state, since, self.memory.as_mut(), stacks);
                let wait =
                    wait.map(|(stack, cause)| (stack, sums.clients.refine(cause, state.call())));
                thread.cause = wait.map(|(_, cause)| cause);
                thread.tally.turn_to(wait, profile);
                let children = fs::read_to_string(folder(self.id, id).join("children"));
                let children = children.unwrap_or_default();
                (self.children).extend(children.split_whitespace().flat_map(str::parse::<u32>));
            }
            (thread.tally).go_on(now(), thread.watch.waited, thread.watch.waits, profile);
        }
        if !ended.is_empty() && program_of(self.id).is_none() {
            self.end(profile);
            return false;
        }
        for mut thread in ended.iter().filter_map(|id| self.threads.remove(id)) {
            thread.tally.finish(false, profile);
            self.last_end = Some(Instant::now());
        }
        true
    }

    /// The folder of a process's threads has two links more than it has threads. That shows a new one,
    /// unless they come and go.
    fn add_threads(&mut self, watched: usize, may_be_service: bool, profile: &mut Recorded) {
        let count = fs::metadata(format!("/proc/{}/task", self.id)).map(|it| it.nlink());
        let before = (self.last_look.replace(Instant::now())).filter(|_| may_be_service);
        let is_steady = self.last_end.is_none_or(|it| it.elapsed() > STEADY);
        if is_steady && count.is_ok_and(|count| count == self.threads.len() as u64 + 2) {
            return;
        }
        for id in thread_ids(self.id) {
            let others = watched.max(self.threads.len());
            if !self.threads.contains_key(&id)
                && let Some(watch) = Watch::new(self.id, id, others)
            {
                let name = fs::read_to_string(folder(self.id, id).join("comm"));
                let [process, thread] = [self.id.into(), id].map(|id: u64| id.to_string());
                let is_named =
                    profile.about.labels.count() < 2 * NAMED_THREADS || id == u64::from(self.id);
                let thread = if is_named { &thread } else { LATER_THREADS };
                let name = name.as_deref().unwrap_or_default().trim();
                let labels = [("process", name), ("pid", &process), ("thread", thread)];
                let thread = Thread {
                    watch: match before {
                        Some(look) => watch.begun_after(look),
                        None => watch,
                    },
                    tally: Tally::new(profile.labels(&labels), now()),
                    cause: None,
                    wakes_at: None,
                    stacks: FxHashMap::default(),
                };
                self.threads.insert(id, thread);
            }
        }
    }

    /// A thread may wake, end and be joined, and its program end too, all between two looks. So one
    /// that was last seen waiting was cut off only if nothing speaks for that.
    fn end(&mut self, profile: &mut Recorded) {
        let main = self.threads.get(&self.id.into());
        let is_joined = main.is_some_and(|main| main.cause == Some(Cause::Thread));
        for (id, mut thread) in std::mem::take(&mut self.threads) {
            let is_cut_off = match thread.wakes_at {
                Some(time) => time > Instant::now(),
                None => !is_joined && id != u64::from(self.id),
            };
            thread.tally.finish(is_cut_off, profile);
        }
    }
}

impl Thread {
    /// The stack and the cause of a wait that has just been seen.
    fn locate(
        &mut self,
        state: State,
        since: Instant,
        memory: Option<&mut Memory>,
        stacks: &mut BlockedStacks,
    ) -> Option<(StackId, Cause)> {
        self.wakes_at = None;
        let State::Blocked(call) = state else {
            return None;
        };
        let Some((call, memory)): Option<(Call, _)> = call.zip(memory) else {
            return Some((StackId::EMPTY, Cause::Events));
        };
        let (cause, bytes) = (call.cause(), memory.copy_stack(call.stack_pointer));
        let limit = (cause == Cause::Sleep).then(|| call.time_limit()).flatten();
        self.wakes_at = limit.and_then(|limit| since.checked_add(limit));
        // The copy may be torn if the thread has woken meanwhile. The wait is then most likely one
        // of a loop, like the last that was as deep in the stack.
        let site = [call.stack_pointer, call.next_instruction];
        if self.watch.has_run() {
            let last = self.stacks.get(&site);
            return Some((last.copied().unwrap_or(StackId::EMPTY), cause));
        }
        let start = call.stack_pointer;
        let copy = StackCopy {
            start,
            bytes: &bytes,
        };
        let stack = stacks.find(memory, call.next_instruction, &copy);
        self.stacks.insert(site, stack);
        Some((stack, cause))
    }
}
