//! `perf.data`. One pass finds which code was where, a second unwinds and sums the samples, and
//! then the distinct addresses get their names. Lines come from DWARF later.

// The file.
mod chunks;
mod event;
mod file;
mod header;
mod records;

// The first pass.
mod modules;
mod survey;
mod timeline;

// The second pass.
mod frame_rules;
mod machine;
mod samples;
mod second_pass;
mod tally;
mod unwind;
mod unwind_tables;

// Names.
mod elf;
mod kernel;
mod naming;
mod symbol;

mod fallback;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use self::event::Event;
use self::fallback::NeedsPerf;
use self::file::DataFile;
use self::header::Header;
use self::kernel::KernelSymbols;
use self::machine::Architecture;
use self::modules::{Kind, Modules};
use self::naming::Naming;
use self::samples::SampleReader;
use self::survey::Survey;
use self::tally::Tally;
use self::timeline::Timeline;
use self::unwind_tables::UnwindTables;
use super::events::Events;
use crate::formats::binaries::Build;
use crate::formats::builder::Builder;
use crate::formats::format::Fit;
use crate::formats::input::Input;
use crate::formats::stages;
use crate::model::About;
use crate::model::paths::base_name;

/// Linux cuts a process's name to this many bytes.
const MAX_PROCESS_NAME: usize = 15;
/// A warning names so many binaries.
const MAX_NAMED: usize = 3;
/// What the file with the header is called in a recording that is a folder.
pub const MAIN_FILE: &str = "data";

pub fn sniff(head: &[u8]) -> Fit {
    head.starts_with(b"PERFILE2").into()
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
    let outcome = stages::guarded(|| read_file(&path, input, builder)).flatten();
    match outcome.map_err(anyhow::Error::downcast::<NeedsPerf>) {
        Ok(()) => Ok(()),
        Err(Ok(reason)) => fallback::read(&path, reason, input, builder),
        Err(Err(error)) => Err(error),
    }
}

fn read_file(path: &Path, input: &Input, builder: &mut Builder) -> Result<()> {
    let mut files = vec![DataFile::new(File::open(path)?)?];
    let header = Header::read(&files[0])?;
    if header.is_in_folder {
        for other in files_beside(path) {
            files.push(DataFile::new(File::open(other)?)?);
        }
    }
    let mut survey = Survey::of(header, &files)?;
    let (header, find) = (&survey.header, builder.options.find_binary.clone());
    let architecture = Architecture::of(header);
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
    let timeline = Timeline::new(std::mem::take(&mut survey.changes), has_times);
    let modules = Modules::new(&survey.modules, header, find.as_ref());
    let tables = architecture.map(|architecture| UnwindTables::new(&modules, architecture));
    let (kernel, mut events) = (OnceLock::new(), builder.take_kept::<Events>());
    let list_kernel = || {
        (survey.has_kernel_samples && modules.may_open_files()).then_some(())?;
        let anchor = survey.modules.kernel_anchor.as_ref()?;
        KernelSymbols::read(modules.kernel_build(), anchor, header)
    };
    let naming = Naming {
        modules: &modules,
        kernel: &kernel,
        folder: input.path.as_deref().and_then(Path::parent),
    };
    let profile = &mut builder.profile;
    let (tally, frames) = std::thread::scope(|scope| {
        // The kernel takes long to list its symbols.
        scope.spawn(|| _ = kernel.set(stages::guarded(list_kernel).unwrap_or(None)));
        let reader = SampleReader::new(header, &timeline, tables.as_ref());
        let tally = second_pass::tally(&survey.parts, header, reader, input)?;
        drop(tables);
        let frames = naming.frames(tally.places.keys(), profile);
        anyhow::Ok((tally, frames))
    })?;
    tally.add_to(profile, &frames, header, &survey.thread_names, &mut events)?;
    let about = &mut profile.about;
    about.native = true;
    about.command = (about.command.take()).or(command(&header.command_line, about));
    builder.keep(events);
    report_losses(&survey, &tally, builder);
    report_missing_binaries(&modules, &tally, is_unwound, builder);
    Ok(())
}

/// `data.0`, `data.1` and so on.
fn files_beside(main: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = move |number: u32| main.with_file_name(format!("{MAIN_FILE}.{number}"));
    (0..).map(numbered).take_while(|path| path.is_file())
}

fn report_losses(survey: &Survey, tally: &Tally, builder: &mut Builder) {
    let lost_end = Some("the names of its events and builds are missing");
    if let Some(sign) = survey.damage.or(lost_end.filter(|_| survey.header.is_cut)) {
        builder.cut_short(sign);
    }
    if tally.damaged > 0 {
        builder.warn(format!("left out {} damaged samples", tally.damaged));
    }
    if let lost @ 1.. = survey.lost[0].max(survey.lost[1]) {
        let share = 100.0 * lost as f64 / (lost as f64 + tally.samples as f64);
        builder.warn(format!(
            "perf lost {lost} samples ({share:.1}%), so costs are too low; \
             record with a lower `--freq` or a larger `--mmap-pages`"
        ));
    }
}

/// A binary that has a build id and is wanted for its lines is reported when those are looked up.
fn report_missing_binaries(
    modules: &Modules,
    tally: &Tally,
    is_unwound: bool,
    builder: &mut Builder,
) {
    let mut sampled: Vec<_> = tally.places.keys().iter().map(|at| at.module).collect();
    sampled.sort_unstable();
    sampled.dedup();
    let mut names: Vec<_> = (sampled.into_iter())
        .filter(|&id| modules.may_open_files() && modules.binary(id).is_none())
        .map(|id| modules.get(id))
        .filter(|module| module.kind == Kind::File)
        .filter(|module| is_unwound || !matches!(module.build, Build::Id(_)))
        .map(|module| base_name(&module.path))
        .collect();
    names.dedup();
    let more = match names.len().saturating_sub(MAX_NAMED) {
        _ if names.is_empty() => return,
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    names.truncate(MAX_NAMED);
    let callers = if is_unwound { " or callers" } else { "" };
    builder.warn(format!(
        "code in {}{more} has no names{callers}, as the build that ran was replaced or not found; \
         record again, or name that build in `binaries`",
        names.join(", ")
    ));
}

/// The end of perf's own command line: what follows `--`, or else starts with a sampled program.
fn command(words: &[String], about: &About) -> Option<String> {
    let labels = about.labels.keys().iter().flatten();
    let programs = labels
        .filter(|(key, _)| key == "process")
        .map(|(_, name)| name);
    let is_sampled = |word: &String| {
        let name = base_name(word);
        programs
            .clone()
            .any(|program| name.get(..MAX_PROCESS_NAME).unwrap_or(name) == program)
    };
    let words = words.get(2..)?;
    let start = match words.iter().position(|word| word == "--") {
        Some(dashes) => dashes + 1,
        None => words.iter().position(is_sampled)?,
    };
    Some(words[start..].join(" ")).filter(|command| !command.is_empty())
}
