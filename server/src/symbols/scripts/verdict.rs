//! Whether the positions that were recorded for a script are positions in a text.

use super::text::{Position, ScriptText};
use super::transpilers::Transpilers;
use crate::model::Names;
use crate::model::recorded::Function;

/// Where the parameters are of the `(function (` that some loaders put in front of a script.
const MODULE_WRAPPER: Position = (0, 10);

/// Where V8 says that a function starts.
pub fn position(function: &Function) -> Option<Position> {
    Some((
        function.line.checked_sub(1)?,
        u32::try_from(function.start).ok()?,
    ))
}

/// How many of a script's functions start where they were recorded, and how many do not.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    right: usize,
    wrong: usize,
}

impl Fit {
    pub fn new(functions: &[Function], names: &Names, text: &ScriptText) -> Self {
        let mut fit = Self::default();
        // Column 0 is top-level code or unknown, and `<static_initializer>` has no parameters.
        let can_tell = |function: &&Function| {
            function.start > 0
                && !names[function.name].starts_with('<')
                && position(function) != Some(MODULE_WRAPPER)
        };
        for function in functions.iter().filter(can_tell) {
            if position(function).is_some_and(|at| text.starts_function(at, &names[function.name]))
            {
                fit.right += 1;
            } else {
                let (name, file) = (&*names[function.name], &*names[function.file]);
                tracing::debug!(name, file, at = ?position(function), "no such function starts there");
                fit.wrong += 1;
            }
        }
        fit
    }

    /// For a script with a source map. One stray function is enough if the script `is_newer` than
    /// the recording, or a tool may have rewritten it.
    pub fn is_other_build(self, is_newer: bool, tools: Transpilers) -> bool {
        self.wrong
            > if is_newer || tools.rewrite {
                0
            } else {
                self.right
            }
    }

    /// For plain JavaScript. With no tool at work, a misfit means another version of the file,
    /// which placing reports.
    pub fn is_rewritten_script(self, tools: Transpilers) -> bool {
        tools.rewrite && self.wrong > 0 || tools.rewrite_all && self.right == 0
    }

    /// For a file that cannot run as it is. A fit proves little here: lines may have gone from
    /// inside the last function.
    pub fn is_rewritten_source(self, is_newer: bool, tools: Transpilers) -> bool {
        match (tools.rewrite, tools.strip_types) {
            (true, true) => self.wrong > 0 || self.right == 0,
            (true, false) => true,
            (false, true) => false,
            (false, false) => self.wrong > 0 && !is_newer,
        }
    }
}
