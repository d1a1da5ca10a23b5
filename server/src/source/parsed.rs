//! A profiled text with the functions that it defines.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::mentions::Mentions;
use crate::languages::{Definition, Language, find_definitions, language_of};
use crate::model::ProfiledText;

/// A file's profiled text, which is parsed when its definitions are first asked for.
pub struct ParsedText {
    pub path: PathBuf,
    pub text: Arc<ProfiledText>,
    pub language: Option<&'static dyn Language>,
    definitions: OnceLock<Vec<Definition>>,
    mentions: OnceLock<Mentions>,
}

impl ParsedText {
    pub fn new(path: PathBuf, text: Arc<ProfiledText>) -> Self {
        let language = language_of(&path);
        Self {
            path,
            text,
            language,
            definitions: OnceLock::new(),
            mentions: OnceLock::new(),
        }
    }

    pub fn content(&self) -> &str {
        &self.text.content
    }

    pub fn definitions(&self) -> &[Definition] {
        let find = |language| find_definitions(language, self.content());
        self.definitions
            .get_or_init(|| self.language.map_or_else(Vec::new, find))
    }
}

/// One definition of one file.
#[derive(Clone)]
pub struct DefinitionRef {
    pub file: Arc<ParsedText>,
    /// Among the file's definitions.
    pub index: usize,
}

impl DefinitionRef {
    pub fn get(&self) -> &Definition {
        &self.file.definitions()[self.index]
    }

    pub fn contains(&self, line: u32) -> bool {
        self.get().lines.contains(&line)
    }

    /// This definition, and those of its file that it names, directly or through others.
    pub fn inlinable(&self) -> Vec<&Definition> {
        let (definitions, content) = (self.file.definitions(), self.file.content());
        let mentions = self
            .file
            .mentions
            .get_or_init(|| Mentions::new(definitions));
        let source = |index: usize| &content[definitions[index].bytes.clone()];
        let reached = mentions.reached_from(self.index, source);
        reached
            .into_iter()
            .map(|index| &definitions[index])
            .collect()
    }
}
