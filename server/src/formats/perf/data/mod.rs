//! `perf.data`. One pass finds which code was where, a second unwinds and sums the samples, and
//! then the distinct addresses get their names. Lines come from DWARF later.

// The file.
mod checksum;
mod chunks;
mod event;
mod file;
mod header;
mod records;

// The first pass.
mod dates;
mod modules;
mod notes;
mod place;
mod survey;
mod switches;
mod timeline;

// The second pass.
mod machine;
mod samples;
mod second_pass;
mod tally;
mod unwind;
mod unwind_tables;

// Names.
mod jit_map;
mod kernel;
mod naming;

// Both at once, on a pipe.
#[cfg(target_os = "linux")]
pub mod blocked;
#[cfg(target_os = "linux")]
mod frame_pointer;
mod proc_maps;
pub mod stream;

mod fallback;
mod needs_perf;
mod warnings;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::Xxh3;

use self::dates::Dates;
use self::event::Event;
use self::file::DataFile;
use self::header::Header;
use self::kernel::KernelSymbols;
use self::modules::Modules;
use self::naming::Naming;
use self::needs_perf::NeedsPerf;
use self::samples::SampleReader;
use self::survey::Survey;
use self::timeline::Timeline;
use self::unwind_tables::UnwindTables;
use super::events::Events;
use crate::formats::builder::Builder;
use crate::formats::format::Fit;
use crate::formats::input::Input;
use crate::formats::stages;

const TO_GET_DEEPER_CALLS: &str = "perf copies only the top of each stack; \
    build with frame pointers, or give perf `--call-graph dwarf,65528`";
const TO_LOSE_FEWER: &str =
    "record on a less busy machine, or give perf a lower `--freq` or a larger `--mmap-pages`";
/// What the file with the header is called in a recording that is a folder.
pub const MAIN_FILE: &str = "data";

pub fn sniff(head: &[u8]) -> Fit {
    head.starts_with(header::MAGIC).into()
}

pub fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    // It is read twice, and not from start to end.
    let mut copy;
    let path = match input.path.clone() {
        Some(path) => path,
        None => {
            copy = tempfile::NamedTempFile::new()?;
            std::io::copy(&mut input.stream, &mut copy)?;
            copy.path().to_owned()
        }
    };
    let mut checksum = Xxh3::new();
    let outcome = stages::guarded(|| read_file(&path, input, builder, &mut checksum)).flatten();
    match outcome.map_err(anyhow::Error::downcast::<NeedsPerf>) {
        Ok(()) => {}
        Err(Ok(reason)) => {
            fallback::read(&path, reason, input, builder)?;
            checksum::add_remainder(&DataFile::new(File::open(&path)?)?, &[], &mut checksum)?;
        }
        Err(Err(error)) => return Err(error),
    }
    if input.path.is_some() {
        builder.unstreamed.push(checksum.digest());
    }
    Ok(())
}

fn read_file(path: &Path, input: &Input, builder: &mut Builder, checksum: &mut Xxh3) -> Result<()> {
    let mut files = vec![DataFile::new(File::open(path)?)?];
    let header = Header::read(&files[0])?;
    if header.is_in_folder {
        for other in files_beside(path) {
            files.push(DataFile::new(File::open(other)?)?);
        }
    }
    let mut survey = Survey::of(header, &files)?;
    survey.notes.switches.sort();
    let header = &survey.header;
    let binaries = builder.options.binaries.clone();
    let architecture = machine::architecture(header);
    let is_unwound = header.events.iter().any(Event::copies_stacks);
    ensure!(
        !is_unwound || architecture.is_some(),
        NeedsPerf("stacks to unwind for a CPU that is neither x86-64 nor AArch64")
    );
    ensure!(
        !header.events.iter().any(Event::has_branch_stacks),
        NeedsPerf("call stacks from the CPU's branch record")
    );
    let has_times = header.events.iter().all(Event::has_times);
    let timeline = Timeline::new(std::mem::take(&mut survey.notes.changes), has_times);
    let folder = input.path.as_deref().and_then(Path::parent);
    let file = input.path.as_ref().and_then(|path| path.metadata().ok());
    let dates =
        (file.zip(survey.notes.moments.clone())).and_then(|(file, all)| Dates::new(&file, all));
    let modules = Modules::new(
        &survey.notes.modules,
        header,
        binaries.as_deref(),
        folder,
        dates.as_ref(),
    );
    let tables = architecture.map(|architecture| UnwindTables::new(&modules, architecture));
    let (kernel, mut events) = (OnceLock::new(), builder.take_kept::<Events>());
    let list_kernel = || {
        (survey.has_kernel_samples && modules.may_open_files()).then_some(())?;
        let anchor = survey.notes.modules.kernel_anchor.as_ref()?;
        KernelSymbols::read(modules.kernel_build(), anchor, header)
    };
    let naming = Naming {
        modules: &modules,
        kernel: &kernel,
    };
    let profile = &mut builder.profile;
    let (tally, frames) = std::thread::scope(|scope| {
        // The kernel takes long to list its symbols.
        scope.spawn(|| _ = kernel.set(stages::guarded(list_kernel).unwrap_or(None)));
        let reader = SampleReader::new(header, tables.as_ref());
        let tally = second_pass::tally(&survey, &timeline, reader, input, checksum)?;
        drop(tables);
        let frames = naming.frames(tally.places.keys(), profile);
        anyhow::Ok((tally, frames))
    })?;
    for file in &files {
        checksum::add_remainder(file, &survey.parts, checksum)?;
    }
    tally.add_to(
        profile,
        &frames,
        header,
        &survey.notes.thread_names,
        &mut events,
    )?;
    let about = &mut profile.about;
    about.native = true;
    if is_unwound {
        about.remedies.calls = TO_GET_DEEPER_CALLS.to_owned();
    }
    about.command = (about.command.take()).or(header.command(about));
    builder.keep(events);
    let lost_end = Some("the names of its events and builds are missing");
    if let Some(sign) = survey.damage.or(lost_end.filter(|_| header.is_cut)) {
        builder.cut_short(sign);
    }
    warnings::report_losses(survey.notes.lost_samples(), TO_LOSE_FEWER, &tally, builder);
    if modules.may_open_files() {
        warnings::report_binaries(&modules, &tally, is_unwound, builder);
        warnings::report_nameless(&modules, &tally, kernel.wait().is_some(), builder);
    }
    Ok(())
}

/// `data.0`, `data.1` and so on.
fn files_beside(main: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = move |number: u32| main.with_file_name(format!("{MAIN_FILE}.{number}"));
    (0..).map(numbered).take_while(|path| path.is_file())
}
