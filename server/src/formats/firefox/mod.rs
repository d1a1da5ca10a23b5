//! The Firefox profiler's processed JSON. samply writes it with bare addresses, and the viewer saves
//! it with names and lines.

mod libraries;
mod slabs;
mod stacks;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use self::stacks::{Named, Tables};
use self::tables::{Profile, Thread};
use super::builder::Builder;
use super::format::{FileNames, Format, Sniff};
use super::input::Input;
use super::waits::Ledger;
use super::{json, values};
use crate::model::waits::Cause;
use crate::model::{Recorded, Sample, Unit};

pub static FORMAT: Format = Format {
    name: "samply or Firefox",
    sniff: Sniff::Text(|head| json::has_keys(head, &["preprocessedProfileVersion"])),
    read,
    to_get_calls: TO_GET_CALLS,
    ..Format::DEFAULT
};

/// The same tables in another container.
pub static SLABS: Format = Format {
    name: "samply's JSLB",
    sniff: Sniff::Bytes(|head| head.starts_with(slabs::MAGIC).into()),
    read: |input, builder| {
        let json = slabs::to_json(&mut input.stream)?;
        input.stream = Box::new(std::io::Cursor::new(json));
        read(input, builder)
    },
    file_names: FileNames {
        extensions: &["jslb"],
        ..FileNames::NONE
    },
    to_get_calls: TO_GET_CALLS,
    ..Format::DEFAULT
};

const TO_GET_CALLS: &str = "build with frame pointers, or record with `profhint record`";
/// The last version whose changes we know.
const NEWEST_VERSION: u32 = 75;

/// A thread's first sample has no CPU time either. A file has waits if any lasts this many samples.
const SHORTEST_WAIT: f64 = 3.0;

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let file: Profile = json::parse(input, builder)?;
    let all: Option<Vec<_>> = file
        .threads
        .iter()
        .map(|own| Tables::of(own, &file))
        .collect();
    let version = file.meta.preprocessed_profile_version;
    let all = all.with_context(|| {
        format!("its tables, of version {version}, are not known; record with `profhint record`")
    })?;
    if version > NEWEST_VERSION {
        builder.warn(format!(
            "its version is {version}, and is read as {NEWEST_VERSION}; hold its figures against the viewer's"
        ));
    }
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
    for table in [&thread.js_allocations, &thread.native_allocations]
        .into_iter()
        .flatten()
    {
        for (&row, &bytes) in table.stacks.keys().iter().zip(&table.gains) {
            let metric = profile.metric("allocated", Unit::Bytes)?;
            let stack = tables.stack(row, named, &mut known, profile)?;
            (profile.samples).add_one(Sample { stack, labels }, 0, metric, bytes as i64);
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
