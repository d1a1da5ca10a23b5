//! Notes what each profiled text says of the lines that were recorded in it.

use crate::model::paths::is_absolute;
use crate::model::{Code, Id, MappedBy, Placed};
use crate::source::Texts;

/// Notes which of each file's recorded lines are the compiler's, and which hold no code.
pub fn describe_lines(texts: &mut Texts, placed: &mut Placed) {
    let mut lines = vec![Vec::new(); placed.files.len()];
    for frame in placed.frames.keys() {
        if frame.line > 0 && placed.source(frame.file).is_some() {
            lines[frame.file.index()].push(frame.line);
        }
    }
    for (file, mut lines) in placed.files.iter_mut().zip(lines) {
        if let Some(source) = file.source.as_mut().filter(|_| !lines.is_empty()) {
            let text = texts.get(&source.path);
            lines.retain(|&line| !text.has_code(line));
            lines.sort_unstable();
            source.strays = lines;
            source.generated = text.generated().collect();
        }
    }
}

/// A downloaded profile may be first seen on one branch, and belong to another that is checked out
/// later. Nothing tells which of the two texts ran, so the lines are in doubt from where they differ.
pub fn doubt_other_checkout(texts: &mut Texts, placed: &mut Placed) {
    let mut doubted = Vec::new();
    for file in &mut placed.files {
        let Some(source) = &mut file.source else {
            continue;
        };
        // A profile that names this very folder was recorded here, from the text that was here.
        let is_local = (source.recorded_as.iter())
            .any(|(path, by)| *by == MappedBy::SamePath && is_absolute(path));
        if !is_local && let Some(line) = texts.first_line_changed_by_checkout(&source.path) {
            source.maybe_shifted.push(line..=u32::MAX);
            doubted.push(&file.name);
        }
    }
    if let Some(&name) = doubted.first() {
        let advice = Code::NewerSource.advice(format!(
            "{name} has been checked out at another commit since the profile was first read, \
             and either text may be the one that ran"
        ));
        let advice = advice.remedy("set `revision` to the profiled commit");
        placed.about.diagnostics.push(advice.at(name, None));
    }
}
