//! Turns paths of one folder into those of another, wherever they stand in a text.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Relocation {
    from: String,
    to: String,
}

fn is_of_a_name(next: char) -> bool {
    next.is_alphanumeric() || "-_.".contains(next)
}

impl Relocation {
    pub fn new(from: &Path, to: &Path) -> Self {
        let [from, to] = [from, to].map(|path| path.to_string_lossy().into_owned());
        Self { from, to }
    }

    pub fn text(&self, text: &str) -> String {
        let (mut moved, mut done) = (String::new(), 0);
        for (start, _) in text.match_indices(&self.from) {
            let (before, end) = (&text[..start], start + self.from.len());
            // A flag may be joined to its value, as in `-I/src`.
            let word = &before[before.trim_end_matches(is_of_a_name).len()..];
            let starts = word.is_empty() || word.starts_with('-') && word.len() == 2;
            // The copy may lie inside the original.
            let has_moved = self.to.starts_with(&self.from) && text[start..].starts_with(&self.to);
            if starts && !text[end..].starts_with(is_of_a_name) && !has_moved {
                moved.extend([&text[done..start], &self.to]);
                done = end;
            }
        }
        moved + &text[done..]
    }

    pub fn word(&self, word: &OsStr) -> OsString {
        (word.to_str()).map_or(word.to_owned(), |text| self.text(text).into())
    }

    pub fn path(&self, path: &Path) -> PathBuf {
        self.word(path.as_os_str()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_move_and_only_once() {
        let relocation = Relocation::new("/app".as_ref(), "/app/.cache/new".as_ref());
        let moved = relocation.text("/app:/apps:/usr/app/x --in=/app/a -I/app file:///app/b");
        let expected = "@:/apps:/usr/app/x --in=@/a -I@ file://@/b".replace('@', "/app/.cache/new");
        assert_eq!([&moved, &relocation.text(&moved)], [&expected; 2]);
    }
}
