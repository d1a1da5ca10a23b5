//! Finds the text that was profiled: in git, in the run, or in the file as it is first seen.
//!
//! Every recorded line number refers to that text, so a later edit must not replace it. A text that
//! the run already has therefore wins over the file, unless it was in doubt and the file's date now
//! shows the file to be the one that ran. docs/placing.md lists the sources in their order.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use super::edits::lines;
use super::files::Files;
use super::git::{Revision, older_commit_checked_out_since};
use super::parsed::ParsedText;
use super::read::read_text;
use crate::model::paths::is_absolute;
use crate::model::{ProfiledText, Provenance, TextOrigin};

/// A checkout writes source and profile within moments of each other, in either order.
const SAME_MOMENT: Duration = Duration::from_millis(500);

/// The profiled texts of one run. Each is decided when it is first asked for.
pub struct Texts<'a> {
    provenance: &'a Provenance,
    files: &'a Files,
    revision: Option<Revision>,
    /// By file: the date of the newest binary that has its code.
    built_at: FxHashMap<PathBuf, SystemTime>,
    /// By the file that it was renamed to: the text of one that is gone.
    renamed: FxHashMap<PathBuf, Arc<ProfiledText>>,
    found: FxHashMap<PathBuf, Arc<ParsedText>>,
    /// An older commit that was checked out after the recording. Git is asked on first need.
    checkout: Option<Option<Revision>>,
}

impl<'a> Texts<'a> {
    pub fn new(provenance: &'a Provenance, files: &'a Files) -> Self {
        let open = |commit: &String| Revision::open(files.root(), commit).ok();
        let revision = provenance.commit.as_ref().and_then(open);
        Self {
            provenance,
            files,
            revision,
            built_at: FxHashMap::default(),
            renamed: FxHashMap::default(),
            found: FxHashMap::default(),
            checkout: None,
        }
    }

    /// Gives the date of each file's binary. Those files' texts are decided afresh, since a date can
    /// make a text certain.
    pub fn set_build_dates(&mut self, built_at: FxHashMap<PathBuf, SystemTime>) {
        self.found.retain(|path, _| !built_at.contains_key(path));
        self.built_at = built_at;
    }

    /// The path and the profiled text of a file that is gone, and that a recorded path ends in.
    pub fn former(&mut self, recorded: &str) -> Option<(String, Arc<ProfiledText>)> {
        let starts = recorded.match_indices('/').map(|(at, _)| at + 1);
        let ends = [0].into_iter().chain(starts).map(|at| &recorded[at..]);
        for end in ends.filter(|end| !is_absolute(end) && !end.starts_with("..")) {
            let known = self.provenance.texts.get(end).cloned();
            let committed = || self.committed(&self.files.root().join(end));
            if let Some(text) = known
                .filter(|text| !text.origin.is_doubted())
                .or_else(committed)
            {
                return self
                    .files
                    .inside(end)
                    .is_none()
                    .then(|| (end.to_owned(), text));
            }
        }
        None
    }

    /// Takes a file to be what a `former` one is called now.
    pub fn rename(&mut self, text: Arc<ProfiledText>, to: &Path) {
        self.found.remove(to);
        self.renamed.insert(to.to_owned(), text);
    }

    /// The profiled text of a workspace file.
    pub fn get(&mut self, path: &Path) -> Arc<ParsedText> {
        if let Some(found) = self.found.get(path) {
            return found.clone();
        }
        let renamed = self.renamed.get(path).cloned();
        let is_renamed = renamed.is_some();
        let text = renamed.unwrap_or_else(|| self.known_or_current(path));
        let is_certain =
            is_renamed || text.origin == TextOrigin::Built && !self.provenance.is_own_commit;
        let text = if is_certain {
            text
        } else {
            self.committed(path).unwrap_or(text)
        };
        let parsed = self.files.parsed(path, text);
        self.found.insert(path.to_owned(), parsed.clone());
        parsed
    }

    /// Parses another text of a file, such as the one that a transpiler made of it.
    pub fn parse_other(&self, path: &Path, content: &str) -> Arc<ParsedText> {
        let (content, origin) = (content.to_owned(), TextOrigin::FirstRead);
        self.files
            .parsed(path, Arc::new(ProfiledText { content, origin }))
    }

    /// Where a text that only its date vouches for starts to differ from that of a commit which has
    /// been checked out since, and which is old enough to be the profiled one too.
    pub fn first_line_changed_by_checkout(&mut self, path: &Path) -> Option<u32> {
        let (text, root) = (self.get(path), self.files.root());
        let provenance = self.provenance;
        // The texts of a run file, and those that `record` took, are no guess.
        let is_guess = text.text.origin == TextOrigin::FirstRead
            && !provenance.is_own_commit
            && provenance.witnessed.is_none();
        let is_from_earlier = self.known(path).is_some_and(|known| *known == text.text);
        if !is_guess || !is_from_earlier || read_text(path)? == text.content() {
            return None;
        }
        let checkout = self.checkout.get_or_insert_with(|| {
            let commit = older_commit_checked_out_since(root, provenance.recorded_at?)?;
            Revision::open(root, &commit).ok()
        });
        let other = checkout.as_mut()?.read(&self.files.relative(path))?;
        let mut pairs = lines(text.content()).zip(lines(&other));
        Some(pairs.position(|(first, other)| first != other)? as u32 + 1)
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
        let witnessed = self.provenance.witnessed.as_deref();
        if let Some((modified, content)) = witnessed.and_then(|seen| seen.texts.get(path)) {
            if let Some(built) = self.known(path).filter(|it| it.origin == TextOrigin::Built) {
                return built.clone();
            }
            let origin = match self.built_at.get(path) {
                Some(built) if modified > built => TextOrigin::NewerThanBinary,
                Some(_) => TextOrigin::Built,
                // What ran may have been generated from an earlier text.
                None => TextOrigin::FirstRead,
            };
            return Arc::new(ProfiledText {
                content: content.clone(),
                origin,
            });
        }
        let file = path.metadata().ok();
        let modified = file.as_ref().and_then(|file| file.modified().ok());
        let moved_in = file.as_ref().and_then(moved_in_at);
        let started = witnessed.map(|seen| seen.started);
        let dates = started.or(self.provenance.recorded_at).zip(modified);
        let is_newer = dates.is_some_and(|(recorded, modified)| modified > recorded + SAME_MOMENT);
        let origin = match self.built_at.get(path).zip(modified) {
            _ if is_newer => TextOrigin::Assumed,
            Some((&built, modified)) if modified > built => TextOrigin::NewerThanBinary,
            Some((&built, _)) if moved_in.is_none_or(|moved| moved <= built) => TextOrigin::Built,
            _ => TextOrigin::FirstRead,
        };
        // A doubted text gives way to a file that is old enough after all, and one that was read
        // before its binary was known gives way to what that binary says of it.
        let gives_way = |known: &ProfiledText| match (known.origin, origin) {
            _ if self.provenance.is_from_elsewhere => false,
            (TextOrigin::FirstRead, TextOrigin::Built | TextOrigin::NewerThanBinary) => true,
            (known, now) => known.is_doubted() && !now.is_doubted(),
        };
        match self.known(path).filter(|known| !gives_way(known)) {
            Some(known) => known.clone(),
            None => Arc::new(ProfiledText {
                content: read_text(path).unwrap_or_default(),
                origin,
            }),
        }
    }

    /// The text that the run already has for a file. If the run is from another checkout, that is
    /// the one text whose path ends most like the file's.
    fn known(&self, path: &Path) -> Option<&Arc<ProfiledText>> {
        let (key, texts) = (self.files.key(path), &self.provenance.texts);
        if texts.contains_key(&key) || !self.provenance.is_from_elsewhere {
            return texts.get(&key);
        }
        let shared = |other: &str| {
            key.rsplit('/')
                .zip(other.rsplit('/'))
                .take_while(|(a, b)| a == b)
                .count()
        };
        let most = texts
            .keys()
            .map(|other| shared(other))
            .max()
            .filter(|&most| most > 0)?;
        let mut best = texts.iter().filter(|(other, _)| shared(other) == most);
        best.next()
            .filter(|_| best.next().is_none())
            .map(|(_, text)| text)
    }
}

/// When a file was last written or put in its place. `mv` and `cp -p` keep an old file's date.
pub fn moved_in_at(file: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(
            file.ctime().try_into().ok()?,
            file.ctime_nsec().try_into().ok()?,
        );
        Some(SystemTime::UNIX_EPOCH + since)
    }
    #[cfg(not(unix))]
    file.created().ok()
}

#[cfg(test)]
mod tests {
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
            texts: known
                .map(|origin| ("a.c".into(), text(origin)))
                .into_iter()
                .collect(),
            ..Provenance::default()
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
