//! The two places that the server's settings come from.

use std::path::Path;

use serde_json::Value;

use crate::discover::Stamp;
use crate::engine::settings::{FILE_NAME, Settings};
use crate::model::Diagnostic;

/// `profhint.toml`, with the editor's settings over it.
#[derive(Default)]
pub struct SettingsLayers {
    pub editor: Value,
    /// The file as it last parsed, and its date and size when it was last read.
    file: Settings,
    stamp: Option<Stamp>,
    /// Its paths that lead outside. A checkout can change that without touching the file.
    outside: Vec<Diagnostic>,
    /// What is wrong in either.
    pub problems: Vec<Diagnostic>,
}

impl SettingsLayers {
    pub fn new(editor: Value) -> Self {
        Self {
            editor,
            ..Self::default()
        }
    }

    pub fn file_has_changed(&self, root: &Path) -> bool {
        Stamp::of(&root.join(FILE_NAME)) != self.stamp
            || self.file.clone().keep_inside(root) != self.outside
    }

    /// Reads the file again, and returns the settings in force.
    pub fn read(&mut self, root: &Path) -> Settings {
        self.stamp = Stamp::of(&root.join(FILE_NAME));
        match Settings::as_written(root) {
            Ok(read) => (self.file, self.problems) = read,
            // Half-typed TOML must not undo the settings that it held.
            Err(error) => self.problems = vec![error],
        }
        let mut settings = self.file.clone();
        self.outside = settings.keep_inside(root);
        self.problems.extend(self.outside.clone());
        self.problems
            .extend(settings.apply(&self.editor, "editor settings"));
        tracing::debug!(?root, ?settings, "read the settings");
        settings
    }
}
