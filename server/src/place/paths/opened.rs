//! Places a library's file that the user has opened. A profile alone never leads outside the
//! workspace.

use std::path::{Path, PathBuf};

use crate::model::paths::{base_name, is_absolute, normalise};
use crate::model::{MappedBy, Missing, Placed, Run, Unplaced};
use crate::place::findings::{PathMatch, PathMatches};

/// Whether a profile has code in a file that is not placed. `opened` has its links resolved.
pub fn has_dependency(placed: &Placed, opened: &Path) -> bool {
    placed.files.iter().any(|file| {
        matches!(
            file.unplaced,
            Some(Unplaced::Library | Unplaced::Missing(Missing::NoSuchName))
        ) && is_same(&file.name, opened)
    })
}

/// Maps the recorded paths that have no workspace file to the `opened` files that they name.
pub fn map(run: &Run, opened: &[PathBuf], paths: &mut PathMatches) {
    for (&name, path) in paths {
        let is_free = matches!(
            path,
            PathMatch::Library | PathMatch::Missing(Missing::NoSuchName)
        );
        if let Some(file) = opened
            .iter()
            .find(|file| is_free && is_same(&run.names[name], file))
        {
            *path = PathMatch::Mapped(file.clone(), MappedBy::Opened);
        }
    }
}

/// Whether `opened` is the recorded file, or the same file of the same release of a package.
fn is_same(recorded: &str, opened: &Path) -> bool {
    if opened
        .file_name()
        .is_none_or(|name| name != base_name(recorded))
    {
        return false;
    }
    let (recorded, spelt) = (normalise(recorded), normalise(&opened.to_string_lossy()));
    let leads_there = is_absolute(&recorded)
        && !recorded.starts_with("//")
        && dunce::canonicalize(&recorded).is_ok_and(|real| real == opened);
    let shared = recorded
        .rsplit('/')
        .zip(spelt.rsplit('/'))
        .take_while(|(a, b)| a == b);
    leads_there || shared.skip(1).any(|(folder, _)| names_a_release(folder))
}

/// `serde-1.0.2` or `errors@v0.9.1`.
fn names_a_release(folder: &str) -> bool {
    let version = folder.rsplit_once("@v").or_else(|| folder.rsplit_once('-'));
    version.is_some_and(|(_, version)| {
        version
            .split('.')
            .take(3)
            .filter(|part| part.starts_with(char::is_numeric))
            .count()
            == 3
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machines_file_is_the_same_only_in_the_same_release() {
        let opened = Path::new("/home/me/registry/serde-1.0.2/src/de.rs");
        assert!(is_same("/build/cargo/serde-1.0.2/src/de.rs", opened));
        assert!(!is_same("/build/cargo/serde-1.0.3/src/de.rs", opened));
        assert!(!is_same("src/de.rs", opened));
        assert!(is_same(
            "example.com/x@v0.9.1/a.go",
            Path::new("/go/mod/example.com/x@v0.9.1/a.go")
        ));
    }
}
