//! gcc may split a function into a head and a part, such as `f` and `f.part.0`. The head enters
//! the part from the line of its signature, where no call is written. Left so, the signature would
//! show the cost of the whole part.

use rustc_hash::FxHashSet;

use crate::languages::identifiers;
use crate::model::{Frame, FrameId, Id, Placed, StackId};
use crate::source::{DefinitionRef, lines};

/// Finds the calls from one part of a function to another.
#[derive(Default)]
pub struct SplitFunctions {
    /// The frames that are on the signature of their own function.
    on_signature: FxHashSet<FrameId>,
}

impl SplitFunctions {
    /// Must be told of each new frame whose function has a definition.
    pub fn note_frame(&mut self, id: FrameId, definition: &DefinitionRef, placed: &Placed) {
        let frame = placed[id];
        let is_in_own_file = frame.file == placed[frame.function].file;
        if placed.about.native && is_in_own_file && is_signature(definition, frame.line) {
            self.on_signature.insert(id);
        }
    }

    /// `stack` as it calls `callee`: with no line in its last frame, if that only enters a part.
    pub fn caller_of(&self, stack: StackId, callee: FrameId, placed: &mut Placed) -> StackId {
        match placed.stacks.split(stack) {
            Some((parent, caller)) if self.enters_part(caller, callee, placed) => {
                let caller = placed.frames.intern(Frame {
                    line: 0,
                    ..placed[caller]
                });
                placed.stacks.push(parent, caller)
            }
            _ => stack,
        }
    }

    /// A function that is inlined into a part of itself is one frame. If the last of `callers` is
    /// such a part, this takes it off and returns that one frame.
    pub fn join_inlined_part(
        &mut self,
        id: FrameId,
        callers: &mut Vec<FrameId>,
        placed: &mut Placed,
    ) -> Option<FrameId> {
        let part = callers.pop_if(|&mut caller| self.enters_part(caller, id, placed))?;
        let next_id = FrameId::new(placed.frames.count());
        let function = placed[part].function;
        let joined = placed.frames.intern(Frame {
            function,
            ..placed[id]
        });
        if joined == next_id && self.on_signature.contains(&id) {
            self.on_signature.insert(joined);
        }
        Some(joined)
    }

    fn enters_part(&self, caller: FrameId, callee: FrameId, placed: &Placed) -> bool {
        let defined_at = |frame: FrameId| {
            let function = &placed[placed[frame].function];
            (function.file, function.line)
        };
        self.on_signature.contains(&caller) && defined_at(caller) == defined_at(callee)
    }
}

/// Whether a line is in a function's signature, and has no room for a call of that function.
fn is_signature(at: &DefinitionRef, line: u32) -> bool {
    let definition = at.get();
    let mentions = || {
        let mut code = lines(&at.file.content()[definition.bytes.clone()]);
        let code = code
            .nth((line - definition.lines.start()) as usize)
            .unwrap_or("");
        identifiers(code)
            .filter(|&(_, word)| word == definition.name)
            .count()
    };
    definition.kind.is_function()
        && (*definition.lines.start()..=definition.body_line).contains(&line)
        && line < *definition.lines.end()
        && mentions() <= usize::from(line == definition.line)
}
