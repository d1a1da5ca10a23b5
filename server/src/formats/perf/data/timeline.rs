//! Which code each process had where, and what each thread was called, at any moment.

use std::cmp::Ordering;

use rpds::RedBlackTreeMapSync;
use rustc_hash::{FxHashMap, FxHashSet};

use super::place::{ModuleId, Place};
use crate::model::Name;

/// Whose addresses a mapping is among.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Kernel,
    Process(i32),
}

/// Addresses, first to last. Spans that overlap are equal, so that a map finds them.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: u64,
    last: u64,
}

impl Span {
    pub fn new(first: u64, length: u64) -> Option<Self> {
        let last = first.saturating_add(length.checked_sub(1)?);
        Some(Self { first, last })
    }
}

impl Ord for Span {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.first > other.last).cmp(&(self.last < other.first))
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Span {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub module: ModuleId,
    /// A run-time address less the module's own for it.
    pub bias: u64,
}

pub enum Change {
    Map(Owner, Span, Mapping),
    Name {
        thread: i32,
        name: Name,
        /// The process, which has this thread's number, starts another program.
        is_exec: bool,
    },
    Fork {
        thread: i32,
        parent_thread: i32,
        /// Given if the thread starts a new process, with this one's mappings.
        parent: Option<i32>,
    },
}

pub struct Dated {
    pub time: u64,
    pub position: u64,
    pub change: Change,
}

/// An address space. Its versions share what they have in common, or a process that maps and
/// unmaps all the time would need memory by the square of that.
type Space = RedBlackTreeMapSync<Span, Mapping>;

/// Each value with the moment from which it holds, earliest first.
type History<T> = FxHashMap<i32, Vec<(u64, T)>>;

#[derive(Default)]
pub struct Timeline {
    /// Moments are times. Else they are positions in the recording.
    has_times: bool,
    kernel: Space,
    spaces: History<Space>,
    names: History<Name>,
    /// The processes in `exec`. Their stacks lie in the old program until the new one is mapped.
    starting: FxHashSet<i32>,
    /// When any process first started another program.
    pub first_exec: Option<u64>,
}

/// A sample that seems to come before all versions has the first.
#[inline]
fn at<T>(history: &History<T>, id: i32, moment: u64) -> Option<&T> {
    let versions = history.get(&id)?;
    let later = versions.partition_point(|&(from, _)| from <= moment);
    Some(&versions.get(later.saturating_sub(1))?.1)
}

fn map(space: &mut Space, span: Span, mapping: Mapping) {
    while let Some((&old, &kept)) = space.get_key_value(&span) {
        space.remove_mut(&old);
        if old.first < span.first {
            let last = span.first - 1;
            space.insert_mut(Span { last, ..old }, kept);
        }
        if old.last > span.last {
            let first = span.last + 1;
            space.insert_mut(Span { first, ..old }, kept);
        }
    }
    space.insert_mut(span, mapping);
}

impl Timeline {
    pub fn new(changes: Vec<Dated>, has_times: bool) -> Self {
        let mut timeline = Self {
            has_times,
            ..Self::default()
        };
        timeline.extend(changes);
        timeline
    }

    /// `changes` may be in any order, but are later than all before them.
    pub fn extend(&mut self, mut changes: Vec<Dated>) {
        changes.sort_by_key(|dated| self.moment(dated.time, dated.position));
        for dated in changes {
            self.apply(self.moment(dated.time, dated.position), dated.change);
        }
    }

    #[inline]
    pub fn moment(&self, time: u64, position: u64) -> u64 {
        if self.has_times { time } else { position }
    }

    fn apply(&mut self, moment: u64, change: Change) {
        match change {
            Change::Map(Owner::Kernel, span, mapping) => map(&mut self.kernel, span, mapping),
            Change::Map(Owner::Process(process), span, mapping) => {
                let versions = self.spaces.entry(process).or_default();
                // A mapping that replaces none may as well have been there all along.
                let is_new_program = self.starting.remove(&process);
                match versions.last_mut().filter(|_| !is_new_program) {
                    Some((_, space)) if !space.contains_key(&span) => map(space, span, mapping),
                    last => {
                        let mut space = last.map(|(_, space)| space.clone()).unwrap_or_default();
                        map(&mut space, span, mapping);
                        versions.push((moment, space));
                    }
                }
            }
            Change::Name {
                thread,
                name,
                is_exec,
            } => {
                self.names.entry(thread).or_default().push((moment, name));
                if is_exec {
                    self.starting.insert(thread);
                    self.first_exec.get_or_insert(moment);
                }
            }
            // Another core wrote it, later than what followed from it.
            Change::Fork { thread, .. } if !self.has_times && self.names.contains_key(&thread) => {}
            Change::Fork {
                thread,
                parent_thread,
                parent,
            } => {
                if let Some(&name) = at(&self.names, parent_thread, moment) {
                    self.names.entry(thread).or_default().push((moment, name));
                }
                if let Some(parent) = parent {
                    let space = at(&self.spaces, parent, moment).cloned();
                    let versions = self.spaces.entry(thread).or_default();
                    versions.push((moment, space.unwrap_or_default()));
                }
            }
        }
    }

    #[inline]
    pub fn name(&self, thread: i32, moment: u64) -> Name {
        at(&self.names, thread, moment).map_or(Name::UNKNOWN, |&name| name)
    }

    #[inline]
    pub fn addresses(&self, owner: Owner, moment: u64) -> Addresses<'_> {
        let space = match owner {
            Owner::Kernel => Some(&self.kernel),
            Owner::Process(process) => at(&self.spaces, process, moment),
        };
        Addresses { space, last: None }
    }
}

/// An address space at one moment.
pub struct Addresses<'a> {
    space: Option<&'a Space>,
    /// A caller is mostly in the same module.
    last: Option<(Span, Mapping)>,
}

impl Addresses<'_> {
    /// `None` where no code is mapped.
    #[inline]
    pub fn place(&mut self, address: u64) -> Option<Place> {
        let (first, last) = (address, address);
        let wanted = Span { first, last };
        if self.last.is_none_or(|(span, _)| span != wanted) {
            let (&span, &mapping) = self.space?.get_key_value(&wanted)?;
            self.last = Some((span, mapping));
        }
        let (_, Mapping { module, bias }) = self.last?;
        let address = address.wrapping_sub(bias);
        Some(Place { module, address })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Id;

    fn mapped(process: i32, first: u64, length: u64, module: usize) -> Change {
        let mapping = Mapping {
            module: ModuleId::new(module),
            bias: first,
        };
        let span = Span::new(first, length).unwrap();
        Change::Map(Owner::Process(process), span, mapping)
    }

    #[test]
    fn a_sample_sees_the_mappings_of_its_moment_in_any_order_of_records() {
        let exec = Change::Name {
            thread: 2,
            name: Name::UNKNOWN,
            is_exec: true,
        };
        let fork = Change::Fork {
            thread: 2,
            parent_thread: 1,
            parent: Some(1),
        };
        let changes = [
            (50, mapped(2, 300, 10, 3)),
            (40, exec),
            (30, mapped(1, 120, 10, 2)),
            (20, fork),
            (10, mapped(1, 100, 100, 1)),
        ];
        let dated = changes.map(|(time, change)| Dated {
            time,
            position: 0,
            change,
        });
        let timeline = Timeline::new(dated.into(), true);
        let place = |process, moment, address| {
            let mut addresses = timeline.addresses(Owner::Process(process), moment);
            let place = addresses.place(address)?;
            Some((place.module.index(), place.address))
        };
        assert_eq!(place(1, 25, 125), Some((1, 25)));
        assert_eq!(place(1, 35, 125), Some((2, 5)));
        assert_eq!(place(1, 35, 119), Some((1, 19)));
        assert_eq!(place(1, 35, 130), Some((1, 30)));
        assert_eq!(place(1, 35, 200), None);
        assert_eq!(place(2, 35, 125), Some((1, 25)));
        assert_eq!(place(2, 45, 125), Some((1, 25)));
        assert_eq!(place(2, 55, 125), None);
    }
}
