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
        placed.modules.push((path.to_owned(), outcome.clone()));
        match outcome {
            DebugInfo::Rebuilt => placed.about.warnings.push(format!(
                "{path} was rebuilt since the recording, so it is not used for lines; \
                 record again, or name the old build in `binaries`"
            )),
            DebugInfo::Stripped => placed.notes.push(format!(
                "{path} has no debug information; \
                 if it is yours, build with `-g` (Cargo: `debug = true`)"
            )),
            DebugInfo::NotFound if is_file_name(path) => placed.notes.push(format!(
                "{path} was not found, so its addresses give no lines or inlined calls; \
                 name it in `binaries`"
            )),
            _ => {}
        }
    }
    if let Some(remedy) = run
        .about()
        .remedies
        .lines
        .as_ref()
        .filter(|_| lacks_lines(run, placed))
    {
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
        Name::UNKNOWN => !found.run.about().virtual_addresses,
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
