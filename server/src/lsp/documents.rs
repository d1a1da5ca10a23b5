//! The editor's open buffers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropey::Rope;
use rustc_hash::FxHashMap;
use tower_lsp_server::ls_types::{Position, TextDocumentContentChangeEvent, Uri};

use crate::model::{Source};
use crate::source::{LineMap, read_text};

/// A file's current text, and where the profiled lines are in it.
#[derive(Clone)]
pub struct Current {
    pub rope: Rope,
    pub lines: Arc<LineMap>,
}

struct Document {
    rope: Rope,
    real_path: PathBuf,
    /// Against the text that was last asked about. An edit clears it.
    lines: Option<(Source, Arc<LineMap>)>,
}

/// By decoded path, since two spellings of one URI are not equal.
#[derive(Default)]
pub struct Documents(FxHashMap<PathBuf, Document>);

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.scheme()
        .as_str()
        .eq_ignore_ascii_case("file")
        .then(|| uri.to_file_path())
        .flatten()
        .map(|path| path.into_owned())
}

fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The length of a 0-based line in UTF-16 units, less its line end.
pub fn line_length(rope: &Rope, line: u32) -> u32 {
    rope.get_line(line as usize).map_or(0, |text| {
        let line_end =
            text.chars_at(text.len_chars()).reversed().take_while(|last| matches!(last, '\n' | '\r')).count();
        (text.len_utf16_cu() - line_end) as u32
    })
}

fn char_index(rope: &Rope, position: Position) -> usize {
    if position.line as usize >= rope.len_lines() {
        return rope.len_chars();
    }
    let start = rope.char_to_utf16_cu(rope.line_to_char(position.line as usize));
    rope.utf16_cu_to_char(start + position.character.min(line_length(rope, position.line)) as usize)
}

impl Documents {
    pub fn open(&mut self, uri: &Uri, text: &str) {
        self.0.extend(path_of(uri).map(|path| {
            (path.clone(), Document { rope: Rope::from_str(text), real_path: resolved(&path), lines: None })
        }));
    }

    pub fn close(&mut self, uri: &Uri) {
        path_of(uri).and_then(|path| self.0.remove(&path));
    }

    pub fn change(&mut self, uri: &Uri, changes: Vec<TextDocumentContentChangeEvent>) {
        let Some(Document { rope, lines, .. }) = path_of(uri).and_then(|path| self.0.get_mut(&path)) else { return };
        *lines = None;
        for change in changes {
            let [start, end] = change.range.map_or([0, rope.len_chars()], |range| {
                [range.start, range.end].map(|position| char_index(rope, position))
            });
            rope.remove(start.min(end)..start.max(end));
            rope.insert(start.min(end), &change.text);
        }
    }

    pub fn real_path(&self, uri: &Uri) -> Option<PathBuf> {
        path_of(uri)
            .map(|path| self.0.get(&path).map_or_else(|| resolved(&path), |document| document.real_path.clone()))
    }

    /// From the buffer, or from disk for a file that is not open.
    pub fn current(&mut self, source: &Source) -> Option<Current> {
        let Some(document) = self.0.values_mut().find(|document| document.real_path == source.path.as_path()) else {
            let text = read_text(source.path.as_path())?;
            return Some(Current {
                rope: Rope::from_str(&text),
                lines: Arc::new(LineMap::new(source.profiled_text(), &text)),
            });
        };
        document.lines.take_if(|(known, _)| !Arc::ptr_eq(&known.text, &source.text));
        let follow = || {
            (
                source.clone(),
                Arc::new(LineMap::new(
                    source.profiled_text(),
                    document
                        .rope
                        .chunks()
                        .fold(String::with_capacity(document.rope.len_bytes()), |text, chunk| text + chunk)
                        .trim_start_matches('\u{feff}'),
                )),
            )
        };
        Some(Current { lines: document.lines.get_or_insert_with(follow).1.clone(), rope: document.rope.clone() })
    }
}
