//! The text of a source file as it is now, and where the profiled lines are in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropey::Rope;

use crate::model::Source;
use crate::source::{LineMap, read_text};

/// A line of a file as it is now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: PathBuf,
    pub line: u32,
}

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

    /// A quick guess for a text that differs from this one by some typing. `None` if by more.
    pub fn after_typing(&self, source: &Source, rope: &Rope) -> Option<Self> {
        let lines = self.lines.after_typing(source, &self.rope, rope)?;
        Some(Self {
            rope: rope.clone(),
            lines: Arc::new(lines),
        })
    }

    /// Does ahead of time the parsing that the first edit of a file would need.
    pub fn prepare(source: &Source) {
        LineMap::prepare(source);
    }
}

/// Where current texts come from.
pub trait CurrentTexts: Send + Sync {
    /// `None` if the file is gone.
    fn current(&self, source: &Source) -> Option<CurrentText>;

    /// Where the profiled lines are now. `None` may stand for a file that is unchanged, or gone.
    fn edits(&self, source: &Source) -> Option<Arc<LineMap>> {
        Some(self.current(source)?.lines)
    }
}

/// The files as they are on disk.
pub struct SavedFiles;

impl SavedFiles {
    pub fn text(path: &Path) -> Option<String> {
        read_text(path)
    }
}

impl CurrentTexts for SavedFiles {
    fn current(&self, source: &Source) -> Option<CurrentText> {
        Some(CurrentText::new(source, read_text(&source.path)?.into()))
    }

    fn edits(&self, source: &Source) -> Option<Arc<LineMap>> {
        let text = read_text(&source.path).filter(|text| text != source.profiled_text())?;
        Some(Arc::new(LineMap::new(source, &text)))
    }
}

/// The files as they were profiled.
pub struct ProfiledTexts;

impl CurrentTexts for ProfiledTexts {
    fn current(&self, source: &Source) -> Option<CurrentText> {
        Some(CurrentText::new(source, source.profiled_text().into()))
    }
}
