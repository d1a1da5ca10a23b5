//! The editor's open buffers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ropey::Rope;
use rustc_hash::FxHashMap;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, Uri};

use super::buffer::{Buffer, Refresh};
use super::positions::char_index;
use super::uris::{path_of, resolved};
use crate::model::Source;
use crate::queries::{CurrentText, CurrentTexts, SavedFiles};

struct Document {
    buffer: Arc<Buffer>,
    real_path: PathBuf,
}

/// By decoded path, since two spellings of one URI are not equal. The lock is never held while a
/// file is read or texts are compared.
#[derive(Clone)]
pub struct Documents {
    open: Arc<Mutex<FxHashMap<PathBuf, Document>>>,
    refresh: Refresh,
}

impl Documents {
    pub fn new(refresh: Refresh) -> Self {
        let open = Arc::default();
        Self { open, refresh }
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Document>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn open(&self, uri: &Uri, text: &str) {
        let Some(path) = path_of(uri) else { return };
        let document = Document {
            buffer: Buffer::new(Rope::from_str(text), self.refresh.clone()),
            real_path: resolved(&path),
        };
        self.lock().insert(path, document);
    }

    pub fn close(&self, uri: &Uri) {
        path_of(uri).and_then(|path| self.lock().remove(&path));
    }

    pub fn change(&self, uri: &Uri, changes: Vec<TextDocumentContentChangeEvent>) {
        let buffer = path_of(uri).and_then(|path| Some(self.lock().get(&path)?.buffer.clone()));
        let Some(buffer) = buffer else { return };
        let mut rope = buffer.text();
        for change in changes {
            let [start, end] = change.range.map_or([0, rope.len_chars()], |range| {
                [range.start, range.end].map(|position| char_index(&rope, position))
            });
            rope.remove(start.min(end)..start.max(end));
            rope.insert(start.min(end), &change.text);
        }
        buffer.set_text(rope);
    }

    /// The file of a URI, with links resolved.
    pub fn real_path(&self, uri: &Uri) -> Option<PathBuf> {
        let path = path_of(uri)?;
        let known = self
            .lock()
            .get(&path)
            .map(|document| document.real_path.clone());
        Some(known.unwrap_or_else(|| resolved(&path)))
    }

    /// From the buffer, or from disk for a file that is not open.
    pub fn text(&self, real_path: &Path) -> Option<String> {
        let text = |buffer: Arc<Buffer>| buffer.text().into();
        (self.buffer(real_path).map(text)).or_else(|| SavedFiles::text(real_path))
    }

    /// Whether `current` has a long comparison to make, and will keep its result.
    pub fn is_slow_to_compare(&self, source: &Source) -> bool {
        (self.buffer(&source.path)).is_some_and(|buffer| buffer.is_slow_to_compare(source))
    }

    fn buffer(&self, real_path: &Path) -> Option<Arc<Buffer>> {
        let documents = self.lock();
        let found = (documents.values()).find(|document| document.real_path == real_path);
        found.map(|document| document.buffer.clone())
    }
}

impl CurrentTexts for Documents {
    /// From the buffer, or from disk for a file that is not open.
    fn current(&self, source: &Source) -> Option<CurrentText> {
        match self.buffer(&source.path) {
            Some(buffer) => Some(buffer.compare(source)),
            None => SavedFiles.current(source),
        }
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp_server::ls_types::{Position, Range};

    use super::*;
    use crate::testing::Folder;

    #[test]
    fn a_buffer_outranks_its_file_and_is_compared_once_for_each_edit() {
        let folder = Folder::with(&[("a.c", "f();\n")]);
        let placed = folder.place("events: Ir\nfl=a.c\nfn=f\n1 1\n");
        let source = placed.files[1].source.as_ref().unwrap();
        let documents = Documents::new(Arc::new(|| ()));
        let uri = Uri::from_file_path(&source.path).unwrap();
        let lines = || documents.current(source).unwrap().lines;
        documents.open(&uri, "\nf();\n");
        assert_eq!(lines().now(1).unwrap().line, 2);
        assert!(Arc::ptr_eq(&lines(), &lines()));
        let range = Some(Range::new(Position::new(0, 0), Position::new(0, 0)));
        documents.change(
            &uri,
            vec![TextDocumentContentChangeEvent {
                range,
                range_length: None,
                text: "\n".into(),
            }],
        );
        assert_eq!(lines().now(1).unwrap().line, 3);
        documents.close(&uri);
        assert_eq!(lines().now(1).unwrap().line, 1);
    }
}
