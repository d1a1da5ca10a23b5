//! Makes the two copies, and knows how they differ.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::base::Base;
use super::dependencies;
use super::files::{Copier, link};
use super::git::Git;
use super::home::Home;
use super::relocation::Relocation;
use super::survey::{Exceptions, Fate, Known};

/// The sides, as indexes.
pub const NEW: usize = 0;
pub const BASE: usize = 1;
/// They are of one length, since that of a path can change a program's speed.
const NAMES: [&str; 2] = ["new", "old"];
/// What git ignores is older than the source by at least this, so that a build makes it anew.
const STALE: Duration = Duration::from_secs(5);
/// So many of the repository's neighbours are linked.
const MAX_NEIGHBOURS: usize = 1000;

/// They are removed when it is dropped. Relative paths are from any of the tops.
pub struct Copies {
    home: Home,
    /// Of the user's repository, and of each side.
    pub top: PathBuf,
    pub tops: [PathBuf; 2],
    /// The files in which the sides differ.
    pub changed: Vec<PathBuf>,
    /// What git does not track, and both sides have as the user has it.
    pub extras: FxHashSet<PathBuf>,
    pub left_out: Vec<PathBuf>,
}

impl Copies {
    /// They are empty until `fill`.
    pub fn new(top: &Path) -> Result<Self> {
        let home = Home::take(top)?;
        let name = top.file_name().unwrap_or("root".as_ref());
        Ok(Self {
            top: top.to_owned(),
            tops: NAMES.map(|side| home.copies().join(side).join(name)),
            home,
            changed: Vec::new(),
            extras: FxHashSet::default(),
            left_out: Vec::new(),
        })
    }

    /// It holds both.
    pub fn folder(&self) -> PathBuf {
        self.home.copies()
    }

    /// From the user's repository to a side.
    pub fn inwards(&self, side: usize) -> Relocation {
        Relocation::new(&self.top, &self.tops[side])
    }

    pub fn outwards(&self, side: usize) -> Relocation {
        Relocation::new(&self.tops[side], &self.top)
    }

    /// `go_on` fails if the user has asked for an end.
    pub fn fill(
        &mut self,
        base: &Base,
        exceptions: &Exceptions,
        go_on: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let known = Known::of(&self.top)?;
        let survey = known.survey(&self.top, exceptions)?;
        for checkout in &known.checkouts {
            let own = self.top.join(checkout);
            let head = Git(&own).ask(&["rev-parse", "HEAD"])?;
            Git(&own).lend_history(&head, &self.tops[NEW].join(checkout))?;
        }
        let mut candidates = Vec::new();
        self.check_out_base(Path::new(""), &base.commit, &mut candidates)?;
        let now = SystemTime::now();
        for (path, fate) in survey {
            go_on()?;
            let failure = || {
                format!(
                    "{} cannot be copied; pass it by with --skip",
                    path.display()
                )
            };
            self.add(&path, fate, exceptions, now)
                .with_context(failure)?;
            match fate {
                Fate::Own if !self.copier(BASE).has(&path) => candidates.push(path),
                Fate::Extra | Fate::Folder => _ = self.extras.insert(path),
                Fate::LeftOut => self.left_out.push(path),
                _ => {}
            }
        }
        candidates.sort();
        candidates.dedup();
        candidates.retain(|path| self.tops.iter().any(|top| top.join(path).is_file()));
        self.changed = candidates;
        self.link_neighbours();
        Ok(())
    }

    /// Adds the files that differ from the user's to `changed`.
    fn check_out_base(&self, at: &Path, commit: &str, changed: &mut Vec<PathBuf>) -> Result<()> {
        let (own, copy) = (self.top.join(at), self.tops[BASE].join(at));
        let git = Git(&own);
        git.commit(commit).with_context(|| {
            let at = at.display();
            format!("the submodule {at} lacks its commit in the base; run `git -C {at} fetch origin {commit}`")
        })?;
        git.lend_history(commit, &copy)?;
        git.check_out(&copy)?;
        // Unlike `git diff`, this leaves the index alone. It may list a file that was only touched.
        let listed = git.paths(&["diff-index", "-z", "--name-only", commit, "--"])?;
        let differs =
            |path: &PathBuf| fs::read(own.join(path)).ok() != fs::read(copy.join(path)).ok();
        changed.extend(listed.into_iter().filter(differs).map(|path| at.join(path)));
        for (path, commit) in git.submodules(commit)? {
            if own.join(&path).join(".git").exists() {
                self.check_out_base(&at.join(path), &commit, changed)?;
            }
        }
        Ok(())
    }

    fn copier(&self, side: usize) -> Copier<'_> {
        Copier {
            from: &self.top,
            to: &self.tops[side],
        }
    }

    fn add(&self, path: &Path, fate: Fate, exceptions: &Exceptions, now: SystemTime) -> Result<()> {
        let file = self.top.join(path).symlink_metadata()?;
        for side in [NEW, BASE] {
            let (copier, copy) = (self.copier(side), self.tops[side].join(path));
            match fate {
                Fate::Own if side == BASE => {}
                // The base may have a link where the user has a folder, and it may lead anywhere.
                _ if side == BASE && path.ancestors().any(|it| copier.to.join(it).is_symlink()) => {
                }
                Fate::Own | Fate::Folder if file.is_dir() && !copy.is_file() => {
                    copier.folder(path)?
                }
                Fate::Own => copier.copy(path, now)?,
                Fate::Extra if !copier.has(path) => {
                    copier.copy(path, file.modified()?.min(now - STALE))?
                }
                Fate::Dependencies => {
                    dependencies::mirror(&copier, path, exceptions.copies_packages)?
                }
                Fate::Shared => {
                    remove(&copy);
                    copier.folder(path.parent().unwrap_or(path))?;
                    copier.share(path)?;
                }
                Fate::LeftOut if exceptions.skipped.iter().any(|it| it == path) => remove(&copy),
                Fate::Extra | Fate::Folder | Fate::LeftOut => {}
            }
        }
        Ok(())
    }

    /// A project may read `../data`, or depend on `../library`.
    fn link_neighbours(&self) {
        let entries = self.top.parent().into_iter().flat_map(fs::read_dir);
        for entry in entries.flatten().flatten().take(MAX_NEIGHBOURS) {
            let (name, path) = (entry.file_name(), entry.path());
            for top in self.tops.iter().filter(|_| name != ".git") {
                link(&path, &top.with_file_name(&name), path.is_dir()).ok();
            }
        }
    }

    /// Gives the base those of the files that it lacks which are wanted, and returns them.
    pub fn lend(&mut self, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let copier = Copier {
            from: &self.tops[NEW],
            to: &self.tops[BASE],
        };
        let lent = (self.changed).extract_if(.., |path| !copier.has(path) && is_wanted(path));
        let lent = Vec::from_iter(lent);
        (lent.iter()).try_for_each(|path| copier.copy(path, SystemTime::now()))?;
        Ok(lent)
    }

    /// A side's target folder for Cargo. It is kept, so that dependencies are built only once.
    pub fn cargo_target(&self, side: usize) -> PathBuf {
        self.home.folder.join(format!("target-{}", NAMES[side]))
    }

    /// Lets a command that runs in the user's `folder` find what Cargo built, under `target`.
    pub fn link_cargo_target(&self, side: usize, folder: &Path) {
        let (own, target) = (self.inwards(side).path(folder), self.cargo_target(side));
        let above = own
            .ancestors()
            .take_while(|it| it.starts_with(&self.tops[side]));
        for package in above.filter(|it| it.join("Cargo.toml").is_file()) {
            fs::create_dir_all(&target).ok();
            link(&target, &package.join("target"), true).ok();
        }
    }
}

/// For what the base has checked out, if anything.
fn remove(path: &Path) {
    fs::remove_dir_all(path)
        .or_else(|_| fs::remove_file(path))
        .ok();
}
