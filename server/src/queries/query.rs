//! What one request reads: a snapshot, and the current text of the files that it speaks of.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropey::Rope;
use rustc_hash::FxHashMap;

use super::breakdown::Breakdown;
use super::current::{CurrentText, CurrentTexts, Location};
use crate::analysis::view::{FileView, SourceLine, View};
use crate::analysis::{Of, Pattern, StableId};
use crate::engine::Snapshot;
use crate::model::{FileId, Source, TextOrigin};

/// A snapshot, and the file that is asked about. Each feature adds its method.
pub struct Query {
    pub snapshot: Arc<Snapshot>,
    pub view: Arc<View>,
    /// With links resolved.
    path: Option<PathBuf>,
    texts: Box<dyn CurrentTexts>,
    /// So that one answer sees one version of each file.
    seen: RefCell<FxHashMap<Of<FileId>, Option<CurrentText>>>,
}

/// The file that is asked about, if the profile has anything to show in it.
pub struct OpenFile<'a> {
    pub costs: &'a FileView,
    pub source: &'a Source,
    pub current: CurrentText,
}

/// Why the figures of a line may not belong to its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Edited,
    /// Functions near it have moved since the recording, or its text was that of another commit.
    Shifted,
    NewerThanBinary,
    NewerThanProfile,
}

impl OpenFile<'_> {
    /// `line` is a profiled one.
    pub fn doubt(&self, line: u32, is_edited: bool) -> Option<Doubt> {
        match self.source.text.origin {
            _ if is_edited => Some(Doubt::Edited),
            _ if self.source.may_be_shifted(line) => Some(Doubt::Shifted),
            TextOrigin::NewerThanBinary => Some(Doubt::NewerThanBinary),
            TextOrigin::Assumed => Some(Doubt::NewerThanProfile),
            _ => None,
        }
    }
}

impl Query {
    pub fn new(
        snapshot: Arc<Snapshot>,
        path: Option<PathBuf>,
        texts: impl CurrentTexts + 'static,
    ) -> Self {
        Self {
            view: snapshot.view().clone(),
            snapshot,
            path,
            texts: Box::new(texts),
            seen: RefCell::default(),
        }
    }

    /// For the answers that cover the whole profile.
    pub fn breakdown(&self) -> Breakdown<'_> {
        Breakdown::new(&self.snapshot, &*self.texts)
    }

    /// What a filter needs in order to find a function in any run. `title` is for the user.
    pub fn pattern_of(&self, function: usize, title: String) -> Pattern {
        let variants = self.view.names[function].variants.iter();
        let located = variants.map(|&(variant, _)| self.view.locate(variant));
        let (ids, names) = located
            .map(|(placed, id)| (StableId::of(placed, id), placed.name(id).to_owned()))
            .unzip();
        Pattern::Function { title, ids, names }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn current(&self, file: Of<FileId>) -> Option<CurrentText> {
        let read = || self.texts.current(self.view.source(file)?);
        self.seen
            .borrow_mut()
            .entry(file)
            .or_insert_with(read)
            .clone()
    }

    pub fn open(&self) -> Option<OpenFile<'_>> {
        let costs = self.view.files.get(self.path()?)?;
        Some(OpenFile {
            costs,
            source: self.view.source(costs.file)?,
            current: self.current(costs.file)?,
        })
    }

    /// The file that is asked about, if it has anything to show.
    pub fn source(&self) -> Option<&Source> {
        self.view.source(self.view.files.get(self.path()?)?.file)
    }

    /// The current text of the file that is asked about, if it has anything to show.
    pub fn text(&self) -> Option<Rope> {
        Some(self.open()?.current.rope)
    }

    /// The function around a line, even one that was added since the recording.
    pub fn function_at(&self, line: u32) -> Option<usize> {
        let open = self.open()?;
        let (profiled, _) = open
            .current
            .lines
            .profiled_in(1..=line)
            .max_by_key(|(_, now)| now.line)?;
        self.view.function_at(self.path()?, profiled)
    }

    /// Where a profiled line is now, unless it is gone or outside the workspace.
    pub fn location(&self, (file, line): SourceLine) -> Option<Location> {
        let line = self.current(file)?.lines.now(line)?.line;
        Some(Location {
            path: self.view.source(file)?.path.clone(),
            line,
        })
    }
}
