//! An optimiser may give inlined library code a line of the function that it was inlined into.

use crate::model::{Frame, FrameId, FunctionKind, Placed};

/// Returns such a line to the caller whose definition holds it. `callers` are the frames that
/// `frame` is inlined into, outermost first.
pub fn return_line_to_caller(placed: &Placed, frame: Frame, callers: &[FrameId]) -> Option<Frame> {
    let inlined = &placed[frame.function];
    if inlined.extent.is_some() || inlined.kind == FunctionKind::Generated {
        return None;
    }
    let mut callers = callers.iter().rev().map(|&caller| placed[caller].function);
    let function = callers.find(|&caller| {
        let extent = placed[caller].extent.as_ref();
        placed[caller].file == frame.file && extent.is_some_and(|lines| lines.contains(&frame.line))
    })?;
    Some(Frame { function, ..frame })
}
