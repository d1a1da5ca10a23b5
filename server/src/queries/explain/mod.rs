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
use std::sync::Arc;

pub use explanation::Explanation;

use super::query::{CurrentTexts, Query};
use crate::engine::Snapshot;

/// `path` has its links resolved. Without `line`, the answer is about the whole file.
pub fn explain(
    snapshot: Arc<Snapshot>,
    path: &Path,
    line: Option<u32>,
    texts: impl CurrentTexts + 'static,
) -> Explanation {
    let mut told = Explanation::new(&snapshot.config.display(path), line);
    let Some(query) = Query::new(snapshot.clone(), Some(path.to_owned()), texts) else {
        profile::absent(&snapshot, &mut told);
        return told;
    };
    profile::shown(&query, &mut told);
    match (file::mapping(&query, path, line, &mut told), line) {
        (Some(file), Some(line)) => line::explain(&query, file, line, &mut told),
        (Some(file), None) => summary::explain(&query, file, &mut told),
        (None, _) => {}
    }
    told
}

#[cfg(test)]
mod tests;
