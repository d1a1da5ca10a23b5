//! Finds the text that a program was built from, when the source has been edited since.
//!
//! The edited file says nothing of the recorded lines. But if the same build has run before, that
//! run has the text that is wanted.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use crate::model::{File, FileId, Id, Placed, ProfiledText, Provenance, Source, TextOrigin};
use crate::source::{Files, lines};
use crate::store::Store;

/// Each costs the reading of a run, so no more than this many are tried.
const MAX_TRIED: usize = 8;

/// A file that is newer than what was built from it.
struct Edited<'a> {
    key: String,
    /// Those entries of `built_at` that are of this file.
    builds: BTreeMap<&'a String, &'a SystemTime>,
}

/// By their keys: the texts that earlier runs of the same build have for the files of `placed` that
/// are newer than it.
pub fn find(
    placed: &Placed,
    provenance: &Provenance,
    files: &Files,
) -> BTreeMap<String, Arc<ProfiledText>> {
    let edited = |(index, file): (usize, &File)| {
        let source = file.source.as_ref().filter(|it| is_newer_than_build(it))?;
        let frames = placed.frames.keys().iter();
        let frames = frames.filter(|frame| frame.file == FileId::new(index));
        let modules = frames.map(|frame| &*placed.names[frame.module]);
        let own = source.path.display().to_string();
        let builds = modules.chain([&*own]);
        let builds =
            BTreeMap::from_iter(builds.flat_map(|it| provenance.built_at.get_key_value(it)));
        let key = files.key(&source.path);
        (!builds.is_empty()).then_some(Edited { key, builds })
    };
    let mut wanted = Vec::from_iter(placed.files.iter().enumerate().filter_map(edited));
    let mut found = BTreeMap::new();
    let Some(&&built) = wanted.iter().flat_map(|it| it.builds.values()).min() else {
        return found;
    };
    // The first runs of a build are those from before the edit.
    let stored = Store::of(files.root()).list();
    let since = stored.iter().rev().filter(|run| run.info.date() >= built);
    for earlier in since.take(MAX_TRIED).filter_map(|run| run.read()) {
        let Provenance {
            built_at, texts, ..
        } = &earlier.provenance;
        wanted.retain(|file| {
            let mut builds = file.builds.iter();
            let is_same = builds.all(|(&output, &date)| built_at.get(output) == Some(date));
            let text = texts.get(&file.key);
            let text = text.filter(|text| is_same && text.origin == TextOrigin::Built);
            found.extend(text.map(|text| (file.key.clone(), text.clone())));
            text.is_none()
        });
        if wanted.is_empty() {
            break;
        }
    }
    found
}

pub fn is_newer_than_build(source: &Source) -> bool {
    source.text.origin == TextOrigin::NewerThanBinary
}

/// Whether a file's text as built differs from the one that it had when the program ran.
pub fn was_edited<'a>(source: &Source, at_start: impl Fn(&Path) -> Option<&'a str>) -> bool {
    let differs = |text| !lines(text).eq(lines(source.profiled_text()));
    source.text.origin == TextOrigin::Built && at_start(&source.path).is_some_and(differs)
}
