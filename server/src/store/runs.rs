//! The runs of one workspace, in the user's data folder.
//!
//! Each file is written under another name and then renamed, and none refers to another. So
//! processes need no lock, and a crash or a full disk can lose only what was being written.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::eviction::{self, NAME_EXTENSION};
use super::file;
use super::info::RunInfo;
use crate::model::Run;

/// The longest name of a run, in bytes.
const MAX_NAME: usize = 100;
/// What `@` can stand before, besides ids and names.
pub const LATEST: &str = "latest";
pub const PREVIOUS: &str = "previous";

/// A workspace's folder in the store. It is made when the first file is written.
#[derive(Clone)]
pub struct Store {
    /// `None` if the user has no data folder.
    folder: Option<PathBuf>,
}

/// A run in the store.
#[derive(Clone, Debug)]
pub struct StoredRun {
    pub info: RunInfo,
    pub name: Option<String>,
    pub path: PathBuf,
}

impl Store {
    /// `root` has its links resolved.
    pub fn of(root: &Path) -> Self {
        let chosen = std::env::var_os("XDG_DATA_HOME")
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
        // Unit tests keep theirs in their scratch workspace, where nothing is searched.
        let base = if cfg!(test) {
            Some(root.join(".git"))
        } else {
            chosen.or_else(dirs::data_local_dir)
        };
        Self {
            folder: base.map(|base| base.join("profhint").join("runs").join(key_of(root))),
        }
    }

    fn path(&self, file_name: &str) -> Result<PathBuf> {
        Ok(self
            .folder
            .as_ref()
            .context("there is no data folder; set XDG_DATA_HOME")?
            .join(file_name))
    }

    fn path_of_run(&self, id: &str) -> Result<PathBuf> {
        self.path(&format!("{id}.{}", file::EXTENSION))
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.folder.is_some() && path.parent() == self.folder.as_deref()
    }

    /// The id of the run that a file of the store holds.
    pub fn id_at<'a>(&self, path: &'a Path) -> Option<&'a str> {
        path.file_stem()?
            .to_str()
            .filter(|_| self.holds(path) && path.is_file())
    }

    pub fn has(&self, id: &str) -> bool {
        self.path_of_run(id).is_ok_and(|path| path.is_file())
    }

    /// When a file was last added or removed.
    pub fn changed_at(&self) -> Option<std::time::SystemTime> {
        self.folder.as_ref()?.metadata().ok()?.modified().ok()
    }

    /// Newest first. A file that a newer release wrote, or that is damaged, is left out.
    pub fn list(&self) -> Vec<StoredRun> {
        let entries = self
            .folder
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let paths = entries.map(|entry| entry.path());
        let describe = |path: PathBuf| {
            let info = file::read_info(&mut BufReader::new(File::open(&path).ok()?)).ok()?;
            let name = fs::read_to_string(path.with_extension(NAME_EXTENSION)).ok();
            Some(StoredRun { info, name, path })
        };
        let runs = paths.filter(|path| path.extension().is_some_and(|end| end == file::EXTENSION));
        let mut runs: Vec<_> = runs.filter_map(describe).collect();
        runs.sort_by(|a, b| (b.info.recorded_at, &b.path).cmp(&(a.info.recorded_at, &a.path)));
        runs
    }

    /// The run with this name or id. The `@` may be left out, and so may the end of an id.
    pub fn find(&self, word: &str) -> Result<StoredRun> {
        let word = word.strip_prefix('@').unwrap_or(word);
        let runs = self.list();
        if let Some(named) = runs.iter().find(|run| run.name.as_deref() == Some(word)) {
            return Ok(named.clone());
        }
        let mut fitting = runs
            .into_iter()
            .filter(|run| !word.is_empty() && run.info.id.starts_with(word));
        match (fitting.next(), fitting.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => {
                bail!("the ids of several runs start with `{word}`; give more of it")
            }
            _ => bail!("this workspace has no stored run `@{word}`; `profhint runs` lists them"),
        }
    }

    pub fn read(&self, id: &str) -> Option<(RunInfo, Run)> {
        let input = File::open(self.path_of_run(id).ok()?).ok()?;
        let outcome = file::read(&mut BufReader::new(input));
        outcome
            .inspect_err(|error| tracing::warn!(id, %error, "a stored run was not used"))
            .ok()
    }

    /// Adds or replaces a run, and makes room for it.
    pub fn write(&self, info: &RunInfo, run: &Run) -> Result<()> {
        let path = self.path_of_run(&info.id)?;
        ensure!(
            !file::is_of_a_newer_release(&path),
            "a newer profhint has stored this run"
        );
        replace(&path, |out| file::write(info, run, out))?;
        eviction::make_room(&path);
        Ok(())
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

    /// A name belongs to one run, so this takes it from any other. An empty one removes the name.
    pub fn name(&self, run: &StoredRun, name: &str) -> Result<()> {
        let name = name.strip_prefix('@').unwrap_or(name);
        let own = run.path.with_extension(NAME_EXTENSION);
        if name.is_empty() {
            return remove(&own);
        }
        Self::check_name(name)?;
        replace(&own, |out| Ok(out.write_all(name.as_bytes())?))?;
        let runs = self.list();
        let mut others = runs
            .iter()
            .filter(|other| other.path != run.path && other.name.as_deref() == Some(name));
        others.try_for_each(|other| remove(&other.path.with_extension(NAME_EXTENSION)))
    }

    pub fn forget(&self, run: &StoredRun) -> Result<()> {
        remove(&run.path)?;
        remove(&run.path.with_extension(NAME_EXTENSION))
    }

    /// A small file beside the runs.
    pub fn read_note(&self, file_name: &str) -> Option<Vec<u8>> {
        fs::read(self.path(file_name).ok()?).ok()
    }

    pub fn write_note(&self, file_name: &str, content: &[u8]) -> Result<()> {
        replace(&self.path(file_name)?, |out| Ok(out.write_all(content)?))
    }
}

/// A file name that stands for a workspace.
pub fn key_of(root: &Path) -> String {
    format!("{:016x}", xxh3_64(root.as_os_str().as_encoded_bytes()))
}

/// Writes a file whole or not at all. Only the user can read it, since runs hold source.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = path.parent().context("it is in no folder")?;
        fs::create_dir_all(folder)?;
        let draft = tempfile::NamedTempFile::with_prefix_in(eviction::DRAFT_PREFIX, folder)?;
        let mut out = BufWriter::new(draft.as_file());
        content(&mut out)?;
        out.into_inner()
            .map_err(|failure| failure.into_error())?
            .sync_all()?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("{} was not written", path.display()))
}

/// Another process may have been quicker.
fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("{} was not removed", path.display()))
        }
        _ => Ok(()),
    }
}
