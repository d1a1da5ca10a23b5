//! What a comparison is asked to do, and what it tells on the way.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::analysis::Estimate;
use crate::model::Bounds;

pub struct CompareOptions {
    /// A revision.
    pub base: Option<String>,
    pub command: Vec<OsString>,
    /// For a shell.
    pub build: Option<String>,
    /// A service's load, and how long it has in which to listen.
    pub bounds: Bounds,
    /// For the rounds. Copying and building are outside it.
    pub budget: Duration,
    pub with: Option<String>,
    pub python: Option<PathBuf>,
    /// The current folder and the workspace, with links resolved. The default is the one around it.
    pub folder: PathBuf,
    pub root: Option<PathBuf>,
    /// From `folder`: the paths that are linked, and those that are left out.
    pub shared: Vec<PathBuf>,
    pub skipped: Vec<PathBuf>,
}

/// What is being done.
#[derive(Clone, Copy)]
pub enum Stage {
    Copying,
    Building,
    /// The first run of each side, which may build too.
    WarmingUp,
    /// With the estimate so far.
    Timing(Option<Estimate>),
    Profiling(Option<Estimate>),
}
