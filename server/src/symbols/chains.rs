//! Gives addresses their lines and inline chains.

use rustc_hash::FxHashSet;

use super::additions::Additions;
use super::locate::{Need, locate};
use super::modules::may_be_in_workspace;
use crate::binaries::{Binaries, Level, Lines};
use crate::model::recorded::{Frame, Function};
use crate::model::{DebugInfo, Name};
use crate::source::{Files, PlacingOptions};

/// Adds the inline chains of a module's frames, from the first binary that is the recorded one.
pub fn add_chains(
    additions: &mut Additions,
    module: Name,
    binaries: &Binaries,
    files: &Files,
    options: &PlacingOptions,
) -> DebugInfo {
    let located = match locate(&additions.run, module, Need::Lines, binaries) {
        Ok(located) => located,
        Err(why) => return why,
    };
    let lines = &located.lines;
    let path = located.binary.path().to_owned();
    // What was read before an overwrite is right, but it is not all.
    let unless_overwritten = |outcome| match located.binary.has_changed() {
        true => DebugInfo::Rebuilt,
        false => outcome,
    };
    if !has_source(&located.frames, lines, files, options) {
        return unless_overwritten(DebugInfo::Unrelated(path));
    }
    let mut expanded = FxHashSet::default();
    for (frame, address) in &located.frames {
        if let Some(chain) = chain(additions, frame, *address, lines) {
            additions.run.chains.insert(*frame, chain);
            expanded.insert(frame.address);
        }
    }
    // The chains hold what the producer had expanded itself.
    let replaced = located
        .inlined
        .iter()
        .filter(|frame| expanded.contains(&frame.address));
    (additions.run.chains).extend(replaced.map(|&frame| (frame, Vec::new())));
    unless_overwritten(DebugInfo::Read(path))
}

/// Whether any line at these addresses may be in the workspace.
fn has_source(
    located: &[(Frame, u64)],
    lines: &Lines,
    files: &Files,
    options: &PlacingOptions,
) -> bool {
    let mut seen = FxHashSet::default();
    let levels = located.iter().flat_map(|&(_, address)| lines.at(address));
    (levels.map(|level| level.file))
        .filter(|path| !path.is_empty() && seen.insert(path.clone()))
        .any(|path| may_be_in_workspace(&path, false, files, options))
}

/// The frames at an address, outermost first.
fn chain(
    additions: &mut Additions,
    recorded: &Frame,
    address: u64,
    lines: &Lines,
) -> Option<Vec<Frame>> {
    let found = lines.at(address);
    let host = additions.recorded.functions[recorded.function];
    let convert = |(depth, level): (usize, &Level)| {
        let (file, line) = (additions.run.names.name(&level.file), level.line);
        let function = if depth == 0 && host.name != Name::UNKNOWN {
            recorded.function
        } else {
            let name = additions.run.names.name(&level.function);
            additions.function(Function {
                name,
                file,
                module: host.module,
                ..Function::default()
            })
        };
        Frame {
            function,
            file,
            line,
            ..Frame::default()
        }
    };
    Some(found.iter().rev().enumerate().map(convert).collect())
        .filter(|chain: &Vec<_>| !chain.is_empty())
}
