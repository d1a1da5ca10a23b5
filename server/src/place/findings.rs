//! What the first steps of placing find out, for the later ones to use.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::candidates::Candidates;
use crate::model::recorded::FunctionId;
use crate::model::{self, FunctionKind, Id, MappedBy, MatchedBy, Missing, Name, Run};
use crate::source::{DefinitionRef, ParsedText};

/// What a recorded path is in the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathMatch {
    Mapped(PathBuf, MappedBy),
    Ambiguous(Vec<PathBuf>),
    Missing(Missing),
    Library,
}

impl PathMatch {
    /// The file that it is, if that is certain.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Mapped(path, _) => Some(path),
            _ => None,
        }
    }

    /// The files in which its functions are worth looking for.
    pub fn candidates(&self) -> &[PathBuf] {
        match self {
            Self::Mapped(path, _) => std::slice::from_ref(path),
            Self::Ambiguous(paths) if paths.len() > 1 => paths,
            _ => &[],
        }
    }
}

/// By recorded path.
pub type PathMatches = FxHashMap<Name, PathMatch>;

/// The profiled text of each recorded path that is certainly a workspace file.
pub type RecordedTexts = FxHashMap<Name, Arc<ParsedText>>;

/// A placed function, the recorded one that it came from, and its definition.
pub type DefinedFunction<'a> = (model::FunctionId, FunctionId, &'a DefinitionRef);

/// What is known of one recorded function.
#[derive(Default)]
pub struct FunctionFindings {
    /// Its distinct lines in files that may be in the workspace, in order.
    pub lines: Vec<(Name, u32)>,
    /// The file of its first frame that has one.
    pub some_file: Name,
    /// The definitions that it may be. Where there are several, a frame's line or caller decides.
    pub definitions: Vec<DefinitionRef>,
    pub matched_by: Option<MatchedBy>,
    pub kind: FunctionKind,
    candidates: OnceLock<Candidates>,
}

impl FunctionFindings {
    /// An index of `definitions` by line. It is made once, so they must be final.
    pub fn candidates(&self) -> &Candidates {
        (self.candidates).get_or_init(|| Candidates::new(&self.definitions, &self.lines))
    }

    /// The indexes of the definitions that hold a line.
    pub fn holding(&self, line: u32) -> Vec<usize> {
        self.candidates().holding(&self.definitions, line)
    }

    /// Its recorded lines within a range, in any file.
    pub fn lines_in(&self, range: &RangeInclusive<u32>) -> Vec<(Name, u32)> {
        let (mut found, mut rest) = (Vec::new(), &self.lines[..]);
        while let Some(&(file, _)) = rest.first() {
            let start = rest.partition_point(|&at| at < (file, *range.start()));
            found.extend(&rest[start..rest.partition_point(|&at| at <= (file, *range.end()))]);
            rest = &rest[rest.partition_point(|at| at.0 == file)..];
        }
        found
    }
}

/// A run with the workspace files and definitions that were found for it.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub run: &'a Run,
    pub paths: &'a PathMatches,
    pub texts: &'a RecordedTexts,
    /// By recorded function.
    pub functions: &'a [FunctionFindings],
}

impl<'a> Findings<'a> {
    pub fn of(self, function: FunctionId) -> &'a FunctionFindings {
        &self.functions[function.index()]
    }

    /// Whether each line is just the first of its function, as `py-spy --function` records them.
    pub fn has_only_first_lines(self) -> bool {
        let mut proofs = 0;
        for known in self
            .functions
            .iter()
            .filter(|known| !known.lines.is_empty())
        {
            let starts = |definition: &DefinitionRef, line| {
                let definition = definition.get();
                [definition.line, *definition.lines.start()].contains(&line)
            };
            let is_first = |&(_, line): &(Name, u32)| match known.kind {
                FunctionKind::TopLevel => line == 1,
                _ => {
                    (known.holding(line).into_iter()).any(|at| starts(&known.definitions[at], line))
                }
            };
            if known.definitions.is_empty() && known.kind != FunctionKind::TopLevel {
                continue;
            } else if !known.lines.iter().all(is_first) {
                return false;
            }
            // The first line of a short function is as likely as any other.
            let is_long =
                |definition: &DefinitionRef| definition.get().body_line > definition.get().line;
            proofs += usize::from(
                known.kind == FunctionKind::TopLevel || known.definitions.iter().any(is_long),
            );
        }
        proofs > 1 && self.run.sites().is_empty() && !self.run.about().native
    }

    /// The workspace file that a recorded path certainly is.
    pub fn file(self, recorded: Name) -> Option<&'a Path> {
        self.paths.get(&recorded)?.file()
    }
}
