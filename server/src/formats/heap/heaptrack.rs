//! heaptrack: a row for each allocation and each release, which are replayed. Other rows define
//! what those refer to. All numbers are hexadecimal.

use anyhow::{Result, bail, ensure};

use super::frames::is_allocator;
use super::metrics::{ALLOCATED, ALLOCATIONS, LEAKED, PEAK, TEMPORARY};
use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Fit, Format, Sniff, TO_GET_LINES};
use crate::formats::input::{Input, text};
use crate::formats::{pipeline, values};
use crate::model::recorded::{Frame, FrameId, Function, check_depth};
use crate::model::{Interner, LabelsId, Name, Recorded, Sample, StackId};

pub static FORMAT: Format = Format {
    name: "heaptrack",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        starts: &["heaptrack."],
        extensions: &["zst"],
        ..FileNames::NONE
    },
    to_get_lines: Some(TO_GET_LINES),
    ..Format::DEFAULT
};

/// From this version of the file on, a string has its length in front.
const SIZED_STRINGS: u64 = 3;

fn sniff(head: &str) -> Fit {
    let mut rows = head.trim_start().lines();
    let is_version = |row: &str| {
        let numbers = row.strip_prefix("v ").map(str::split_whitespace);
        numbers.is_some_and(|mut numbers| numbers.all(|number| values::hex(number).is_some()))
    };
    (rows.next().is_some_and(is_version) && rows.take(4).any(|row| row.starts_with("X "))).into()
}

/// What one call stack has allocated.
#[derive(Default)]
struct Site {
    allocated: i128,
    allocations: i64,
    temporary: i64,
    live: i128,
    /// What it held at the heap's peak of this number.
    at_peak: (u64, i128),
}

impl Site {
    /// It has not changed since any later peak than its own.
    fn held_at(&self, peak: u64) -> i128 {
        if self.at_peak.0 == peak {
            self.at_peak.1
        } else {
            self.live
        }
    }
}

/// A call stack.
#[derive(Clone, Copy, Default)]
struct Trace {
    stack: StackId,
    depth: usize,
    /// The same without the allocators at its end.
    caller: StackId,
}

#[derive(Default)]
struct Replay {
    version: u64,
    /// Rows number these three from 1.
    strings: Vec<Name>,
    /// The frames of each address, outermost first.
    addresses: Vec<Vec<FrameId>>,
    traces: Vec<Trace>,
    /// A size, and an index into `sites`.
    blocks: Vec<(i128, usize)>,
    sites: Vec<Site>,
    /// The stack of each of `sites`.
    stacks: Interner<usize, StackId>,
    live: i128,
    /// How often the heap has been larger than ever, and its size then.
    peak: (u64, i128),
    /// The latest block, until anything is freed.
    latest: Option<usize>,
    has_ended: bool,
}

/// Number 0 is none.
fn numbered<T: Clone + Default>(all: &[T], number: u64) -> Option<T> {
    match number.checked_sub(1) {
        Some(index) => all.get(usize::try_from(index).ok()?).cloned(),
        None => Some(T::default()),
    }
}

#[inline]
fn hex(digits: &[u8]) -> Option<u64> {
    let push = |sum: u64, &digit: &u8| Some(sum << 4 | u64::from(char::from(digit).to_digit(16)?));
    (1..=16).contains(&digits.len()).then_some(())?;
    digits.iter().try_fold(0, push)
}

impl Replay {
    /// Says whether the row was understood.
    #[inline]
    fn row(&mut self, row: &[u8], profile: &mut Recorded) -> Result<bool> {
        Ok(match row.trim_ascii_end() {
            [sign @ (b'+' | b'-'), b' ', block @ ..] => self.change(*sign == b'+', block).is_some(),
            [kind, b' ', rest @ ..] => self.define(*kind, &text(rest), profile)?,
            row => row.len() <= 1,
        })
    }

    #[inline]
    fn change(&mut self, is_new: bool, block: &[u8]) -> Option<()> {
        let block = usize::try_from(hex(block)?).ok()?;
        let &(size, site) = self.blocks.get(block)?;
        let site = &mut self.sites[site];
        site.at_peak = (self.peak.0, site.held_at(self.peak.0));
        let change = if is_new {
            (site.allocated, site.allocations) = (site.allocated + size, site.allocations + 1);
            self.latest = Some(block);
            size
        } else {
            site.temporary += i64::from(self.latest.take() == Some(block));
            -size.min(site.live)
        };
        site.live += change;
        self.live += change;
        if self.live > self.peak.1 {
            self.peak = (self.peak.0 + 1, self.live);
        }
        Some(())
    }

    fn define(&mut self, kind: u8, rest: &str, profile: &mut Recorded) -> Result<bool> {
        let numbers = || {
            rest.split_whitespace()
                .map_while(values::hex)
                .collect::<Vec<_>>()
        };
        // Later rows count on each definition, so a damaged one ends the reading.
        let defined = match kind {
            b'v' => {
                self.version = numbers().get(1).copied().unwrap_or(1);
                ensure!(
                    (1..=SIZED_STRINGS).contains(&self.version),
                    "heaptrack's file version {} is not known; convert it with \
                     `heaptrack_print FILE -F app.folded`",
                    self.version
                );
                Some(())
            }
            b's' => {
                let sized = rest
                    .split_once(' ')
                    .filter(|_| self.version >= SIZED_STRINGS);
                let string = sized.map_or(rest, |(_, string)| string);
                self.strings.push(profile.names.name(string));
                Some(())
            }
            b'i' => self.add_address(&numbers(), profile),
            b't' => {
                let added = self.add_trace(&numbers(), profile);
                check_depth(self.traces.last().map_or(0, |trace| trace.depth))?;
                added
            }
            b'a' => self.add_block(&numbers()),
            b'm' | b'x' => bail!("this is heaptrack's raw data; run `heaptrack --interpret FILE`"),
            b'X' => {
                profile.about.command.get_or_insert(rest.into());
                Some(())
            }
            b'#' => {
                self.has_ended |= rest.starts_with("ips:");
                Some(())
            }
            _ => return Ok(b"cRISA".contains(&kind)),
        };
        if defined.is_none() {
            bail!("the row refers to one that is missing; record it again");
        }
        Ok(true)
    }

    /// `ADDRESS MODULE [FUNCTION [FILE LINE]]…`, with inlined functions first.
    fn add_address(&mut self, numbers: &[u64], profile: &mut Recorded) -> Option<()> {
        let [_, module, places @ ..] = numbers else {
            return None;
        };
        let places = if places.is_empty() { &[0] } else { places };
        let mut frames = Vec::new();
        for place in places.chunks(3).rev() {
            let number = |index| place.get(index).copied().unwrap_or(0);
            let function = Function {
                name: numbered(&self.strings, number(0))?,
                file: numbered(&self.strings, number(1))?,
                module: numbered(&self.strings, *module)?,
                ..Function::default()
            };
            frames.push(profile.frames.intern(Frame {
                function: profile.functions.intern(function),
                file: function.file,
                line: u32::try_from(number(2)).unwrap_or(0),
                inlined: !frames.is_empty(),
                is_resolved: true,
                ..Frame::default()
            }));
        }
        self.addresses.push(frames);
        Some(())
    }

    /// `ADDRESS CALLER`
    fn add_trace(&mut self, numbers: &[u64], profile: &mut Recorded) -> Option<()> {
        let mut trace = numbered(&self.traces, *numbers.get(1)?)?;
        for frame in numbered(&self.addresses, numbers[0])? {
            trace.stack = profile.stacks.push(trace.stack, frame);
            trace.depth += 1;
            let name = profile.functions[profile.frames[frame].function].name;
            if !is_allocator(&profile.names[name]) {
                trace.caller = trace.stack;
            }
        }
        self.traces.push(trace);
        Some(())
    }

    /// `SIZE TRACE`
    fn add_block(&mut self, numbers: &[u64]) -> Option<()> {
        let trace = numbered(&self.traces, *numbers.get(1)?)?;
        let site = self.stacks.intern(trace.caller);
        self.sites.resize_with(self.stacks.count(), Site::default);
        self.blocks.push((numbers[0].into(), site));
        Some(())
    }

    fn add_to(&self, profile: &mut Recorded) -> Result<()> {
        let metrics = [ALLOCATED, ALLOCATIONS, PEAK, LEAKED, TEMPORARY];
        for (position, (name, unit)) in metrics.into_iter().enumerate() {
            let metric = profile.metric(name, unit)?;
            for (&stack, site) in self.stacks.keys().iter().zip(&self.sites) {
                let labels = LabelsId::default();
                let figures = [
                    site.allocated,
                    site.allocations.into(),
                    site.held_at(self.peak.0),
                    site.live,
                    site.temporary.into(),
                ];
                let value = values::narrow(figures[position])?;
                (profile.samples).add_one(Sample { stack, labels }, 0, metric, value);
            }
        }
        Ok(())
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let mut replay = Replay::default();
    pipeline::each_row(input, |number, row, is_last| {
        // A last number may have lost digits.
        if (!is_last || row.starts_with(b"#")) && !replay.row(row, &mut builder.profile)? {
            builder.damaged(number, "skipped a row that heaptrack does not write");
        }
        Ok(())
    })?;
    if !replay.has_ended {
        builder.cut_short("it lacks its closing counts, so `leaked` is what was still in use");
    }
    builder.profile.about.native = true;
    replay.add_to(&mut builder.profile)
}
