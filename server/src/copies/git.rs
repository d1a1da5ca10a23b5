//! Asks git, and has it fill a copy, without a change to the repository that is asked.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Each of these would write to `.git`, start a daemon or leave files out.
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
];
/// Git sets these for a hook, from which we may have been started.
const OF_A_HOOK: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// The mode of a submodule in a listing.
const SUBMODULE: &str = "160000 ";

/// The top of a checkout.
#[derive(Clone, Copy)]
pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    fn command(self, words: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.0).stdin(Stdio::null());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.arg("--no-optional-locks").args(words);
        OF_A_HOOK.iter().for_each(|it| _ = command.env_remove(it));
        command
    }

    pub fn ask(self, words: &[&str]) -> Result<String> {
        let answer = run(&mut self.command(words))?;
        Ok(String::from_utf8_lossy(&answer).trim().to_owned())
    }

    pub fn commit(self, revision: &str) -> Option<String> {
        let name = format!("{revision}^{{commit}}");
        (self.ask(&["rev-parse", "--verify", "--end-of-options", &name])).ok()
    }

    pub fn is_shallow(self) -> bool {
        (self.ask(&["rev-parse", "--is-shallow-repository"])).is_ok_and(|answer| answer == "true")
    }

    /// For a command with `-z`.
    pub fn paths(self, words: &[&str]) -> Result<Vec<PathBuf>> {
        let answer = run(&mut self.command(words))?;
        let rows = answer.split(|&byte| byte == 0);
        Ok(rows.filter(|row| !row.is_empty()).map(path_of).collect())
    }

    /// Each submodule of a commit, with the commit that it is at.
    pub fn submodules(self, commit: &str) -> Result<Vec<(PathBuf, String)>> {
        let listing = self.ask(&["ls-tree", "-r", "-z", commit])?;
        let submodule = |row: &str| {
            let (facts, path) = row.strip_prefix(SUBMODULE)?.split_once('\t')?;
            Some((path.into(), facts.rsplit(' ').next()?.to_owned()))
        };
        Ok(listing.split('\0').filter_map(submodule).collect())
    }

    /// Makes `copy` a repository of its own at `commit`, which borrows the objects of this one. Many
    /// builds ask git for their version.
    pub fn lend_history(self, commit: &str, copy: &Path) -> Result<()> {
        let (own, copy) = (copy.join(".git"), Git(copy));
        let format = self.ask(&["rev-parse", "--show-object-format"])?;
        fs::create_dir_all(copy.0)?;
        copy.ask(&["init", "--template=", "--object-format", &format])?;
        let ours = |name| anyhow::Ok(self.0.join(self.ask(&["rev-parse", "--git-path", name])?));
        let objects = ours("objects")?.into_os_string().into_encoded_bytes();
        fs::write(own.join("objects/info/alternates"), objects)?;
        if self.is_shallow() {
            fs::copy(ours("shallow")?, own.join("shallow"))?;
        }
        let tags = self.ask(&["show-ref", "--tags"]).map(|tags| tags + "\n");
        fs::write(own.join("packed-refs"), tags.unwrap_or_default())?;
        fs::write(own.join("HEAD"), format!("{commit}\n"))?;
        self.with_index_of(copy.0, &["read-tree", commit], None)
    }

    /// Writes the files of a copy that has our history. Our settings apply, such as those for line
    /// ends and for large files.
    pub fn check_out(self, copy: &Path) -> Result<()> {
        let words = ["checkout-index", "--all", "--force", "--prefix"];
        self.with_index_of(copy, &words, Some(copy.join("").as_os_str()))
    }

    fn with_index_of(self, copy: &Path, words: &[&str], last: Option<&OsStr>) -> Result<()> {
        let mut command = self.command(words);
        let index = copy.join(".git/index");
        run(command.args(last).env("GIT_INDEX_FILE", index)).map(drop)
    }
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .output()
        .context("a comparison needs `git` on PATH")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = Vec::from_iter(complaint.split_whitespace()).join(" ");
    ensure!(output.status.success(), "git says: {complaint}");
    Ok(output.stdout)
}

fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}
