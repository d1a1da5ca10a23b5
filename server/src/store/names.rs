//! The names of runs, and how a name or an id is found.
//!
//! A name is first sought among the workspace's own runs. But a user who says "before" means the
//! project, so it is next sought in the project's other worktrees, and last where its runs may have
//! been left when it was moved.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::disk::{paths_in, remove, replace};
use super::file;
use super::runs::Store;
use super::stored_run::{NAME_EXTENSION, StoredRun, newest_first};
use super::workspaces::Workspaces;
use crate::model::{Code, Diagnostic};
use crate::source::{find_commit, read_text};

/// What `@` can stand before, besides ids and names.
pub const LATEST: &str = "latest";
pub const PREVIOUS: &str = "previous";
/// The longest name of a run, in bytes.
const MAX_NAME: usize = 100;

impl Store {
    /// Its own runs and the project's other named ones, newest first.
    pub fn list_with_relatives(&self) -> Vec<StoredRun> {
        let mut runs = self.list();
        let mut others = self.named_in(Workspaces::relatives);
        if runs.is_empty() && others.is_empty() {
            others = self.named_in(Workspaces::strays);
            others.retain(|run| self.fits(run));
        }
        for other in others {
            let is_it = |run: &StoredRun| run.name == other.name || run.info.id == other.info.id;
            if !runs.iter().any(is_it) {
                runs.push(other);
            }
        }
        newest_first(runs.into_iter())
    }

    /// The run with this name or id. The `@` may be left out, and so may the end of an id.
    pub fn find(&self, word: &str) -> Result<StoredRun> {
        let word = word.strip_prefix('@').unwrap_or(word);
        let is_named = |run: &StoredRun| run.name.as_deref() == Some(word);
        let has_id = |run: &StoredRun| !word.is_empty() && run.info.id.starts_with(word);
        let (own, others) = (self.list(), self.named_in(Workspaces::relatives));
        if let Some(named) = own.iter().chain(&others).find(|run| is_named(run)) {
            return Ok(named.clone());
        }
        let mut fitting = own.into_iter().chain(others).filter(has_id);
        if let Some(first) = fitting.next() {
            ensure!(
                fitting.all(|other| other.info.id == first.info.id),
                "the ids of several runs start with `{word}`; give more of it"
            );
            return Ok(first);
        }
        let mut strays = self.named_in(Workspaces::strays).into_iter();
        match strays.find(|run| (is_named(run) || has_id(run)) && self.fits(run)) {
            Some(run) => Ok(run),
            None => {
                bail!("this workspace has no stored run `@{word}`; `profhint runs` lists them")
            }
        }
    }

    fn named_in(&self, folders: fn(&Workspaces, &Path) -> Vec<PathBuf>) -> Vec<StoredRun> {
        let folders = (self.workspaces.iter()).flat_map(|all| folders(all, &self.root));
        newest_first(folders.flat_map(|folder| named_runs(&folder)))
    }

    /// Whether a run of an unknown workspace is of this project: most of its files are here, and
    /// either its commit is or one of them is unchanged.
    fn fits(&self, stored: &StoredRun) -> bool {
        let Some(run) = stored.read() else {
            return false;
        };
        let texts = &run.provenance.texts;
        let is_here = |path: &str| Path::new(path).is_relative() && self.root.join(path).is_file();
        let mut here = texts.iter().filter(|(path, _)| is_here(path));
        let has_commit = |commit: &String| find_commit(&self.root, commit).is_ok();
        2 * here.clone().count() > texts.len()
            && (here.any(|(path, text)| {
                read_text(&self.root.join(path)).as_ref() == Some(&text.content)
            }) || stored.info.commit.iter().any(has_commit))
    }

    pub fn check_name(name: &str) -> Result<()> {
        let name = name.strip_prefix('@').unwrap_or(name);
        ensure!(
            name.len() <= MAX_NAME
                && !name.contains(|next: char| next.is_control() || "/\\".contains(next)),
            "a name has at most {MAX_NAME} bytes, and no slash or control character"
        );
        ensure!(
            ![LATEST, PREVIOUS].contains(&name),
            "`@{name}` has a meaning already; choose another name"
        );
        Ok(())
    }

    /// A name belongs to one run of a workspace, so this takes it from any other, and returns what
    /// the user must hear of that. An empty one removes the name.
    pub fn name(&self, run: &StoredRun, name: &str) -> Result<Vec<Diagnostic>> {
        let name = name.strip_prefix('@').unwrap_or(name);
        let own = run.path.with_extension(NAME_EXTENSION);
        Self::check_name(name)?;
        // Two processes would each take the name from the other's run.
        let _lock = self.lock();
        if name.is_empty() {
            return remove(&own).map(|()| Vec::new());
        }
        ensure!(run.path.exists(), "@{} has just been removed", run.info.id);
        replace(&own, |out| Ok(out.write_all(name.as_bytes())?))?;
        let others = run.path.parent().into_iter().flat_map(named_runs);
        others
            .filter(|other| other.path != run.path && other.name.as_deref() == Some(name))
            .map(|other| {
                remove(&other.path.with_extension(NAME_EXTENSION))?;
                let (id, subject) = (&other.info.id, other.info.subject());
                let warning = Code::NameTaken.warning(format!(
                    "@{id}, a run of `{subject}`, has lost the name `{name}`, and may be removed"
                ));
                Ok(warning.remedy(format!("to keep it, use `profhint runs name @{id} NAME`")))
            })
            .collect()
    }
}

fn named_runs(folder: &Path) -> impl Iterator<Item = StoredRun> + use<> {
    let names = paths_in(folder).filter(|path| path.extension() == Some(NAME_EXTENSION.as_ref()));
    names.filter_map(|path| StoredRun::at(path.with_extension(file::EXTENSION)))
}
