//! What the user asked to record, which is kept for `--again`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::command_line::CommandLine;
use crate::store::Store;

/// In the workspace's folder of the store, where no clone can put one. It is disposable.
const FILE_NAME: &str = "again.json";

/// A command, and how to record it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub line: CommandLine,
    pub folder: PathBuf,
    pub with: Option<String>,
    pub memory: bool,
    pub repeat: usize,
    /// The interpreter that the user has chosen in the editor.
    pub python: Option<PathBuf>,
}

impl Request {
    pub fn keep(&self, store: &Store) -> Result<()> {
        store.write_note(FILE_NAME, &serde_json::to_vec(self)?)
    }

    pub fn last(store: &Store) -> Result<Self> {
        let note = store.read_note(FILE_NAME);
        note.and_then(|json| serde_json::from_slice(&json).ok())
            .context("nothing was recorded here yet; name a command after `--`")
    }
}
