//! The Firefox profiler's processed JSON. samply writes it with bare addresses, and the viewer saves
//! it with names and lines.

mod libraries;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use self::tables::{Column, FrameTable, FunctionTable, Profile, ResourceTable, Thread};
use super::builder::Builder;
use super::format::{Format, Sniff};
use super::input::Input;
use super::waits::Ledger;
use super::{json, values};
use crate::model::recorded::{Frame, FrameId, Function, check_depth};
use crate::model::waits::Cause;
use crate::model::{Recorded, Sample, StackId, Unit};

pub static FORMAT: Format = Format {
    name: "samply or Firefox",
    sniff: Sniff::Text(|head| json::has_keys(head, &["preprocessedProfileVersion"])),
    read,
    to_get_calls: "build with frame pointers, or record with `profhint record`",
    ..Format::DEFAULT
};

/// A thread's first sample has no CPU time either. A file has waits if any lasts this many samples.
const SHORTEST_WAIT: f64 = 3.0;

/// The frames at each library's addresses.
type Named = BTreeMap<usize, FxHashMap<u64, FrameId>>;

/// The tables of one thread, wherever the file has them.
struct Tables<'a> {
    file: &'a Profile,
    strings: &'a [String],
    stack_frames: &'a Column,
    callers: &'a Column,
    frames: &'a FrameTable,
    functions: &'a FunctionTable,
    resources: &'a ResourceTable,
}

impl<'a> Tables<'a> {
    fn of(own: &'a Thread, file: &'a Profile) -> Option<Self> {
        fn either<'a, T>(own: &'a Option<T>, shared: &'a Option<T>) -> Option<&'a T> {
            own.as_ref().or(shared.as_ref())
        }
        let stacks = either(&own.stack_table, &file.shared.stack_table)?;
        Some(Self {
            file,
            strings: either(&own.string_array, &file.shared.string_array)?,
            stack_frames: &stacks.frame,
            callers: stacks.prefix.as_ref()?,
            frames: either(&own.frame_table, &file.shared.frame_table)?,
            functions: either(&own.func_table, &file.shared.func_table)?,
            resources: either(&own.resource_table, &file.shared.resource_table)?,
        })
    }

    fn string(&self, index: Option<usize>) -> &'a str {
        let string = index.and_then(|index| self.strings.get(index));
        string.map_or("", String::as_str)
    }

    fn library(&self, function: usize) -> Option<usize> {
        let library = self
            .resources
            .lib
            .get(self.functions.resource.get(function)?);
        library.filter(|&library| library < self.file.libs.len())
    }

    /// The library and address of a frame that has no name yet.
    fn bare(&self, frame: usize) -> Option<(usize, u64)> {
        let function = self.frames.func.get(frame)?;
        let name = self.string(self.functions.name.get(function));
        name.starts_with("0x").then_some(())?;
        Some((self.library(function)?, self.frames.address.get(frame)?))
    }

    fn frame(&self, row: usize, named: &Named, profile: &mut Recorded) -> Option<FrameId> {
        if let Some((library, address)) = self.bare(row) {
            return named.get(&library)?.get(&address).copied();
        }
        let (functions, index) = (self.functions, self.frames.func.get(row)?);
        let source = || {
            self.file
                .shared
                .sources
                .filename
                .get(functions.source.get(index)?)
        };
        let file = self.string(functions.file_name.get(index).or_else(source));
        let module = self
            .library(index)
            .map_or("", |at| &self.file.libs[at].path);
        let name = Some(self.string(functions.name.get(index))).filter(|at| !at.starts_with("0x"));
        let function = Function {
            line: functions.line_number.get(index).unwrap_or(0),
            ..profile.function(name.unwrap_or_default(), file, module)
        };
        let frame = Frame {
            function: profile.functions.intern(function),
            file: function.file,
            line: self.frames.line.get(row).unwrap_or(0),
            inlined: self.frames.inline_depth.get::<u32>(row) > Some(0),
            is_resolved: true,
            ..Frame::default()
        };
        Some(profile.frames.intern(frame))
    }

    /// `known` has the stacks so far, by row. A caller's row comes before its callee's.
    fn stack(
        &self,
        row: Option<usize>,
        named: &Named,
        known: &mut FxHashMap<usize, (StackId, usize)>,
        profile: &mut Recorded,
    ) -> Result<StackId> {
        let caller = |&row: &usize| self.callers.get(row).filter(|&caller| caller < row);
        let rows = std::iter::successors(row, caller);
        let new: Vec<_> = rows.take_while(|row| !known.contains_key(row)).collect();
        let start = new.last().map_or(row, caller);
        let (mut stack, mut depth) = start.map_or((StackId::EMPTY, 0), |row| known[&row]);
        for &row in new.iter().rev() {
            let frame = self.stack_frames.get(row);
            let frame = frame.and_then(|frame| self.frame(frame, named, profile));
            let frame = frame.context("a stack has a frame that is not listed; record it again")?;
            (stack, depth) = (profile.stacks.push(stack, frame), depth + 1);
            known.insert(row, (stack, depth));
        }
        check_depth(depth).map(|()| stack)
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let file: Profile = json::parse(input)?;
    let all: Option<Vec<_>> = file
        .threads
        .iter()
        .map(|own| Tables::of(own, &file))
        .collect();
    let version = file.meta.preprocessed_profile_version;
    let all = all.with_context(|| {
        format!("its tables, of version {version}, are not known; record with samply 0.13")
    })?;
    let mut addresses = BTreeMap::<_, BTreeSet<_>>::new();
    let mut last = None;
    for tables in &all {
        if last.replace(std::ptr::from_ref(tables.frames)) != Some(tables.frames) {
            for (library, at) in (0..tables.frames.func.count()).filter_map(|at| tables.bare(at)) {
                addresses.entry(library).or_default().insert(at);
            }
        }
    }
    builder.profile.about.native |= !addresses.is_empty();
    let started = (file.meta.start_time).and_then(|milliseconds| {
        UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(milliseconds / 1e3).ok()?)
    });
    let name = |(library, addresses): (usize, BTreeSet<u64>)| {
        let addresses = Vec::from_iter(addresses);
        (
            library,
            libraries::frames(&file.libs[library], &addresses, started, builder),
        )
    };
    let named: Named = addresses.into_iter().map(name).collect();
    // A converted recording may have no CPU times at all.
    let has_cpu_time = |thread: &Thread| thread.samples.by_stack.iter().any(|[cpu, _]| cpu.0 > 0);
    let has_waits = file.threads.iter().any(has_cpu_time)
        && file
            .threads
            .iter()
            .any(|it| it.samples.off_cpu.iter().any(|row| row.2 >= SHORTEST_WAIT));
    for (thread, tables) in file.threads.iter().zip(&all) {
        add_samples(thread, tables, &named, has_waits, &mut builder.profile)?;
    }
    Ok(())
}

fn add_samples(
    thread: &Thread,
    tables: &Tables,
    named: &Named,
    has_waits: bool,
    profile: &mut Recorded,
) -> Result<()> {
    // Windows counts cycles, of no fixed length.
    let cpu = tables.file.meta.sample_units.get("threadCPUDelta");
    let cpu = Unit::parse(cpu.map_or("", String::as_str));
    let kinds = [
        (
            if cpu.0 == Unit::Count {
                "cycles"
            } else {
                "cpu"
            },
            cpu,
        ),
        match &*thread.samples.weight_type {
            "tracing-ms" => ("time", Unit::parse("ms")),
            "bytes" => ("bytes", Unit::parse("bytes")),
            _ => ("samples", (Unit::Count, 1)),
        },
    ];
    let name = format!("{} ({})", thread.name, json::label(&thread.tid));
    let process = thread.process_name.as_deref().unwrap_or_default();
    let is_timed = cpu.0 == Unit::Nanoseconds && kinds[1].0 == "samples";
    let interval = tables.file.meta.interval.filter(|_| has_waits && is_timed);
    let pid = interval
        .map(|_| json::label(&thread.pid))
        .unwrap_or_default();
    let labels = profile.labels(&[("process", process), ("pid", &pid), ("thread", &name)]);
    let (mut known, mut metrics) = (FxHashMap::default(), [0; 2]);
    for (metric, (name, (unit, _))) in metrics.iter_mut().zip(kinds) {
        *metric = profile.metric(name, unit)?;
    }
    let (samples, mut places) = (&thread.samples, Vec::new());
    for (&row, sums) in samples.stacks.keys().iter().zip(&samples.by_stack) {
        let stack = tables.stack(row, named, &mut known, profile)?;
        for ((metric, (_, (_, scale))), (count, sum)) in metrics.into_iter().zip(kinds).zip(sums) {
            let cost = values::narrow((sum * scale as f64).round() as i128)?;
            let row = (profile.samples).add_samples(Sample { stack, labels }, *count, metric, cost);
            places.push((row, metric));
        }
    }
    let place = |stack, metric| [places[stack * metrics.len() + metric]];
    profile.samples.times.take_from(&samples.times, place);
    for &(row, end, weight) in samples.off_cpu.iter().take_while(|_| interval.is_some()) {
        let stack = tables.stack(samples.stacks[row], named, &mut known, profile)?;
        let (time, mut ledger) = (
            (weight * interval.unwrap_or(0.0) * 1e6) as i64,
            Ledger(profile),
        );
        let row = ledger.row(stack, labels, Cause::Events);
        ledger.wait(row, [end.saturating_sub(time), end], time.max(0), 1);
    }
    Ok(())
}
