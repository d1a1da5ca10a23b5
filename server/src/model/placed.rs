//! The third stage: each frame is on a workspace line, or known not to be.

use std::ops::{Index, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::about::About;
use super::clock::Timed;
use super::compared_by::ComparedBy;
use super::decisions::{MappedBy, MatchedBy, Unplaced};
use super::intern::{Id, Interner, Name, Names, UNKNOWN, id};
use super::keys::{Call, Sample, Site};
use super::run::DebugInfo;
use super::stacks::{StackId, Stacks};
use super::table::Table;
use super::text::{ProfiledText, TextOrigin};

id! {
    /// The default is no file.
    FileId
}
id! {
    /// Of a placed function, as against a recorded one. The default is the unknown function.
    FunctionId
}
id! {
    /// Of a placed frame. The default is somewhere in the unknown function.
    FrameId
}

/// A file of the profile. Each but the default has either `source` or `unplaced`.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// Relative to the root where it is mapped, else as recorded.
    pub name: String,
    pub source: Option<Source>,
    pub unplaced: Option<Unplaced>,
}

/// A workspace file that frames were placed in.
#[derive(Clone, Debug)]
pub struct Source {
    /// With links resolved.
    pub path: PathBuf,
    pub text: Arc<ProfiledText>,
    /// The recorded paths that stand for it. There are none if only function names led here.
    pub recorded_as: Vec<(String, MappedBy)>,
    /// Vendored or generated: it gets hints, but its cost is its callers' own.
    pub external: bool,
    /// Some function in it has moved since the recording.
    pub shifted: bool,
    /// The lines that may have moved with it, as nothing shows that they did not.
    pub maybe_shifted: Vec<RangeInclusive<u32>>,
    /// The lines that stand for code which the compiler wrote. That counts as library code.
    pub generated: Vec<RangeInclusive<u32>>,
    /// The recorded lines that hold no code, in order.
    pub strays: Vec<u32>,
}

impl Source {
    pub fn profiled_text(&self) -> &str {
        &self.text.content
    }

    /// Else it is a library's file that the user has opened.
    pub fn is_in_workspace(&self) -> bool {
        !(self.recorded_as.iter()).any(|(_, by)| matches!(by, MappedBy::Opened))
    }

    /// Whether its lines may differ from the recorded ones in ways that we cannot follow.
    pub fn is_doubtful(&self) -> bool {
        self.text.origin.is_doubted() || self.shifted
    }

    pub fn may_be_shifted(&self, line: u32) -> bool {
        self.maybe_shifted.iter().any(|lines| lines.contains(&line))
    }

    /// As `is_doubtful`, for one line.
    pub fn is_doubtful_at(&self, line: u32) -> bool {
        self.text.origin.is_doubted() || self.may_be_shifted(line)
    }

    pub fn is_newer_than_profile(&self) -> bool {
        self.text.origin == TextOrigin::Assumed
    }
}

/// Who wrote a function, and whether they named it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    #[default]
    Named,
    Closure,
    /// The code of a file that is in no function.
    TopLevel,
    /// An implicit member, or a derived method.
    Generated,
}

/// What the source calls a definition. Unlike its line, this outlasts edits elsewhere in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefinitionName {
    /// With its scopes, as in `Reader.run`. A closure has that of the definition around it.
    pub qualified: Name,
    /// Tells apart the definitions of one file that share `qualified`: overloads and closures.
    pub discriminator: u64,
}

/// A function of the profile. Instantiations and clones of one definition are each their own.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Name,
    /// For code whose recorded name says little: a short one that says where it is.
    pub label: Option<Name>,
    pub kind: FunctionKind,
    pub file: FileId,
    pub module: Name,
    /// The line with its name, else the line that the profile gives, else 0.
    pub line: u32,
    /// The line at which the profile says it is entered, or 0.
    pub entry: u32,
    /// The lines of its definition, if `line` is one that a lens can stand on.
    pub extent: Option<RangeInclusive<u32>>,
    /// `None` if no definition was found for it.
    pub definition: Option<DefinitionName>,
    /// Its recorded lines do not fit its definition, so they get no hints.
    pub moved: bool,
    /// `None` if no definition was found for it, or several.
    pub matched_by: Option<MatchedBy>,
    /// The file and line of each definition, if several fit it equally.
    pub rivals: Vec<(String, u32)>,
}

/// A line of a function. `file` differs from the function's in inlined code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    pub file: FileId,
    pub module: Name,
    /// 0 where unknown.
    pub line: u32,
}

/// A run as it lies on one workspace. Lines are those of the profiled texts.
#[derive(Clone, Debug, Default)]
pub struct Placed {
    pub about: About,

    pub names: Names,
    pub files: Vec<File>,
    pub functions: Vec<Function>,
    pub frames: Interner<FrameId, Frame>,
    /// No sample has an empty stack: those are in the unknown function.
    pub stacks: Stacks<FrameId>,
    pub samples: Table<Sample>,
    pub sites: Table<Site<StackId>>,
    /// A callee is its function's frame with no line.
    pub calls: Table<Call<StackId, FrameId>>,
    /// The recording has callers, so totals mean something.
    pub inclusive: bool,
    /// Calls are recorded on their lines, so a line's total includes them.
    pub has_call_sites: bool,
    /// By stack: it breaks off before the start of its thread. Empty if that cannot be told.
    pub broken_stacks: Vec<bool>,
    /// The modules that have addresses and may have source in the workspace.
    pub modules: Vec<(String, DebugInfo)>,
    /// As `Run::scripts`.
    pub scripts: Vec<(PathBuf, bool)>,
    /// The format has lines, but this profile has none for the user's code.
    pub lacks_lines: bool,
    /// The commit that profiled texts were taken from, if one was given.
    pub commit: Option<String>,
    /// More effort would place more: there are addresses or bare names to look up.
    pub is_provisional: bool,
    /// The stack that each of the run's became. It does not hold once the profile is narrowed.
    pub recorded_stacks: Vec<StackId>,
    /// The filters that made it of a larger profile, in words.
    pub narrowing: Vec<String>,
    /// Its stacks were split in proportion from a call graph.
    pub is_apportioned: bool,
    /// For a baseline: what its costs were scaled to.
    pub compared_by: ComparedBy,
    /// For the base of `profhint compare`, beside its other side.
    pub timed: Option<Timed>,
}

impl Index<FileId> for Placed {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.files[id.index()]
    }
}

impl Index<FunctionId> for Placed {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}

impl Index<FrameId> for Placed {
    type Output = Frame;

    fn index(&self, id: FrameId) -> &Frame {
        &self.frames[id]
    }
}

impl Placed {
    pub fn name(&self, function: FunctionId) -> &str {
        Some(&*self.names[self[function].name])
            .filter(|name| !name.is_empty())
            .unwrap_or(UNKNOWN)
    }

    /// Whether the profile has no name for it. Each module has one such function.
    pub fn is_unknown(&self, function: FunctionId) -> bool {
        self[function].name == Name::UNKNOWN
    }

    /// The whole name, where there is no column for the module.
    pub fn name_alone(&self, function: FunctionId) -> &str {
        match self.is_unknown(function) {
            true => self.label(function),
            false => self.name(function),
        }
    }

    /// What to call a function where there is little room, and no column for its place.
    pub fn label(&self, function: FunctionId) -> &str {
        self[function]
            .label
            .map_or_else(|| self.name(function), |label| &self.names[label])
    }

    /// What the source calls a function, if it has a name of its own there.
    pub fn defined_name(&self, id: FunctionId) -> Option<&str> {
        let definition = self[id]
            .definition
            .filter(|_| self[id].kind == FunctionKind::Named)?;
        Some(&self.names[definition.qualified])
    }

    /// All that a user may call a function, and so all that a filter or a search must try.
    pub fn spellings(&self, id: FunctionId) -> impl Iterator<Item = &str> {
        [self.name(id), self.label(id)]
            .into_iter()
            .chain(self.defined_name(id))
    }

    /// Whether any frame is in the workspace.
    pub fn has_source(&self) -> bool {
        self.files.iter().any(|file| file.source.is_some())
    }

    pub fn has_any_cost(&self) -> bool {
        (0..self.about.metrics.len()).any(|metric| self.has_cost(metric))
    }

    /// The sum of a metric's self costs.
    pub fn whole(&self, metric: usize) -> i64 {
        let samples = self.samples.rows().map(|row| row.values[metric]);
        samples
            .chain(self.sites.rows().map(|row| row.values[metric]))
            .sum()
    }

    pub fn has_cost(&self, metric: usize) -> bool {
        self.samples.rows().any(|row| row.values[metric] != 0)
            || self.sites.rows().any(|row| row.values[metric] != 0)
    }

    pub fn source(&self, file: FileId) -> Option<&Source> {
        self[file].source.as_ref()
    }

    pub fn file_at(&self, path: &Path) -> Option<FileId> {
        self.files
            .iter()
            .position(|file| {
                file.source
                    .as_ref()
                    .is_some_and(|source| source.path == path)
            })
            .map(FileId::new)
    }

    /// The first workspace file that passes a test, and all of them as in `a.c and 2 more`.
    pub fn name_files(&self, test: impl Fn(&Source) -> bool) -> Option<(&str, String)> {
        let mut files = self
            .files
            .iter()
            .filter(|file| file.source.as_ref().is_some_and(&test));
        let first = &files.next()?.name;
        Some(match files.count() {
            0 => (first, first.clone()),
            more => (first, format!("{first} and {more} more")),
        })
    }

    /// The user's own code, as against libraries and `external` files.
    pub fn is_own_file(&self, file: FileId) -> bool {
        self.source(file).is_some_and(|source| !source.external)
    }

    /// Whether the user wrote the code that is recorded for a line.
    pub fn is_own_line(&self, file: FileId, line: u32) -> bool {
        self.source(file).is_some_and(|source| {
            !source.external && !source.generated.iter().any(|lines| lines.contains(&line))
        })
    }

    pub fn is_own(&self, frame: &Frame) -> bool {
        let function = &self[frame.function];
        let is_written = function.kind != FunctionKind::Generated;
        is_written && self.is_own_file(function.file)
            || (is_written || frame.line > 0) && self.is_own_line(frame.file, frame.line)
    }

    /// Whether the frame's line is one that its function no longer has.
    pub fn is_misplaced(&self, frame: &Frame) -> bool {
        self[frame.function].moved && self[frame.function].file == frame.file
    }
}
