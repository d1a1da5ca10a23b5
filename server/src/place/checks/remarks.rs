//! Tells the user what kept lines from being known.

use std::collections::BTreeSet;

use crate::model::{Code, DebugInfo, Name, Placed, RecordedLine, Run, Severity, Unplaced};
use crate::place::findings::Findings;
use crate::source::{Files, size_problem};
use crate::symbols::{Cause, lineless_scripts};

/// How to get the lines of code that was transpiled as it was loaded.
const BUILD_FIRST: &str = "for lines, build with source maps (`tsc --sourceMap`, or \
    `esbuild --bundle --sourcemap`) and profile the output";
/// The same, for a script that has been built again.
const RECORD_AGAIN: &str = "record again, or restore the old build";

/// Adds what became of each binary, and the remedy for a profile that has no lines.
pub fn add(found: Findings, lines: &[RecordedLine], placed: &mut Placed) {
    let run = found.run;
    for (module, outcome) in &run.modules {
        if !matches!(outcome, DebugInfo::Read(_)) && !may_have_source(*module, found, lines) {
            continue;
        }
        let path = &*run.names[*module];
        if *outcome == DebugInfo::NotFound && !is_file_name(path) {
            continue;
        }
        placed.modules.push((path.to_owned(), outcome.clone()));
        placed.about.diagnostics.extend(outcome.problem(path));
    }
    placed.scripts = run.scripts.clone();
    add_lineless_scripts(found, placed);
    let remedy = run.about().remedies.lines.as_ref();
    placed.lacks_lines = remedy.is_some() && lacks_lines(run, placed);
    if let Some(remedy) = remedy.filter(|_| placed.lacks_lines) {
        let warning = Code::NoLines.warning("the profile has no line information for your code");
        placed.about.diagnostics.push(warning.remedy(remedy));
    }
}

/// Names the user's scripts whose recorded lines were of no use, once for each cause.
fn add_lineless_scripts(found: Findings, placed: &mut Placed) {
    let scripts = lineless_scripts(found.run);
    for cause in [Cause::Transpiled, Cause::Rebuilt] {
        let files = scripts.iter().filter(|script| script.1 == cause);
        let files = files.filter_map(|&(name, _)| placed.file_at(found.file(name)?));
        let own = files.filter(|&file| placed.is_own_file(file));
        let names: BTreeSet<_> = own.map(|file| &placed[file].name).collect();
        let subject = match (names.first(), names.len()) {
            (None, _) => continue,
            (Some(first), 1) => format!("{first} was"),
            (Some(first), count) => format!("{first} and {} more were", count - 1),
        };
        let (what, remedy, severity) = match cause {
            Cause::Transpiled => (
                "transpiled on loading, so functions are placed by name, and have no lines",
                BUILD_FIRST,
                Severity::Advice,
            ),
            Cause::Rebuilt => (
                "rebuilt since the recording, so the lines that ran are not known",
                RECORD_AGAIN,
                Severity::Warning,
            ),
        };
        let remark = Code::NoLines.with(severity, format!("{subject} {what}"));
        placed.about.diagnostics.push(remark.remedy(remedy));
        // `explain` gives it for a function that has no lines.
        placed.about.remedies.lines = Some(remedy.to_owned());
    }
}

/// Whether a module may have code from the workspace: not if all its files are other people's.
fn may_have_source(module: Name, found: Findings, lines: &[RecordedLine]) -> bool {
    let mut lines = lines
        .iter()
        .filter(|line| found.run.function(line.function).module == module);
    lines.any(|line| match line.file {
        Name::UNKNOWN => !found.run.about().knows_all_files,
        file => found.file(file).is_some(),
    })
}

/// Whether a module is a file. Profilers call generated code `//anon` or `/tmp/perf-1.map`.
fn is_file_name(module: &str) -> bool {
    module.starts_with('/') && !module.starts_with("//") && !module.ends_with(".map")
}

/// Valgrind gives lines for the C library even where the program itself has none.
fn lacks_lines(run: &Run, placed: &Placed) -> bool {
    let mut frames = placed.frames.keys().iter().filter(|frame| frame.line > 0);
    let has_none = frames.clone().next().is_none() && !run.has_entry_lines();
    let has_bare_main = || {
        let mut bare = run
            .functions
            .iter()
            .filter(|function| function.file == Name::UNKNOWN);
        bare.any(|function| &*run.names[function.name] == "main")
    };
    let mut is_own_code_bare = || {
        run.about().native
            && has_bare_main()
            && frames.all(|frame| placed[frame.file].unplaced == Some(Unplaced::Library))
    };
    !run.sites().is_empty() && (has_none || is_own_code_bare())
}

/// Says what a limit has left out.
pub fn add_limits(files: &Files, placed: &mut Placed) {
    let unread = placed.files.iter().filter_map(|file| {
        let source = (file.source.as_ref()).filter(|source| source.profiled_text().is_empty())?;
        Some(format!("{} {}", file.name, size_problem(&source.path)?))
    });
    let limits = unread.chain(files.problems());
    placed
        .about
        .diagnostics
        .extend(limits.map(|limit| Code::Limit.warning(limit)));
}
