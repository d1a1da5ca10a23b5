//! Scripts whose recorded lines are those of a text that we do not have.

use rustc_hash::FxHashSet;

use super::transpilers::Transpilers;
use crate::languages::language_of;
use crate::model::paths::normalise;
use crate::model::recorded::{Frame, Function};
use crate::model::{Name, Run};
use crate::symbols::additions::Additions;

/// Why a script's lines are of no use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It was rewritten as it was loaded.
    Transpiled,
    /// It and its source map are of another build.
    Rebuilt,
}

/// The frame without any line, so that its function is placed by name.
pub fn without_lines(frame: &Frame, additions: &mut Additions) -> Frame {
    let declared = additions.recorded.functions[frame.function];
    Frame {
        function: additions.function(Function {
            line: 0,
            ..declared
        }),
        line: 0,
        ..*frame
    }
}

/// The recorded files whose frames lost their lines. The chains tell, so a stored run does too.
pub fn lineless_scripts(run: &Run) -> Vec<(Name, Cause)> {
    let has_lost_lines = |frame: &Frame, chain: &[Frame]| {
        let is_bare =
            |bare: &Frame| bare.file == frame.file && run.function(bare.function).line == 0;
        run.function(frame.function).line > 0 && chain.iter().all(is_bare)
    };
    let chains = run
        .chains
        .iter()
        .filter(|(frame, chain)| frame.address == 0 && has_lost_lines(frame, chain));
    let files: FxHashSet<_> = chains.map(|(frame, _)| frame.file).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let transpilers = Transpilers::among(&run.functions, &run.names);
    let cause = |file: Name| {
        if transpilers.rewrite || !runs_as_written(&run.names[file]) {
            Cause::Transpiled
        } else {
            Cause::Rebuilt
        }
    };
    files.into_iter().map(|file| (file, cause(file))).collect()
}

/// Whether a recorded file is one that V8 can run with no tool's help.
pub fn runs_as_written(recorded: &str) -> bool {
    language_of(normalise(recorded)).is_some_and(|language| language.has_source_maps())
}
