//! Which files git ignores.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use super::git::{common_git_folder, repository_top};
use super::read::read_text;

/// The rules of each folder, read when they are first needed.
#[derive(Default)]
pub struct Ignored(Mutex<FxHashMap<PathBuf, Gitignore>>);

impl Ignored {
    /// By the `.gitignore` files from `root` down. The rules nearest to the file decide.
    pub fn has(&self, file: &Path, root: &Path) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(root));
        let verdict = folders.find_map(|folder| {
            let rules = known.entry(folder.to_owned()).or_insert_with(|| {
                rules(
                    folder,
                    &read_text(&folder.join(".gitignore")).unwrap_or_default(),
                )
            });
            let found = rules.matched_path_or_any_parents(file, false);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict.unwrap_or(false)
    }
}

/// The files that the user keeps out of git, by any of git's rules. They often hold secrets.
#[derive(Default)]
pub struct Private {
    ignored: Ignored,
    /// By repository: its `info/exclude`, and the user's own rules.
    excludes: FxHashMap<PathBuf, [Gitignore; 2]>,
}

impl Private {
    /// `root` is the workspace, which need be no repository.
    pub fn has(&mut self, file: &Path, root: &Path) -> bool {
        // A repository around the workspace has a say, and so has one inside it.
        let tops = [root, file].map(repository_top);
        let mut is_excluded = |top: &Path| {
            let all = self.excludes.entry(top.to_owned()).or_insert_with(|| {
                let path = common_git_folder(top).map(|git| git.join("info/exclude"));
                let own = path.and_then(|path| read_text(&path)).unwrap_or_default();
                [
                    rules(top, &own),
                    GitignoreBuilder::new(top).build_global().0,
                ]
            });
            let below = file.strip_prefix(top).ok();
            let matches = |rules: &Gitignore| {
                below.is_some_and(|it| rules.matched_path_or_any_parents(it, false).is_ignore())
            };
            all.iter().any(matches)
        };
        tops.into_iter().flatten().any(&mut is_excluded)
            || (tops.into_iter().flatten().chain([root])).any(|top| self.ignored.has(file, top))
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
