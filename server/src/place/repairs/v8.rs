//! V8 gives a function the lines of the code that it inlined, with no frame for that code and no
//! word of its file. ruby-prof does the same with the blocks that a method ran.

use std::sync::Arc;

use crate::languages::Inlining;
use crate::model::{Frame, Placed};
use crate::source::{DefinitionRef, ParsedText};

fn inlines_without_file(text: &ParsedText) -> bool {
    (text.language).is_some_and(|language| language.inlining() == Inlining::WithoutFile)
}

/// Whether a line that was recorded for a definition is one of another file. It is taken to be of
/// this file only if it lies in the definition, or in one that the definition names.
pub fn is_of_another_file(definition: &DefinitionRef, line: u32) -> bool {
    line > 0
        && inlines_without_file(&definition.file)
        && !definition.contains(line)
        && !(definition.inlinable().iter()).any(|callee| callee.lines.contains(&line))
}

/// The definition that holds a frame's line, if that was inlined into the frame's function and so
/// needs a frame of its own. `text` is that of the frame's file.
pub fn inlined_definition(
    placed: &Placed,
    frame: Frame,
    text: &Arc<ParsedText>,
) -> Option<DefinitionRef> {
    let host = &placed[frame.function];
    if !inlines_without_file(text) || host.file != frame.file {
        return None;
    }
    let extent = host.extent.as_ref()?;
    let holder = text.holder(frame.line)?;
    let is_hosts_own = extent.contains(&frame.line)
        && holder.contains(*extent.start())
        && holder.contains(*extent.end());
    (!is_hosts_own).then_some(holder)
}
