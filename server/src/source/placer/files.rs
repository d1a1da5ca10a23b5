//! Lists the placed profile's files, each once, however the recording spells it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::model::{Id, Name};
use crate::source::paths::Place;
use crate::source::recorded::{is_library, normalise};
use crate::source::resolve::Findings;
use crate::source::{File, FileId, Files, Options, Source, Texts, Unplaced};

pub struct FileIds<'a> {
    workspace: &'a Files,
    texts: &'a mut Texts,
    options: &'a Options,
    by_name: FxHashMap<Name, FileId>,
    by_real_path: FxHashMap<PathBuf, FileId>,
    unplaced_by_spelling: FxHashMap<String, FileId>,
}

impl<'a> FileIds<'a> {
    pub fn new(workspace: &'a Files, texts: &'a mut Texts, options: &'a Options) -> Self {
        Self {
            workspace,
            texts,
            options,
            by_name: [(Name::UNKNOWN, FileId::default())].into_iter().collect(),
            by_real_path: FxHashMap::default(),
            unplaced_by_spelling: FxHashMap::default(),
        }
    }

    pub(super) fn recorded(&mut self, name: Name, found: Findings, files: &mut Vec<File>) -> FileId {
        if let Some(&file) = self.by_name.get(&name) {
            return file;
        }
        let spelling = &found.profile.names[name];
        let file = match found.places.get(&name) {
            Some(Place::Mapped(path)) => self.mapped(path, files),
            Some(Place::Ambiguous(paths)) => {
                let candidates = paths.iter().map(|path| self.workspace.relative(path)).collect();
                self.unplaced(spelling, Unplaced::Ambiguous(candidates), files)
            }
            Some(Place::Library) => self.unplaced(spelling, Unplaced::Library, files),
            Some(Place::Missing) | None => self.unplaced(spelling, Unplaced::Missing, files),
        };
        self.by_name.insert(name, file);
        file
    }

    pub(super) fn mapped(&mut self, path: &Path, files: &mut Vec<File>) -> FileId {
        *self.by_real_path.entry(path.to_owned()).or_insert_with(|| {
            let name = self.workspace.relative(path);
            let external = self.options.external.is_match(&name) || is_library(&name);
            let source = Source { text: self.texts.get(path, self.workspace), external, shifted: false };
            add(File { name, source: Some(source), unplaced: None }, files)
        })
    }

    fn unplaced(&mut self, spelling: &str, why: Unplaced, files: &mut Vec<File>) -> FileId {
        let listed = self.unplaced_by_spelling.entry(normalise(spelling));
        *listed.or_insert_with(|| add(File { name: spelling.to_owned(), source: None, unplaced: Some(why) }, files))
    }
}

fn add(file: File, files: &mut Vec<File>) -> FileId {
    files.push(file);
    FileId::new(files.len() - 1)
}
