//! What one request reads: a snapshot, and the current text of the files that it speaks of.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tower_lsp_server::ls_types::{Location, Position, Range, Uri};

use super::documents::Current;
use super::session::SharedSession;
use crate::analysis::Of;
use crate::analysis::view::{FileView, View};
use crate::report::text::{change, marked, percent, place, short};
use crate::model::{FileId, Source};
use crate::workspace::{Display, Snapshot};

pub struct Reading {
    pub snapshot: Arc<Snapshot>,
    pub view: Arc<View>,
    /// The real path of the file that the request is about.
    pub path: Option<PathBuf>,
    session: SharedSession,
    texts: RefCell<FxHashMap<Of<FileId>, Option<Current>>>,
}

/// The file of a request.
pub struct Open<'a> {
    pub costs: &'a FileView,
    pub source: &'a Source,
    pub current: Current,
}

impl Open<'_> {
    /// The profiled line that is now at a position, and whether it has changed.
    pub fn profiled(&self, position: Position) -> Option<(u32, bool)> {
        let line = position.line.saturating_add(1);
        self.current.lines.profiled_in(line..=line).next().map(|(profiled, now)| (profiled, now.stale))
    }
}

impl Reading {
    pub fn new(session: &SharedSession, uri: Option<&Uri>) -> Option<Self> {
        let mut locked = session.lock();
        let path = locked.visit(uri);
        let (_, snapshot) = locked.project(path.as_deref())?;
        Some(Self { view: snapshot.view.clone()?, snapshot, path, session: session.clone(), texts: RefCell::default() })
    }

    /// For what is drawn unasked, which the user can hide.
    pub fn if_shown(session: &SharedSession, uri: &Uri) -> Option<Self> {
        let is_hidden = session.lock().is_hidden;
        Self::new(session, Some(uri)).filter(|_| !is_hidden)
    }

    fn current(&self, file: Of<FileId>) -> Option<Current> {
        self.texts
            .borrow_mut()
            .entry(file)
            .or_insert_with(|| self.session.lock().documents.current(self.view.source(file)?))
            .clone()
    }

    pub fn open(&self) -> Option<Open<'_>> {
        let costs = self.view.files.get(self.path.as_ref()?)?;
        Some(Open { costs, source: self.view.source(costs.file)?, current: self.current(costs.file)? })
    }

    /// The routine around a position, even on a line that was added since the recording.
    pub fn routine_at(&self, position: Position) -> Option<usize> {
        let open = self.open()?;
        let (line, _) =
            open.current.lines.profiled_in(1..=position.line.saturating_add(1)).max_by_key(|(_, now)| now.line)?;
        self.view.routine_at(self.path.as_ref()?, line)
    }

    /// Where a profiled line is now.
    pub fn location(&self, file: Of<FileId>, line: u32) -> Option<Location> {
        let start = Position::new(self.current(file)?.lines.now(line)?.line - 1, 0);
        Some(Location::new(self.session.lock().uri(&self.view.source(file)?.path)?, Range::new(start, start)))
    }

    pub fn definition(&self, routine: usize) -> (Of<FileId>, u32) {
        let (placed, id) = self.view.function(routine);
        let is_current = matches!(self.view.routines[routine].functions[0].0, Of::Current(_));
        (if is_current { Of::Current(placed[id].file) } else { Of::Baseline(placed[id].file) }, placed[id].line)
    }

    /// `file:line` as it is now, with its location if it is in the workspace.
    pub fn place(&self, (file, line): (Of<FileId>, u32)) -> (String, Option<Location>) {
        let (location, (placed, id)) = (self.location(file, line), self.view.locate(file));
        let line = if placed.source(id).is_some() {
            location.as_ref().map(|location| location.range.start.line + 1)
        } else {
            Some(line)
        };
        (place(&placed[id].name, line), location)
    }

    pub fn share(&self, cost: i64, estimated: bool) -> String {
        marked(estimated, percent(cost, self.view.whole()))
    }

    pub fn value(&self, cost: i64) -> String {
        short(cost, self.view.metric().unit)
    }

    /// A cost as the `display` setting wants it.
    pub fn figure(&self, cost: i64, whole: i64, estimated: bool) -> String {
        let text = match self.snapshot.config.settings.display {
            Display::Percent => percent(cost, whole),
            Display::Value => self.value(cost),
            Display::Both => format!("{} {}", percent(cost, whole), self.value(cost)),
        };
        marked(estimated, text)
    }

    /// The change in absolute cost, since shares mislead when the total moves.
    pub fn change(&self, now: i64, before: i64, estimated: bool) -> String {
        marked(estimated, change(now, before, |cost| self.value(cost)))
    }
}
