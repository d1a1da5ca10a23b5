//! VTune's own result folder, which has stacks, lines, threads and times in one SQLite database.
//!
//! Intel does not document the schema. So a table or a column that is not as we know it is a
//! refusal, and never a guess.

mod call_sites;
mod costs;
mod database;
mod folder;
mod run;

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use memchr::memmem;

use self::call_sites::CallSites;
use self::database::{Database, Unrecognised};
pub use self::folder::{main_file, result_folder};
use self::run::Run;
use super::builder::Builder;
use super::format::{FileNames, Fit, Format, Sniff, TO_GET_LINES};
use super::input::Input;

pub static FORMAT: Format = Format {
    name: "VTune result",
    sniff: Sniff::Bytes(sniff),
    read,
    finish: costs::settle_waits,
    file_names: FileNames {
        starts: &[folder::DATABASE, folder::CONFIGURATION],
        marks: &[folder::DATABASE],
        ..FileNames::NONE
    },
    command: |path, _| folder::command(path),
    to_get_lines: Some(TO_GET_LINES),
    ..Format::DEFAULT
};

fn sniff(head: &[u8]) -> Fit {
    let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    if !head.starts_with(database::MAGIC) {
        return (head.starts_with(b"<?xml") && has("dasID_cctrl2::IWorkload")).into();
    }
    // SQLite may keep its list of tables anywhere in the file.
    match has("_schema_key_fields_metadata") || has("dd_callsite") {
        true => Fit::Sure,
        false => Fit::Weak,
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let result = folder::for_a_shell(&builder.file, input.path.as_deref());
    if !input.head.starts_with(database::MAGIC) {
        bail!(not_finalised(&result));
    }
    let read = Database::read(input).and_then(|it| read_database(&it, &result, builder));
    let about = &mut builder.profile.about;
    about.command = (about.command.take()).or_else(|| folder::command(input.path.as_ref()?));
    read.map_err(|error| match error.is::<Unrecognised>() {
        true => anyhow!("{error}; {}", to_export(&result)),
        false => error,
    })
}

fn read_database(database: &Database, result: &str, builder: &mut Builder) -> Result<()> {
    if !database.has("dd_callsite") {
        bail!("this is an SQLite database, but not that of a VTune result");
    }
    if !database.has(costs::SAMPLES) {
        bail!(
            "this result has no user-mode samples, which are all that profhint reads without VTune. \
             It may be of hardware sampling, or of memory; {}, or record with \
             `vtune -collect hotspots -knob sampling-mode=sw -- PROGRAM`",
            to_export(result)
        );
    }
    let run = Run::read(database, &mut builder.profile)?;
    let mut call_sites = CallSites::read(database, &mut builder.profile)?;
    let Some(identity) = costs::read(database, &run, &mut call_sites, &mut builder.profile)? else {
        bail!("this result has no samples outside its pauses; record for longer, or resume sooner");
    };
    if !call_sites.has_functions() {
        bail!(not_finalised(result));
    }
    builder.identities.push(identity);
    builder.dates.extend(run.date);
    Ok(())
}

/// For a file of no known format, if it stands for a result that has no database to read.
pub fn refuse_if_of_result(name: &str, file: Option<&Path>) -> Result<()> {
    match file
        .filter(|it| !it.ends_with(folder::DATABASE))
        .and_then(result_folder)
    {
        Some(_) => bail!(not_finalised(&folder::for_a_shell(name, file))),
        None => Ok(()),
    }
}

fn not_finalised(result: &str) -> String {
    format!(
        "VTune has not finalised this result; if it has ended, run `vtune -finalize -r {result}`"
    )
}

fn to_export(result: &str) -> String {
    format!(
        "export it with `vtune -report hotspots -r {result} -group-by source-line -format csv \
         -csv-delimiter comma -report-output lines.csv`"
    )
}
