//! Takes the source as it is when a recording starts.

use std::cmp::Reverse;
use std::time::SystemTime;

use rayon::prelude::*;

use super::files::Files;
use super::read::read_text;
use crate::model::Witnessed;

/// Beyond this many bytes, only the files that were edited last are taken. The others are judged
/// by their dates, as for any profile.
const MAX_BYTES: u64 = 128 << 20;

pub fn take_texts(files: &Files) -> Witnessed {
    let started = SystemTime::now();
    let paths: Vec<_> = files.sources().collect();
    let describe = |path: &&std::path::PathBuf| {
        let file = path.metadata().ok()?;
        Some((file.modified().ok()?, file.len(), (*path).clone()))
    };
    let mut found: Vec<_> = paths.par_iter().filter_map(describe).collect();
    found.sort_unstable_by_key(|&(modified, ..)| Reverse(modified));
    let mut bytes = 0;
    found.retain(|(_, size, _)| {
        bytes += size;
        bytes <= MAX_BYTES
    });
    let texts = found.into_par_iter().filter_map(|(modified, _, path)| {
        let text = read_text(&path)?;
        Some((path, (modified, text)))
    });
    Witnessed {
        started,
        texts: texts.collect(),
        scripts: Default::default(),
    }
}
