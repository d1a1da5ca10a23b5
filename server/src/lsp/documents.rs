//! The editor's open buffers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ropey::Rope;
use rustc_hash::FxHashMap;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, Uri};

use super::positions::{char_index, path_of, resolved};
use crate::model::{ProfiledText, Source};
use crate::queries::{CurrentText, CurrentTexts, SavedFiles};
use crate::source::{LineMap, read_text};

/// One open buffer.
struct Document {
    rope: Rope,
    real_path: PathBuf,
    /// The last comparison with a profiled text. It holds while both texts stay the same.
    compared: Option<(Arc<ProfiledText>, CurrentText)>,
}

/// By decoded path, since two spellings of one URI are not equal. The lock is never held while a
/// file is read or texts are compared.
#[derive(Clone, Default)]
pub struct Documents(Arc<Mutex<FxHashMap<PathBuf, Document>>>);

impl Documents {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Document>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn open(&self, uri: &Uri, text: &str) {
        let Some(path) = path_of(uri) else { return };
        let document = Document {
            rope: Rope::from_str(text),
            real_path: resolved(&path),
            compared: None,
        };
        self.lock().insert(path, document);
    }

    pub fn close(&self, uri: &Uri) {
        path_of(uri).and_then(|path| self.lock().remove(&path));
    }

    pub fn change(&self, uri: &Uri, changes: Vec<TextDocumentContentChangeEvent>) {
        let mut documents = self.lock();
        let Some(Document { rope, .. }) = path_of(uri).and_then(|path| documents.get_mut(&path))
        else {
            return;
        };
        for change in changes {
            let [start, end] = change.range.map_or([0, rope.len_chars()], |range| {
                [range.start, range.end].map(|position| char_index(rope, position))
            });
            rope.remove(start.min(end)..start.max(end));
            rope.insert(start.min(end), &change.text);
        }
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
        let rope = self.with_document(real_path, |document| document.rope.clone());
        rope.map(String::from).or_else(|| read_text(real_path))
    }

    fn with_document<T>(
        &self,
        real_path: &Path,
        act: impl FnOnce(&mut Document) -> T,
    ) -> Option<T> {
        self.lock()
            .values_mut()
            .find(|document| document.real_path == real_path)
            .map(act)
    }
}

impl CurrentTexts for Documents {
    /// From the buffer, or from disk for a file that is not open.
    fn current(&self, source: &Source) -> Option<CurrentText> {
        let buffer = self.with_document(&source.path, |document| {
            (document.rope.clone(), document.compared.clone())
        });
        match buffer {
            None => SavedFiles.current(source),
            Some((rope, Some((profiled, current))))
                if Arc::ptr_eq(&profiled, &source.text) && rope.is_instance(&current.rope) =>
            {
                Some(current)
            }
            Some((rope, earlier)) => {
                if earlier.is_none_or(|(profiled, _)| !Arc::ptr_eq(&profiled, &source.text)) {
                    let source = source.clone();
                    rayon::spawn(move || LineMap::prepare(&source));
                }
                let current = CurrentText::new(source, rope);
                let compared = Some((source.text.clone(), current.clone()));
                self.with_document(&source.path, |document| document.compared = compared);
                Some(current)
            }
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
        let (documents, uri) = (
            Documents::default(),
            Uri::from_file_path(&source.path).unwrap(),
        );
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
