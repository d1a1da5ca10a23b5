//! What the user says about where source and binaries are, and how hard to look for them.

use std::path::PathBuf;

use anyhow::Result;
use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::model::Source;

/// The settings that bear on placing one profile.
#[derive(Clone, Default)]
pub struct PlacingOptions {
    /// Recorded prefixes and their replacements.
    pub path_map: Vec<(String, String)>,
    /// Binaries, debug files, and folders that hold them.
    pub binaries: Vec<PathBuf>,
    /// Workspace files that count as library code.
    pub external: GlobSet,
    /// Files of libraries that the user has opened, and that get hints therefore.
    pub opened: Vec<PathBuf>,
    /// For a baseline: the files of the run that it is compared with, which show what was renamed.
    pub compared_with: Vec<Source>,
}

/// How much work to do before anything is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a first view: no binaries, and no search of the workspace where the profile has lines.
    Quick,
    Full,
}

/// A pattern also stands for everything in a folder that it matches.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns
        .iter()
        .map(|pattern| pattern.trim_start_matches("./").trim_end_matches('/'))
    {
        set.add(Glob::new(pattern)?)
            .add(Glob::new(&format!("{pattern}/**"))?);
    }
    Ok(set.build()?)
}
