//! What the answers that cover the whole profile share: its sums, its functions, and the edits
//! since. The command line and the editor both get their tables and trees from here.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::current::{CurrentTexts, Location};
use crate::analysis::{Analysis, Functions, Of, Row};
use crate::engine::Snapshot;
use crate::languages::language_of;
use crate::model::paths::normalise;
use crate::model::{FileId, Source};
use crate::source::{CurrentLine, LineMap};

/// Each part is worked out when it is first needed.
pub struct Breakdown<'a> {
    pub snapshot: &'a Snapshot,
    analysis: OnceLock<Analysis<'a>>,
    functions: OnceLock<Functions>,
    texts: &'a dyn CurrentTexts,
    /// By the address of a source, since a file has one text in the profile and one in the baseline.
    edits: FxHashMap<usize, OnceLock<Option<Arc<LineMap>>>>,
}

fn address(source: &Source) -> usize {
    std::ptr::from_ref(source).addr()
}

impl<'a> Breakdown<'a> {
    pub fn new(snapshot: &'a Snapshot, texts: &'a dyn CurrentTexts) -> Self {
        let old = snapshot
            .baseline
            .iter()
            .flat_map(|baseline| &baseline.placed.files);
        let sources = snapshot
            .placed
            .files
            .iter()
            .chain(old)
            .flat_map(|file| &file.source);
        Self {
            snapshot,
            analysis: OnceLock::new(),
            functions: OnceLock::new(),
            texts,
            edits: sources
                .map(|source| (address(source), OnceLock::new()))
                .collect(),
        }
    }

    pub fn analysis(&self) -> &Analysis<'_> {
        self.analysis.get_or_init(|| self.snapshot.analysis())
    }

    pub fn functions(&self) -> &Functions {
        match self.snapshot.derived.view.get() {
            Some(view) => &view.names,
            None => self
                .functions
                .get_or_init(|| Functions::new(self.analysis())),
        }
    }

    /// A row with its line as it is now.
    pub(super) fn follow<'r>(&self, row: Row<'r>) -> Row<'r> {
        let Some((source, line)) = row.source.zip(row.recorded_line) else {
            return row;
        };
        let edits = self.edits[&address(source)].get_or_init(|| self.texts.edits(source));
        let now = match edits {
            Some(edits) => edits.now(line),
            None => Some(CurrentLine { line, stale: false }),
        };
        Row {
            line: now.map(|now| now.line),
            stale: row.stale || now.is_none_or(|now| now.stale),
            ..row
        }
    }

    /// The name and the place of one of `functions`, with no figures.
    pub fn describe(&self, function: usize) -> Row<'_> {
        let function = &self.functions()[function];
        let variant = function.costliest();
        let (placed, _) = self.snapshot.locate(variant);
        self.follow(Row {
            name: &function.label,
            ..Row::of_function(placed, variant)
        })
    }

    /// Where a row is in the workspace, unless its line is gone.
    pub fn location(&self, row: &Row) -> Option<Location> {
        Some(Location {
            path: row.source?.path.clone(),
            line: row.line?,
        })
    }

    /// Where some of `functions` are, if they are a library's whose source is on this machine.
    pub fn dependencies(&self, wanted: impl Iterator<Item = usize>) -> FxHashMap<usize, Location> {
        let placed = &self.snapshot.placed;
        let functions = self.functions();
        let mut places: FxHashMap<_, Option<_>> = wanted.map(|function| (function, None)).collect();
        for frame in placed.frames.keys() {
            let function = &placed[frame.function];
            // With no line of its own, a function is at its first line that is not inlined.
            let at = match function.line {
                0 => (frame.file != function.file, frame.line, frame.file),
                line => (false, line, function.file),
            };
            let place = places.get_mut(&functions.index_of(Of::Current(frame.function)));
            if let Some(place) = place.filter(|_| at.1 > 0 && placed[at.2].unplaced.is_some()) {
                *place = Some(place.map_or(at, |known: (_, _, _)| known.min(at)));
            }
        }
        let locate = |(function, place): (usize, Option<(bool, u32, FileId)>)| {
            let (_, line, file) = place?;
            let name = normalise(&placed[file].name);
            let path = Path::new(&name);
            // Two slashes would make Windows ask another machine.
            let is_local = path.is_absolute() && !name.starts_with("//");
            let is_source = language_of(path).is_some() || name.contains("/include/");
            let location = Location {
                path: path.into(),
                line,
            };
            (is_local && is_source && path.is_file()).then_some((function, location))
        };
        places.into_iter().filter_map(locate).collect()
    }
}
