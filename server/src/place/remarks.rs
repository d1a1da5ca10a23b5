//! Tells the user what kept lines from being known.

use super::findings::Findings;
use crate::model::{DebugInfo, Name, Placed, RecordedLine, Run, Unplaced};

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
        let remarks = match outcome {
            DebugInfo::Rebuilt => &mut placed.about.warnings,
            _ => &mut placed.notes,
        };
        remarks.extend(
            outcome
                .problem(path)
                .map(|(what, remedy)| format!("{what}; {remedy}")),
        );
    }
    placed.scripts = run.scripts.clone();
    let remedy = run.about().remedies.lines.as_ref();
    placed.lacks_lines = remedy.is_some() && lacks_lines(run, placed);
    if let Some(remedy) = remedy.filter(|_| placed.lacks_lines) {
        let warning = format!("the profile has no line information for your code; {remedy}");
        placed.about.warnings.push(warning);
    }
}

/// Not if all its files turned out to be other people's.
fn may_have_source(module: Name, found: Findings, lines: &[RecordedLine]) -> bool {
    let mut lines = lines
        .iter()
        .filter(|line| found.run.function(line.function).module == module);
    lines.any(|line| match line.file {
        Name::UNKNOWN => !found.run.about().knows_all_files,
        file => found.file(file).is_some(),
    })
}

/// As against generated code, which profilers call `//anon` or `/tmp/perf-1.map`.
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
