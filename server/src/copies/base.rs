//! Which commit the user's files are compared with.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::git::Git;

/// In a pull request, these name the branch that it is to be merged into.
const TARGETS: [&str; 2] = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];
const USUAL_BRANCHES: [&str; 3] = ["main", "master", "trunk"];
const SHORT_HASH: usize = 7;

#[derive(Clone, Debug)]
pub struct Base {
    /// A revision, for the user.
    pub name: String,
    pub commit: String,
    /// Why it was chosen, if the user named none.
    pub reason: Option<String>,
}

impl Base {
    /// `top` is that of the repository.
    pub fn choose(top: &Path, named: Option<&str>) -> Result<Self> {
        let git = Git(top);
        let changes = git.ask(&["status", "--porcelain", "--untracked-files=no"])?;
        let head = (git.commit("HEAD")).context("this repository has no commit to compare with")?;
        let of = |name: &str, reason: Option<&str>| {
            Ok(Self {
                name: name.to_owned(),
                commit: git.commit(name).ok_or_else(|| lack_of(git, name))?,
                reason: reason.map(str::to_owned),
            })
        };
        match named {
            Some(name) => of(name, None),
            None if !changes.is_empty() => of("HEAD", Some("since files have changed")),
            None => match fork(git)?.filter(|fork| fork.commit != head) {
                Some(fork) => Ok(fork),
                None => of("HEAD~1", Some("the commit before")),
            },
        }
    }
}

/// Where HEAD left the default branch. A local branch may be ahead of its remote one, or behind.
fn fork(git: Git) -> Result<Option<Base>> {
    let target = (TARGETS.iter().flat_map(std::env::var)).find(|name| !name.is_empty());
    let default = git.ask(&["symbolic-ref", "refs/remotes/origin/HEAD"]).ok();
    let default = (default.as_deref()).and_then(|it| it.strip_prefix("refs/remotes/origin/"));
    // A clone of one branch takes that for the default.
    let default = default.filter(|_| !git.is_shallow());
    let tips = |branch: &str| {
        let names = [branch.to_owned(), format!("origin/{branch}")].into_iter();
        let tips = Vec::from_iter(names.filter_map(|name| Some((git.commit(&name)?, name))));
        Some(tips).filter(|tips| !tips.is_empty())
    };
    let tips = match &target {
        Some(branch) => tips(branch).ok_or_else(|| lack_of(git, &format!("origin/{branch}")))?,
        None => (default.into_iter().chain(USUAL_BRANCHES).find_map(tips)).unwrap_or_default(),
    };
    let Some((_, branch)) = tips.last() else {
        return Ok(None);
    };
    let mut words = vec!["merge-base", "HEAD"];
    words.extend(tips.iter().map(|(tip, _)| tip.as_str()));
    let commit = match git.ask(&words) {
        Ok(commit) => commit,
        Err(_) if git.is_shallow() => return Err(too_shallow(branch, "--unshallow origin")),
        Err(_) => return Ok(None),
    };
    let tip = tips.iter().find(|(tip, _)| *tip == commit);
    Ok(Some(Base {
        name: tip.map_or(&commit[..SHORT_HASH], |tip| &tip.1).to_owned(),
        reason: Some(format!("where this branch left {branch}")),
        commit,
    }))
}

fn lack_of(git: Git, name: &str) -> anyhow::Error {
    if !git.is_shallow() {
        return match name {
            "HEAD~1" => anyhow!("nothing has changed, and there is no earlier commit"),
            _ => {
                anyhow!("`{name}` is no commit of this repository; fetch it, or name another base")
            }
        };
    }
    let is_hash = name.bytes().all(|byte| byte.is_ascii_hexdigit()) && name.len() >= SHORT_HASH;
    let fetch = match name.strip_prefix("origin/") {
        _ if name == "HEAD~1" => "--deepen=1".to_owned(),
        _ if is_hash && name.len() >= 40 => format!("--depth=1 origin {name}"),
        _ if is_hash || name.contains(['~', '^', '@']) => "--unshallow origin".to_owned(),
        Some(branch) => format!("--unshallow origin {branch}:refs/remotes/{name}"),
        None => format!("--depth=1 origin {name}:{name}"),
    };
    too_shallow(name, &fetch)
}

fn too_shallow(name: &str, fetch: &str) -> anyhow::Error {
    anyhow!("this clone is too shallow to compare with {name}; run `git fetch {fetch}`")
}
