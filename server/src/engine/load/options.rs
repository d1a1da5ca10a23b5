//! What loading one run needs to know besides its files.

use std::path::PathBuf;
use std::sync::Arc;

use crate::formats::ReadOptions;
use crate::source::{Files, PlacingOptions};

/// The workspace, and the settings that apply to one run.
#[derive(Clone, Default)]
pub struct LoadOptions {
    pub root: PathBuf,
    /// The source below `root`, if the caller has a view of it already.
    pub files: Option<Arc<Files>>,
    pub reading: ReadOptions,
    pub placing: PlacingOptions,
    /// The commit that was profiled, as the user named it.
    pub revision: Option<String>,
    /// The revision was given for this very profile, by a flag or by `perProfile`.
    pub is_own_revision: bool,
}

impl LoadOptions {
    pub(super) fn files(&mut self) -> Arc<Files> {
        let of_root = || Arc::new(Files::new(&self.root, &[]));
        self.files.get_or_insert_with(of_root).clone()
    }
}
