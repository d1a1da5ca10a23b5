//! Scripts whose recorded lines are those of a text that we do not have.

use rustc_hash::FxHashSet;

use super::transpilers::Transpilers;
use crate::languages::language_of;
use crate::model::paths::normalise;
use crate::model::recorded::{Frame, Function, FunctionId};
use crate::model::{Name, Run};
use crate::symbols::additions::Additions;

/// Why a script's lines are of no use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// Each frame that lost its line, as recorded and without. The chains tell, so a stored run does too.
fn lineless_frames(run: &Run) -> impl Iterator<Item = (&Frame, &Frame)> {
    let has_line = |frame: &Frame| run.function(frame.function).line > 0;
    let chains = run.chains.iter();
    let frames = chains.filter_map(|(frame, chain)| Some((frame, chain.first()?)));
    frames.filter(move |(frame, bare)| {
        frame.address == 0 && bare.file == frame.file && has_line(frame) && !has_line(bare)
    })
}

/// The functions of scripts that were transpiled on loading, each with its line and column there.
pub fn transpiled_functions(run: &Run) -> Vec<(FunctionId, (u32, u64))> {
    let scripts: FxHashSet<_> = lineless_scripts(run).into_iter().collect();
    let frames = lineless_frames(run)
        .filter(|(frame, _)| scripts.contains(&(frame.file, Cause::Transpiled)));
    let positions = frames.map(|(frame, bare)| {
        let recorded = run.function(frame.function);
        (bare.function, (recorded.line, recorded.start))
    });
    FxHashSet::from_iter(positions).into_iter().collect()
}

/// The recorded files whose frames lost their lines.
pub fn lineless_scripts(run: &Run) -> Vec<(Name, Cause)> {
    let files: FxHashSet<_> = lineless_frames(run).map(|(frame, _)| frame.file).collect();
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
