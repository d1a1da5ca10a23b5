//! Keeps a recording's profiled texts, so that edits can still be followed after a restart.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::model::{ProfiledText, TextOrigin};
use crate::source::Cache;

const CACHE: Cache = Cache("texts");

/// By path from the workspace root.
pub type KnownTexts = BTreeMap<String, Arc<ProfiledText>>;

/// The texts that were saved for a recording in this workspace.
pub fn read(fingerprint: u64, root: &Path) -> KnownTexts {
    let stored = CACHE
        .read((fingerprint, root))
        .and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let stored: BTreeMap<String, (String, bool)> = stored.unwrap_or_default();
    let text = |(content, is_assumed)| {
        let origin = if is_assumed {
            TextOrigin::Assumed
        } else {
            TextOrigin::FirstRead
        };
        Arc::new(ProfiledText { content, origin })
    };
    stored
        .into_iter()
        .map(|(path, stored)| (path, text(stored)))
        .collect()
}

/// Replaces what was saved.
pub fn write(fingerprint: u64, root: &Path, texts: &KnownTexts) {
    let entries = texts
        .iter()
        .map(|(path, text)| (path, (&text.content, text.origin == TextOrigin::Assumed)));
    if let Ok(bytes) = serde_json::to_vec(&entries.collect::<BTreeMap<_, _>>()) {
        CACHE.write((fingerprint, root), &bytes);
    }
}
