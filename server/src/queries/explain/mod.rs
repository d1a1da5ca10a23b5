//! Why a file or a line has the hints that it has: each decision on the way, and the remedy.

mod explanation;
mod file;
mod function;
mod line;
mod profile;

use std::path::Path;
use std::sync::Arc;

pub use explanation::Explanation;

use super::query::{CurrentTexts, Query};
use crate::workspace::Snapshot;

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
    match (file::mapping(&query, path, &mut told), line) {
        (Some(file), Some(line)) => line::one(&query, file, line, &mut told),
        (Some(file), None) => line::all(&query, file, &mut told),
        (None, _) => function::namesakes(&query, path, line, &mut told),
    }
    told
}

#[cfg(test)]
mod tests;
