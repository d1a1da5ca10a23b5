//! Finds a workspace's repository, and reads files as they were at a commit.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::read::read_text;

/// The files of one commit. One `git cat-file --batch` serves them all.
pub struct Revision {
    root: PathBuf,
    commit: String,
    /// By folder. `None` for one that the commit does not have as a submodule.
    submodules: FxHashMap<String, Option<Revision>>,
    process: Child,
    replies: BufReader<ChildStdout>,
}

fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    // A lazy fetch would run the transport that the repository's own configuration names.
    command
        .current_dir(root)
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "none")
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// The full hash of the commit that a branch, tag or short hash names.
pub fn find_commit(root: &Path, revision: &str) -> Result<String> {
    let lookup = git(root)
        .args([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .stderr(Stdio::piped())
        .output();
    let lookup = lookup.context("`revision` needs `git` on PATH")?;
    // With `--quiet`, git says nothing if all that is wrong is the name.
    let complaint = String::from_utf8_lossy(&lookup.stderr);
    let complaint = complaint.split_whitespace().collect::<Vec<_>>().join(" ");
    ensure!(
        lookup.status.success() || complaint.is_empty(),
        "`revision` is `{revision}`, but git says: {complaint}"
    );
    ensure!(
        lookup.status.success(),
        "`revision` is `{revision}`, which is no commit of this repository; \
         fetch it, or correct the setting"
    );
    Ok(String::from_utf8_lossy(&lookup.stdout).trim().to_owned())
}

/// The nearest folder at or above `folder` that is a checkout.
pub fn repository_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The `.git` folder that a checkout shares with its other worktrees.
pub fn common_git_folder(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    let Some(link) = read_text(&dot_git) else {
        return Some(dot_git);
    };
    let own = top.join(link.strip_prefix("gitdir:")?.trim());
    let common = read_text(&own.join("commondir")).unwrap_or_default();
    Some(own.join(common.trim()))
}

/// The commit that is checked out, if it existed at `date` and was checked out only afterwards.
pub fn older_commit_checked_out_since(root: &Path, date: SystemTime) -> Option<String> {
    // Checking a signature would run the program that the repository's configuration names.
    let log = git(root)
        .args([
            "log",
            "--no-show-signature",
            "--walk-reflogs",
            "-n64",
            "--date=unix",
        ])
        .args(["--format=%H %ct %gd %gs", "HEAD", "--"])
        .output();
    let log = String::from_utf8_lossy(&log.ok()?.stdout).into_owned();
    let head = log.split(' ').next()?;
    // The newest entry is first. A stash or a new branch adds one, and leaves the commit as it is.
    let arrival = log.lines().take_while(|row| row.starts_with(head)).last()?;
    let [_, committed, entry, action, ..] = Vec::from_iter(arrival.split(' '))[..] else {
        return None;
    };
    let arrived = entry.strip_prefix("HEAD@{")?.strip_suffix('}')?;
    let seconds = committed.parse::<u64>().ok()?..=arrived.parse().ok()?;
    let is_between = seconds.contains(&date.duration_since(UNIX_EPOCH).ok()?.as_secs());
    (is_between && !action.starts_with("commit")).then(|| head.to_owned())
}

/// `None` if git does not track the file.
pub fn text_at_head(path: &Path) -> Option<String> {
    let folder = path.parent()?;
    repository_top(folder)?;
    (Revision::open(folder, "HEAD").ok()?).read_own(path.file_name()?.to_str()?)
}

impl Revision {
    pub fn open(root: &Path, commit: &str) -> Result<Self> {
        let mut process = git(root)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("git gave no output")?);
        Ok(Self {
            root: root.to_owned(),
            commit: commit.to_owned(),
            submodules: FxHashMap::default(),
            process,
            replies,
        })
    }

    /// A file of a submodule comes from the commit that this one points to.
    pub fn read(&mut self, relative: &str) -> Option<String> {
        let mut splits = relative
            .match_indices('/')
            .map(|(at, _)| (&relative[..at], &relative[at + 1..]));
        let Some((folder, rest)) =
            splits.find(|(folder, _)| self.root.join(folder).join(".git").exists())
        else {
            return self.read_own(relative);
        };
        let open = || {
            let link = format!("{}:./{folder}", self.commit);
            let found = git(&self.root)
                .args(["rev-parse", "--verify", "--quiet", &link])
                .output()
                .ok()?;
            let commit = String::from_utf8(found.stdout)
                .ok()
                .filter(|_| found.status.success())?;
            Self::open(&self.root.join(folder), commit.trim()).ok()
        };
        let submodule = self
            .submodules
            .entry(folder.to_owned())
            .or_insert_with(open);
        let text = submodule
            .as_mut()
            .and_then(|submodule| submodule.read(rest));
        text.or_else(|| self.read_own(relative))
    }

    fn read_own(&mut self, relative: &str) -> Option<String> {
        writeln!(
            self.process
                .stdin
                .as_mut()
                .filter(|_| !relative.contains('\n'))?,
            "{}:./{relative}",
            self.commit
        )
        .ok()?;
        let mut header = String::new();
        self.replies.read_line(&mut header).ok()?;
        let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut content = Vec::new();
        self.replies
            .by_ref()
            .take(size + 1)
            .read_to_end(&mut content)
            .ok()?;
        content.pop();
        Some(
            String::from_utf8_lossy(&content)
                .trim_start_matches('\u{feff}')
                .to_owned(),
        )
    }
}

impl Drop for Revision {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        self.process.wait().ok();
    }
}
