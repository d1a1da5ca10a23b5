//! Lists the placed profile's files, each once, however the recording spells it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::languages::{is_in_python_environment, is_library, is_vendored};
use crate::model::paths::normalise;
use crate::model::{File, FileId, Id, Missing, Name, Source, Unplaced};
use crate::place::findings::{Findings, PathMatch};
use crate::source::{Files, PlacingOptions, Texts};

/// Gives out the ids of `Placed::files`, adding a file when it is first met.
pub struct FileIds<'a, 'texts> {
    found: Findings<'a>,
    workspace: &'a Files,
    texts: &'a mut Texts<'texts>,
    options: &'a PlacingOptions,
    by_name: FxHashMap<Name, FileId>,
    by_real_path: FxHashMap<PathBuf, FileId>,
    unplaced_by_spelling: FxHashMap<String, FileId>,
}

impl<'a, 'texts> FileIds<'a, 'texts> {
    pub fn new(
        found: Findings<'a>,
        workspace: &'a Files,
        texts: &'a mut Texts<'texts>,
        options: &'a PlacingOptions,
    ) -> Self {
        Self {
            found,
            workspace,
            texts,
            options,
            by_name: [(Name::UNKNOWN, FileId::default())].into_iter().collect(),
            by_real_path: FxHashMap::default(),
            unplaced_by_spelling: FxHashMap::default(),
        }
    }

    /// What a workspace file is called in a placed profile.
    pub fn name(&self, path: &Path) -> String {
        self.workspace.relative(path)
    }

    /// The file that a recorded path stands for.
    pub fn recorded(&mut self, name: Name, files: &mut Vec<File>) -> FileId {
        if let Some(&file) = self.by_name.get(&name) {
            return file;
        }
        let spelling = &*self.found.run.names[name];
        let file = match self.found.paths.get(&name) {
            Some(PathMatch::Mapped(path, by)) => {
                let file = self.mapped(path, files);
                if let Some(source) = &mut files[file.index()].source {
                    source.recorded_as.push((spelling.to_owned(), by.clone()));
                }
                file
            }
            Some(PathMatch::Ambiguous(paths)) => {
                let candidates = paths.iter().map(|path| self.name(path)).collect();
                self.unplaced(spelling, Unplaced::Ambiguous(candidates), files)
            }
            Some(PathMatch::Library) => self.unplaced(spelling, Unplaced::Library, files),
            Some(PathMatch::Missing(why)) => {
                self.unplaced(spelling, Unplaced::Missing(why.clone()), files)
            }
            None => self.unplaced(spelling, Unplaced::Missing(Missing::NoSuchName), files),
        };
        self.by_name.insert(name, file);
        file
    }

    /// The workspace file at a real path.
    pub fn mapped(&mut self, path: &Path, files: &mut Vec<File>) -> FileId {
        if let Some(&file) = self.by_real_path.get(path) {
            return file;
        }
        let (name, text) = (self.name(path), self.texts.get(path).text.clone());
        let external = self.options.external.is_match(&name)
            || is_library(&name)
            || is_vendored(&name)
            || is_in_python_environment(path)
            || self.options.opened.iter().any(|opened| opened == path);
        tracing::debug!(file = name, from = ?text.origin, external, "took the profiled text");
        let source = Source {
            path: path.to_owned(),
            text,
            recorded_as: Vec::new(),
            external,
            shifted: false,
            maybe_shifted: Vec::new(),
            generated: Vec::new(),
            strays: Vec::new(),
        };
        let file = add(
            File {
                name,
                source: Some(source),
                unplaced: None,
            },
            files,
        );
        self.by_real_path.insert(path.to_owned(), file);
        file
    }

    fn unplaced(&mut self, spelling: &str, why: Unplaced, files: &mut Vec<File>) -> FileId {
        let listed = self.unplaced_by_spelling.entry(normalise(spelling));
        *listed.or_insert_with(|| {
            add(
                File {
                    name: spelling.to_owned(),
                    source: None,
                    unplaced: Some(why),
                },
                files,
            )
        })
    }
}

fn add(file: File, files: &mut Vec<File>) -> FileId {
    files.push(file);
    FileId::new(files.len() - 1)
}
