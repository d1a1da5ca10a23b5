//! Why a file or a line has the hints that it has: each decision on the way, and the remedy.

mod explanation;
mod file;
mod function;
mod line;
mod no_cost;
mod no_lines;
mod profile;
mod summary;
mod unmapped;

use std::path::Path;

pub use explanation::Explanation;

use super::words::Words;
use crate::discover::display_path;
use crate::engine::FolderState;
use crate::queries::{CurrentTexts, Query};

/// `path` has its links resolved. Without `line`, the answer is about the whole file.
pub fn explain(
    folder: &FolderState,
    path: &Path,
    line: Option<u32>,
    texts: impl CurrentTexts + 'static,
) -> Explanation {
    let mut told = Explanation::new(&display_path(path, &folder.root), line);
    let Some(snapshot) = folder.snapshot.clone() else {
        profile::absent(folder, &mut told);
        return told;
    };
    let query = Words(Query::new(snapshot, Some(path.to_owned()), texts));
    profile::shown(&query, folder, &mut told);
    match (file::mapping(&query, path, line, &mut told), line) {
        (Some(file), Some(line)) => line::explain(&query, file, line, &mut told),
        (Some(file), None) => summary::explain(&query, file, &mut told),
        (None, _) => {}
    }
    told
}

#[cfg(test)]
mod tests;
