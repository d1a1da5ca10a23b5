//! What one request reads: a snapshot, and the current text of the files that it speaks of.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropey::Rope;
use rustc_hash::FxHashMap;

use crate::analysis::view::{FileView, SourceLine, View};
use crate::analysis::{Change, Noise, Of};
use crate::engine::{Display, Snapshot};
use crate::model::{FileId, Source, TextOrigin};
use crate::render::text::{change, file_and_line, marked, percent, short, signed, verdict};
use crate::source::{LineMap, read_text};

/// A file's current text, and where the profiled lines are in it.
#[derive(Clone)]
pub struct CurrentText {
    pub rope: Rope,
    pub lines: Arc<LineMap>,
}

impl CurrentText {
    /// Compares a text with the profiled one.
    pub fn new(source: &Source, rope: Rope) -> Self {
        let text = String::from(&rope);
        let lines = LineMap::new(source, text.trim_start_matches('\u{feff}'));
        Self {
            rope,
            lines: Arc::new(lines),
        }
    }
}

/// Where current texts come from.
pub trait CurrentTexts: Send {
    /// `None` if the file is gone.
    fn current(&self, source: &Source) -> Option<CurrentText>;
}

/// The files as they are on disk.
pub struct SavedFiles;

impl CurrentTexts for SavedFiles {
    fn current(&self, source: &Source) -> Option<CurrentText> {
        Some(CurrentText::new(source, read_text(&source.path)?.into()))
    }
}

/// A line of a workspace file as it is now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: PathBuf,
    pub line: u32,
}

/// A snapshot that has a profile, and the file that is asked about. Each feature adds its method.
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

impl OpenFile<'_> {
    /// Why the figures of a profiled line may not belong to its text.
    pub fn doubt(&self, line: u32, is_edited: bool) -> Option<&'static str> {
        if is_edited {
            Some("This line has changed since it was profiled.")
        } else if self.source.may_be_shifted(line) {
            Some(
                "Functions in this file have moved since the recording, so lines may be off. \
                 Set revision to the profiled commit.",
            )
        } else if self.source.text.origin == TextOrigin::NewerThanBinary {
            Some(
                "This file is newer than the binary that ran, so lines may be off. \
                 Build and record again.",
            )
        } else {
            let doubt = "This file is newer than the profile, so lines may be off.";
            self.source.is_newer_than_profile().then_some(doubt)
        }
    }
}

impl Query {
    /// `None` if no profile is loaded.
    pub fn new(
        snapshot: Arc<Snapshot>,
        path: Option<PathBuf>,
        texts: impl CurrentTexts + 'static,
    ) -> Option<Self> {
        Some(Self {
            view: snapshot.view.clone()?,
            snapshot,
            path,
            texts: Box::new(texts),
            seen: RefCell::default(),
        })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(super) fn current(&self, file: Of<FileId>) -> Option<CurrentText> {
        let read = || self.texts.current(self.view.source(file)?);
        self.seen
            .borrow_mut()
            .entry(file)
            .or_insert_with(read)
            .clone()
    }

    pub(super) fn open(&self) -> Option<OpenFile<'_>> {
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
    pub(super) fn location(&self, (file, line): SourceLine) -> Option<Location> {
        let line = self.current(file)?.lines.now(line)?.line;
        Some(Location {
            path: self.view.source(file)?.path.clone(),
            line,
        })
    }

    /// `file:line` as it is now, with its location.
    pub(super) fn describe(&self, at: SourceLine) -> (String, Option<Location>) {
        let (location, (placed, file)) = (self.location(at), self.view.locate(at.0));
        let line = match placed.source(file) {
            Some(_) => location.as_ref().map(|location| location.line),
            None => Some(at.1),
        };
        (file_and_line(&placed[file].name, line), location)
    }

    pub(super) fn share(&self, cost: i64, estimated: bool) -> String {
        marked(estimated, percent(cost, self.view.basis()))
    }

    /// A cost in the unit of the metric.
    pub fn value(&self, cost: i64) -> String {
        short(cost, self.view.metric().unit)
    }

    /// A cost as the `display` setting wants it.
    pub(super) fn figure(&self, cost: i64, whole: i64, estimated: bool) -> String {
        let text = match self.snapshot.config.settings.display {
            Display::Percent => percent(cost, whole),
            Display::Value => self.value(cost),
            Display::Both => format!("{} {}", percent(cost, whole), self.value(cost)),
        };
        marked(estimated, text)
    }

    pub(super) fn noise(&self) -> Noise {
        self.view
            .comparison
            .map_or(Noise::NONE, |comparison| comparison.noise)
    }

    /// It is of the absolute cost, since shares mislead when the total moves.
    pub(super) fn ratio(&self, change: Change) -> String {
        verdict(change, &self.noise())
    }

    pub(super) fn growth(&self, change: Change) -> String {
        signed(change.growth(), |cost| self.value(cost))
    }

    /// `−48%, −77.0ms`, or else `≈` or `±0`.
    pub(super) fn change(&self, of: Change, estimated: bool) -> String {
        let text = change(of, &self.noise(), |cost| self.value(cost));
        marked(estimated && text != "≈", text)
    }

    /// As `change`, to follow a figure.
    pub(super) fn change_after(&self, of: Option<Change>, estimated: bool) -> String {
        match of {
            Some(of) if of.is_significant => format!(" ({})", self.change(of, estimated)),
            Some(of) => format!(" {}", self.change(of, estimated)),
            None => String::new(),
        }
    }
}
