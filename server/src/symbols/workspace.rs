//! Tells `binaries` where a workspace and its settings let it look.

use std::ops::Deref;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::binaries::{Binaries, Listing, Search};
use crate::source::{Files, PlacingOptions};

/// The binaries of a recording that was `written` then. None is open yet.
pub fn binaries_in<'a>(
    files: impl Deref<Target = Files> + Send + Sync + 'a,
    options: &PlacingOptions,
    written: Option<SystemTime>,
) -> Binaries<'a> {
    let root = files.root();
    let search = Search {
        root: root.to_owned(),
        chosen: Vec::from_iter(options.binaries.iter().map(|path| root.join(path))),
        path_map: options.path_map.clone(),
        written,
    };
    Binaries::new(search, files)
}

impl<F: Deref<Target = Files> + Send + Sync> Listing for F {
    fn files_named(&self, name: &str) -> &[PathBuf] {
        self.named(name)
    }
}
