//! Finds the call stacks that break off, as they do in code with no frame pointers.

use crate::languages::is_stack_root;
use crate::model::waits::{UNSEEN_WAIT, UNSEEN_WORK};
use crate::model::{FrameId, Id, Placed, Run, StackId, is_system_module};

/// By placed stack: it does not reach the start of its thread. Empty unless machine stacks were
/// unwound, since other profilers may begin a stack anywhere.
pub fn find(run: &Run, placed: &Placed) -> Vec<bool> {
    let is_unwound = run.about().native && run.frames().iter().any(|frame| frame.address != 0);
    if !is_unwound || !placed.has_source() {
        return Vec::new();
    }
    let is_root: Vec<_> = placed
        .functions
        .iter()
        .map(|function| &*placed.names[function.name])
        .map(|name| is_stack_root(name) || [UNSEEN_WAIT, UNSEEN_WORK].contains(&name))
        .collect();
    let module = |frame: FrameId| &*placed.names[placed[frame].module];
    let mut broken = vec![true; placed.stacks.count()];
    // In a stripped C library, the functions that start a thread have no name.
    let mut is_bare_library = vec![false; placed.stacks.count()];
    for (stack, parent, frame) in placed.stacks.iter() {
        let (function, is_outermost) = (placed[frame].function, parent == StackId::EMPTY);
        let may_start = is_outermost || is_bare_library[parent.index()];
        let is_system =
            may_start && module(frame).starts_with('/') && is_system_module(module(frame));
        is_bare_library[stack.index()] = is_system && placed.is_unknown(function);
        let is_whole = !broken[parent.index()]
            || is_root[function.index()]
            || is_bare_library[parent.index()] && !is_system
            // The kernel has threads of its own.
            || is_outermost && module(frame).starts_with("[kernel");
        broken[stack.index()] = !is_whole;
    }
    broken
}
