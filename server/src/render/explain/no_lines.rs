//! Why a profile knows none of a file's lines.

use std::path::Path;

use super::explanation::Explanation;
use crate::languages::language_of;
use crate::model::{Code, Frame, Placed};

/// How to get lines, in the terms of the profiler if its format has any.
pub fn remedy(placed: &Placed) -> &str {
    placed
        .about
        .remedies
        .lines
        .as_deref()
        .unwrap_or(if placed.about.native {
            "build with debug information, keep the binary, and record with line numbers"
        } else {
            "record with file names and line numbers, if the profiler has a setting for them"
        })
}

/// Concludes that the binary is the cause, and says so, if no line of a compiled file is known and
/// a binary that may hold it was of no use.
pub fn blame_binary(placed: &Placed, path: &Path, told: &mut Explanation) -> bool {
    let (file, frames) = (placed.file_at(path), placed.frames.keys());
    let is_here = |frame: &Frame| Some(frame.file) == file;
    if language_of(path).is_some_and(|language| !language.is_compiled())
        || frames.iter().any(|frame| is_here(frame) && frame.line > 0)
    {
        return false;
    }
    // The module that has the file's functions, or else the most frames.
    let weight = |module: &str| {
        let its = frames
            .iter()
            .filter(|frame| &*placed.names[frame.module] == module);
        (its.clone().any(is_here), its.count())
    };
    let modules = placed.modules.iter();
    let faulty =
        modules.filter_map(|(module, outcome)| Some((weight(module), outcome.problem(module)?)));
    let problem = match faulty.max_by_key(|&(weight, _)| weight) {
        Some((_, problem)) => problem,
        None if placed.lacks_lines => Code::NoLines
            .warning("the profile has no line information for your code")
            .remedy(remedy(placed)),
        None => return false,
    };
    told.no_hint(&format!(
        "no line of this file is known, and {}",
        problem.message
    ));
    problem
        .remedy
        .into_iter()
        .for_each(|remedy| told.remedy(remedy));
    true
}
