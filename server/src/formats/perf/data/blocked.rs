//! Finds the callers of a thread that is blocked, from outside and without stopping it.
//!
//! Linux tells such a thread's stack pointer and its instruction, and no other register. Its stack
//! stands still, so it can be copied. Frames get the same names as those of perf's samples.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::frame_pointer::{self, Frame};
use super::header::Header;
use super::modules::{ModuleList, Modules};
use super::naming::Naming;
use super::place::Place;
use super::proc_maps;
use super::timeline::{Addresses, Owner, Timeline};
use super::unwind_tables::UnwindTables;
use crate::binaries::Binaries;
use crate::binaries::unwinding::{Architecture, REGISTERS, Registers, StackCopy};
use crate::model::{Id, Interner, Recorded, Sample, StackId, Stacks};

/// As much of a stack as perf copies, in bytes.
const COPIED: usize = 32 << 10;
const MAX_FRAMES: usize = 1024;
/// A process's mappings are read again after this long, in case it has loaded a library.
const FRESH: Duration = Duration::from_millis(50);

/// The memory of one program. After `exec`, a process needs a new one.
pub struct Memory {
    process: u32,
    file: File,
    /// Its mappings of code, as they were last listed.
    listing: String,
    listed_at: Option<Instant>,
    mappings: Timeline,
}

impl Memory {
    pub fn of(process: u32) -> Option<Self> {
        Some(Self {
            process,
            file: File::open(format!("/proc/{process}/mem")).ok()?,
            listing: String::new(),
            listed_at: None,
            mappings: Timeline::default(),
        })
    }

    /// Fewer bytes, where the mapping ends.
    pub fn read(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let length = self.file.read_at(&mut bytes, address).unwrap_or(0);
        bytes.truncate(length);
        bytes
    }

    pub fn copy_stack(&self, top: u64) -> Vec<u8> {
        self.read(top, COPIED)
    }
}

/// The stacks of all processes so far.
pub struct BlockedStacks<'a> {
    list: ModuleList,
    modules: &'a Modules<'a>,
    tables: &'a UnwindTables<'a>,
    places: Interner<usize, Place>,
    stacks: Stacks<usize>,
}

/// Lets `watch` find stacks.
pub fn with_stacks<T>(
    binaries: Option<&Binaries<'static>>,
    watch: impl FnOnce(&mut BlockedStacks) -> T,
) -> T {
    let (header, list) = (Header::default(), ModuleList::default());
    let modules = Modules::new(&list, &header, binaries, None, None);
    let architecture = match cfg!(target_arch = "aarch64") {
        true => Architecture::Aarch64,
        false => Architecture::X86_64,
    };
    let tables = UnwindTables::new(&modules, architecture);
    watch(&mut BlockedStacks {
        list,
        modules: &modules,
        tables: &tables,
        places: Interner::default(),
        stacks: Stacks::default(),
    })
}

impl BlockedStacks<'_> {
    /// Names the frames of a profile whose samples have stacks that were found here.
    pub fn name(&self, mut profile: Recorded) -> Recorded {
        let naming = Naming {
            modules: self.modules,
            kernel: &OnceLock::from(None),
        };
        let frames = naming.frames(self.places.keys(), &mut profile);
        let mut named = vec![StackId::EMPTY];
        for (_, parent, place) in self.stacks.iter() {
            let frames = frames[place].iter().copied();
            named.push(profile.stacks.extend(named[parent.index()], frames));
        }
        let rename = |&key: &Sample| Sample {
            stack: named[key.stack.index()],
            ..key
        };
        profile.samples = (profile.samples).regroup(profile.samples.keys().iter().map(rename));
        profile.about.native = true;
        profile
    }

    /// `stack` was copied from `memory` while the thread stood at the instruction before `next`.
    pub fn find(&mut self, memory: &mut Memory, next: u64, stack: &StackCopy) -> StackId {
        let is_fresh = memory.listed_at.is_some_and(|then| then.elapsed() < FRESH);
        if !is_fresh || (memory.mappings.addresses(Owner::Process(0), 0).place(next)).is_none() {
            self.list_mappings(memory);
        }
        let [_, top, counter] = self.tables.architecture.pointers();
        let mut registers = [0; REGISTERS];
        (registers[top], registers[counter]) = (stack.start, next);
        let mut walk = Walk {
            tables: self.tables,
            addresses: memory.mappings.addresses(Owner::Process(0), 0),
            memory,
            stack,
            places: Vec::new(),
        };
        walk.upwards(registers);
        let places = walk.places.into_iter().rev();
        let places = Vec::from_iter(places.map(|place| self.places.intern(place)));
        self.stacks.extend(StackId::EMPTY, places)
    }

    fn list_mappings(&mut self, memory: &mut Memory) {
        memory.listed_at = Some(Instant::now());
        let listing = proc_maps::listing(memory.process);
        if listing.is_empty() || listing == memory.listing {
            return;
        }
        let changes = proc_maps::changes(&listing, Owner::Process(0), &mut self.list);
        (memory.mappings, memory.listing) = (Timeline::new(changes, false), listing);
        self.modules.catch_up(&self.list);
    }
}

/// One stack, while it is unwound.
struct Walk<'a> {
    tables: &'a UnwindTables<'a>,
    addresses: Addresses<'a>,
    memory: &'a Memory,
    stack: &'a StackCopy<'a>,
    /// Innermost first.
    places: Vec<Place>,
}

impl Walk<'_> {
    /// Says whether it came to the start of the thread. The frame pointer is 0 until it is known.
    fn upwards(&mut self, mut registers: Registers) -> bool {
        let architecture = self.tables.architecture;
        let [frame, top, counter] = architecture.pointers();
        while self.places.len() < MAX_FRAMES {
            let address = registers[counter].wrapping_sub(1);
            let Some(place) = self.addresses.place(address) else {
                return false;
            };
            self.places.push(place);
            let Some(rules) = self.tables.step(place).and_then(|step| step.rules) else {
                return false;
            };
            if rules.rests_on(frame) && registers[frame] == 0 {
                let unknown = Frame {
                    function: address.wrapping_sub(rules.offset),
                    top: registers[top],
                };
                let step = |pointer| {
                    registers[frame] = pointer;
                    rules.caller(&registers, self.stack, architecture)
                };
                let read = |address, length| self.memory.read(address, length);
                let is_code = |address| self.addresses.place(address).is_some();
                let guesses = frame_pointer::guesses(unknown, self.stack, is_code, read);
                let callers = Vec::from_iter(guesses.all.into_iter().map(step));
                return self.try_each(callers.into_iter().flatten(), guesses.is_first_sure);
            }
            match rules.caller(&registers, self.stack, architecture) {
                Some(caller) => registers = caller,
                None => return rules.is_outermost(),
            }
        }
        false
    }

    /// Goes on from the first of these frames that leads to the start of the thread. A deep stack
    /// is not copied that far, so a sure one is taken in any case.
    fn try_each(&mut self, callers: impl Iterator<Item = Registers>, is_first_sure: bool) -> bool {
        let known = self.places.len();
        for caller in callers {
            let is_whole = self.upwards(caller);
            if is_whole || is_first_sure {
                return is_whole;
            }
            self.places.truncate(known);
        }
        false
    }
}
