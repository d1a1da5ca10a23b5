//! Finds the text that was profiled: in git, in the run, or in the file as it is first seen.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::files::{Files, read_text};
use super::git::Revision;
use super::parsed::ParsedText;
use crate::model::{ProfiledText, Provenance, TextOrigin};

/// A checkout writes source and profile within moments of each other, in either order.
const SAME_MOMENT: Duration = Duration::from_millis(500);

/// The profiled texts of one run. Each is decided when it is first asked for.
pub struct Texts<'a> {
    provenance: &'a Provenance,
    files: &'a Files,
    revision: Option<Revision>,
    found: FxHashMap<PathBuf, Arc<ParsedText>>,
}

impl<'a> Texts<'a> {
    pub fn new(provenance: &'a Provenance, files: &'a Files) -> Self {
        let open = |commit: &String| Revision::open(files.root(), commit).ok();
        let revision = provenance.commit.as_ref().and_then(open);
        Self {
            provenance,
            files,
            revision,
            found: FxHashMap::default(),
        }
    }

    pub fn get(&mut self, path: &Path) -> Arc<ParsedText> {
        if let Some(found) = self.found.get(path) {
            return found.clone();
        }
        let text = self
            .committed(path)
            .unwrap_or_else(|| self.known_or_current(path));
        let parsed = self.files.parsed(path, text);
        self.found.insert(path.to_owned(), parsed.clone());
        parsed
    }

    fn committed(&mut self, path: &Path) -> Option<Arc<ProfiledText>> {
        let revision = self
            .revision
            .as_mut()
            .filter(|_| path.starts_with(self.files.root()))?;
        let content = revision.read(&self.files.relative(path))?;
        Some(Arc::new(ProfiledText {
            content,
            origin: TextOrigin::Commit,
        }))
    }

    fn known_or_current(&self, path: &Path) -> Arc<ProfiledText> {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let dates = self.provenance.recorded_at.zip(modified);
        let is_newer = dates.is_some_and(|(recorded, modified)| modified > recorded + SAME_MOMENT);
        match self.provenance.texts.get(&self.files.key(path)) {
            // An assumed text gives way to a file that is no longer newer than the profile.
            Some(known) if is_newer || known.origin != TextOrigin::Assumed => known.clone(),
            _ => Arc::new(ProfiledText {
                content: read_text(path).unwrap_or_default(),
                origin: if is_newer {
                    TextOrigin::Assumed
                } else {
                    TextOrigin::FirstRead
                },
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::testing::Folder;

    /// The profiled text of a file that now holds "current".
    fn profiled(is_newer: bool, known: Option<TextOrigin>) -> String {
        let folder = Folder::with(&[("a.c", "current")]);
        let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
        let text = |origin| {
            Arc::new(ProfiledText {
                content: "known".into(),
                origin,
            })
        };
        let provenance = Provenance {
            recorded_at: Some(if is_newer { now - hour } else { now + hour }),
            commit: None,
            texts: known
                .map(|origin| ("a.c".into(), text(origin)))
                .into_iter()
                .collect(),
        };
        let found = Texts::new(&provenance, &folder.files()).get(&folder.root.join("a.c"));
        format!("{} {:?}", found.content(), found.text.origin)
    }

    #[test]
    fn a_known_text_wins_unless_it_was_assumed_and_the_file_is_old_enough() {
        assert_eq!(profiled(false, None), "current FirstRead");
        assert_eq!(profiled(true, None), "current Assumed");
        assert_eq!(
            profiled(true, Some(TextOrigin::FirstRead)),
            "known FirstRead"
        );
        assert_eq!(profiled(true, Some(TextOrigin::Assumed)), "known Assumed");
        assert_eq!(
            profiled(false, Some(TextOrigin::Assumed)),
            "current FirstRead"
        );
    }
}
