//! Turns stack rows into frames. Rows repeat heavily, so each distinct one is parsed once.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::jit;
use super::rows::{self, Mapping};
use crate::formats::input::text;
use crate::model::recorded::{Frame, FrameId, Function};
use crate::model::{Name, Recorded, StackId, id};

/// Of one module.
const MAX_MAPPINGS: usize = 1024;
/// How far the host of an inlined frame is looked for.
const MAX_INLINE_DEPTH: usize = 256;

id! { RowId }

/// Stands for a row's text, so that the ordered stage need neither hash nor compare it. At 128
/// bits, two texts do not share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digest([u64; 2]);

impl Digest {
    pub fn of(row: &[u8]) -> Self {
        let hash = xxh3_128(row.trim_ascii());
        Self([hash as u64, (hash >> 64) as u64])
    }
}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0[0]);
    }
}

/// One distinct row of a stack.
#[derive(Clone, Copy)]
struct Parsed {
    frame: Frame,
    /// The frame as a sampled instruction and as a return address, once they were needed.
    ids: [FrameId; 2],
    /// Java's `a->b->c` has several frames in one row. This is the next one out.
    outer: Option<RowId>,
}

/// The stack rows so far, each parsed once.
#[derive(Default)]
pub struct Frames {
    rows: FxHashMap<Digest, RowId>,
    /// By a stack row and the source row after it.
    located: FxHashMap<(RowId, Digest), RowId>,
    parsed: Vec<Parsed>,
    mappings: FxHashMap<Name, Vec<Mapping>>,
    /// The current sample's rows, innermost first.
    pub sample: Vec<RowId>,
    stack: Vec<FrameId>,
    /// The previous sample's frames and stacks, outermost first. Most samples share its start.
    previous: Vec<(FrameId, StackId)>,
}

/// Where a frame was printed. A header has its run-time address. A stack has its offset into the
/// module's file, unless perf is old.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Header,
    Stack,
}

const KERNEL: u64 = 1 << 63;
const MAX_OFFSET: u64 = u32::MAX as u64;

impl Frames {
    pub fn map(&mut self, module: Name, mapping: Mapping) {
        let mappings = self.mappings.entry(module).or_default();
        // Only running processes are sampled, so old mappings of a busy library can go.
        mappings.drain(..mappings.len().saturating_sub(MAX_MAPPINGS));
        mappings.push(mapping);
    }

    fn add(&mut self, frame: Frame, outer: Option<RowId>) -> RowId {
        self.parsed.push(Parsed {
            frame,
            ids: Default::default(),
            outer,
        });
        RowId(self.parsed.len() as u32 - 1)
    }

    /// Adds a stack row to the sample, and says whether it was one.
    #[inline]
    pub fn push(
        &mut self,
        row: &[u8],
        digest: Digest,
        origin: Origin,
        profile: &mut Recorded,
    ) -> bool {
        let id = self.rows.get(&digest).copied().or_else(|| {
            self.parse(&text(row.trim_ascii()), origin, profile)
                .inspect(|&id| _ = self.rows.insert(digest, id))
        });
        self.sample.extend(id);
        id.is_some()
    }

    fn parse(&mut self, row: &str, origin: Origin, profile: &mut Recorded) -> Option<RowId> {
        let row = rows::stack_row(row)?;
        let module = profile.names.name(row.module);
        let mut mappings = self.mappings.get(&module).into_iter().flatten().rev();
        let is_run_time = origin == Origin::Header || row.address > MAX_OFFSET;
        let mapping = mappings.find(|mapping| {
            is_run_time
                && row.address < KERNEL
                && row.address.wrapping_sub(mapping.start) < mapping.length
        });
        let address = mapping.map_or(row.address, |mapping| {
            (row.address - mapping.start).wrapping_add(mapping.offset)
        });
        let start = row
            .offset
            .filter(|_| !row.inlined)
            .map_or(0, |offset| address.wrapping_sub(offset));
        let frames = jit::frames(row.symbol, module, start, profile).into_iter();
        frames.fold(None, |outer, frame| {
            let frame = Frame {
                address: if frame.is_resolved { 0 } else { address },
                inlined: row.inlined,
                ..frame
            };
            Some(self.add(frame, outer))
        })
    }

    /// Gives the sample's latest frame the line in a source row.
    pub fn locate(&mut self, row: &[u8], digest: Digest, profile: &mut Recorded) {
        let Some(last) = self.sample.pop() else {
            return;
        };
        let located = self.located.get(&(last, digest)).copied().or_else(|| {
            let row = text(row);
            let (file, line) = rows::source_row(&row)?;
            let Parsed { frame, outer, .. } = self.parsed[last.0 as usize];
            let id = self.add(
                Frame {
                    file: profile.names.name(file),
                    line,
                    ..frame
                },
                outer,
            );
            self.located.insert((last, digest), id);
            Some(id)
        });
        self.sample.push(located.unwrap_or(last));
    }

    /// Ends the sample.
    pub fn take_stack(&mut self, profile: &mut Recorded) -> StackId {
        self.stack.clear();
        let (mut inner, mut returns) = (None::<Frame>, false);
        for position in 0..self.sample.len() {
            let mut next = Some(self.sample[position]);
            while let Some(RowId(index)) = next {
                let Parsed { frame, ids, outer } = self.parsed[index as usize];
                if let Some(inner) =
                    inner.filter(|inner| !(inner.inlined && inner.address == frame.address))
                {
                    // The kernel interrupted user code at this very instruction.
                    returns = !(inner.address >= KERNEL && frame.address < KERNEL);
                }
                let mut id = ids[usize::from(returns)];
                if id == FrameId::default() {
                    id = self.intern(frame, returns, position, profile);
                    self.parsed[index as usize].ids[usize::from(returns)] = id;
                }
                self.stack.push(id);
                (inner, next) = (Some(frame), outer);
            }
        }
        self.sample.clear();
        let shared = self
            .previous
            .iter()
            .zip(self.stack.iter().rev())
            .take_while(|((known, _), frame)| known == *frame)
            .count();
        self.previous.truncate(shared);
        let mut stack = self
            .previous
            .last()
            .map_or(StackId::EMPTY, |&(_, stack)| stack);
        for &frame in self.stack.iter().rev().skip(shared) {
            stack = profile.stacks.push(stack, frame);
            self.previous.push((frame, stack));
        }
        stack
    }

    fn intern(
        &self,
        mut frame: Frame,
        returns: bool,
        position: usize,
        profile: &mut Recorded,
    ) -> FrameId {
        if frame.inlined {
            // An inlined frame is in the module of its host, which shares its address.
            let outer = self.sample[position..]
                .iter()
                .map(|row| self.parsed[row.0 as usize].frame);
            let host = outer
                .take_while(|outer| outer.address == frame.address)
                .take(MAX_INLINE_DEPTH)
                .find(|outer| !outer.inlined);
            let module = host.map_or(Name::UNKNOWN, |host| {
                profile.functions[host.function].module
            });
            frame.function = profile.functions.intern(Function {
                module,
                ..profile.functions[frame.function]
            });
        }
        profile.frames.intern(Frame {
            address: frame.address.saturating_sub(returns.into()),
            ..frame
        })
    }
}
