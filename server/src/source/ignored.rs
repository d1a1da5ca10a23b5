//! Which files git ignores, by the `.gitignore` files of the workspace.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

/// The rules of each folder, read when they are first needed.
#[derive(Default)]
pub struct Ignored(Mutex<FxHashMap<PathBuf, Gitignore>>);

impl Ignored {
    /// The rules nearest to the file decide.
    pub fn has(&self, file: &Path, root: &Path, read: fn(&Path) -> Option<String>) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(root));
        let verdict = folders.find_map(|folder| {
            let rules = known.entry(folder.to_owned()).or_insert_with(|| {
                rules(
                    folder,
                    &read(&folder.join(".gitignore")).unwrap_or_default(),
                )
            });
            let found = rules.matched_path_or_any_parents(file, false);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict.unwrap_or(false)
    }
}

fn rules(folder: &Path, text: &str) -> Gitignore {
    let mut rules = GitignoreBuilder::new(folder);
    for line in text.lines() {
        // As in git, a pattern that makes no sense matches nothing.
        rules.add_line(None, line).ok();
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
