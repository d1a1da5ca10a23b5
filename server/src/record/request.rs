//! What the user asked to record, which is kept for `--again`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::binary::has_debug_info;
use super::command_line::CommandLine;
use crate::model::Bounds;
use crate::store::Store;

/// In the workspace's folder of the store, where no clone can put one. It is disposable.
const FILE_NAME: &str = "again.json";

/// What is to be recorded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Target {
    /// The request's line, which we start.
    #[default]
    Command,
    /// One that is running, with its folder. The request's line is its command.
    Process(u32, Option<PathBuf>),
    Address(String),
}

/// A command, and how to record it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub target: Target,
    pub bounds: Bounds,
    pub line: CommandLine,
    pub folder: PathBuf,
    pub with: Option<String>,
    pub memory: bool,
    pub repeat: usize,
    /// The interpreter that the user has chosen in the editor.
    pub python: Option<PathBuf>,
}

impl Request {
    /// Its paths are kept from the workspace's root, which may move.
    pub fn keep(&self, root: &Path) -> Result<()> {
        let kept = (self.clone()).with_paths(|path| path.strip_prefix(root).unwrap_or(path).into());
        Store::of(root).write_note(FILE_NAME, &serde_json::to_vec(&kept)?)
    }

    pub fn last(root: &Path) -> Result<Self> {
        let note = Store::of(root).read_note(FILE_NAME);
        let kept: Self = (note.and_then(|json| serde_json::from_slice(&json).ok()))
            .context("nothing was recorded here yet; name a command after `--`")?;
        Ok(kept.with_paths(|path| root.join(path).components().collect()))
    }

    fn with_paths(self, change: impl Fn(&Path) -> PathBuf) -> Self {
        Self {
            folder: change(&self.folder),
            python: self.python.as_deref().map(change),
            ..self
        }
    }

    /// The compiled program of the workspace that the command names, and so does not build.
    pub fn binary(&self, root: &Path) -> Option<PathBuf> {
        matches!(self.target, Target::Command).then_some(())?;
        let paths = self.line.words.iter().map(|word| self.folder.join(word));
        let mut paths = paths.flat_map(dunce::canonicalize);
        paths
            .find(|path| path.starts_with(root) && path.is_file() && has_debug_info(path).is_some())
    }
}
