//! What the first steps of placing find out, for the later ones to use.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::model::recorded::FunctionId;
use crate::model::{Id, MappedBy, MatchedBy, Missing, Name, Run};
use crate::source::DefinitionRef;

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

/// What is known of one recorded function.
#[derive(Default)]
pub struct FunctionFindings {
    /// Its distinct lines in files that may be in the workspace.
    pub lines: Vec<(Name, u32)>,
    /// The file of its first frame that has one.
    pub some_file: Name,
    /// The definitions that it may be. Where there are several, a frame's line or caller decides.
    pub definitions: Vec<DefinitionRef>,
    pub matched_by: Option<MatchedBy>,
}

/// A run with the workspace files and definitions that were found for it.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub run: &'a Run,
    pub paths: &'a PathMatches,
    /// By recorded function.
    pub functions: &'a [FunctionFindings],
}

impl<'a> Findings<'a> {
    pub fn of(self, function: FunctionId) -> &'a FunctionFindings {
        &self.functions[function.index()]
    }

    /// The workspace file that a recorded path certainly is.
    pub fn file(self, recorded: Name) -> Option<&'a Path> {
        self.paths.get(&recorded)?.file()
    }
}
