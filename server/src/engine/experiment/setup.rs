//! Makes the two sides ready, and has their rounds run.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::options::{CompareOptions, Stage};
use super::other_code::check_packages;
use super::outcome::Outcome;
use super::rounds::{OfSide, Rounds};
use super::runs::Keeper;
use crate::copies::{BASE, Base, Copies, Exceptions, NEW};
use crate::engine::enclosing::enclosing_workspace;
use crate::model::Code;
use crate::record::{CommandLine, Copied, Failure, Interrupted, Request, Runner, Tell};
use crate::source::repository_top;

/// So many files are named in a message.
const LISTED: usize = 5;
const INSTALLING: [&str; 8] = [
    "install", "i", "ci", "sync", "add", "update", "develop", "yarn",
];

/// A comparison that is ready to start.
pub struct Experiment {
    options: CompareOptions,
    request: Request,
    root: PathBuf,
    top: PathBuf,
    base: Base,
}

impl Experiment {
    pub fn new(options: CompareOptions) -> Result<Self> {
        let folder = &options.folder;
        let root = (options.root.clone()).unwrap_or_else(|| enclosing_workspace(folder));
        let top = repository_top(&root).filter(|top| folder.starts_with(top));
        let top = top.context(
            "a comparison needs a git repository, and this folder is in none; \
             without one, `profhint record` compares with the previous run",
        )?;
        Ok(Self {
            base: Base::choose(top, options.base.as_deref())?,
            request: Request {
                line: CommandLine::parse(&options.command)?,
                folder: folder.clone(),
                with: options.with.clone(),
                bounds: options.bounds.clone(),
                python: options.python.as_ref().map(|python| folder.join(python)),
                ..Request::default()
            },
            top: top.to_owned(),
            root,
            options,
        })
    }

    /// `HEAD, since files have changed`.
    pub fn base(&self) -> String {
        let reason = self.base.reason.iter().map(|it| format!(", {it}"));
        self.base.name.clone() + &String::from_iter(reason)
    }

    pub fn is_interruption(error: &anyhow::Error) -> bool {
        error.is::<Interrupted>()
    }

    /// The end of what a side printed, if this is its failure.
    pub fn last_words(error: &anyhow::Error) -> Option<&str> {
        Some(&error.downcast_ref::<Failure>()?.said)
    }

    /// The copies are gone when it returns.
    pub fn run(&self, tell: Tell, show: &dyn Fn(Stage)) -> Result<Outcome> {
        let exceptions = Exceptions {
            copies_packages: self.installs(),
            shared: self.inside_repository(&self.options.shared)?,
            skipped: self.inside_repository(&self.options.skipped)?,
        };
        let mut copies = Copies::new(&self.top)?;
        let mut runner = Runner::new(&copies.folder())?;
        show(Stage::Copying);
        let filled = copies.fill(&self.base, &exceptions, &mut || runner.go_on());
        // Ctrl-C reaches git too.
        runner.go_on().and(filled)?;
        if copies.changed.is_empty() {
            tell(&Code::UnlikeRuns.note(format!("no file differs from {}", self.base.name)));
        }
        check_packages(&copies, self.installs())?.inspect(tell);
        self.lend(&mut copies, |file| self.names(file), tell)?;
        let of_load = self.paths_in(self.options.bounds.load.as_deref().into_iter());
        for file in of_load.iter().filter(|it| copies.changed.contains(it)) {
            let what = format!(
                "the load's {} has changed too, so the sides may get different work",
                file.display()
            );
            tell(
                &Code::UnlikeRuns
                    .warning(what)
                    .remedy("commit that change first"),
            );
        }
        let mut outcome = self.attempt(&copies, &mut runner, tell, show);
        // A new benchmark may need other new files. A base that works without them must not get them.
        let of_base = |error: &anyhow::Error| {
            error
                .downcast_ref::<OfSide>()
                .is_some_and(|it| it.is_base_at_start)
                && !error.is::<Interrupted>()
        };
        if outcome.as_ref().is_err_and(of_base) && self.lend(&mut copies, |_| true, tell)? {
            outcome = self.attempt(&copies, &mut runner, tell, show);
        }
        if outcome
            .as_ref()
            .is_err_and(|it| it.is::<OfSide>() && !it.is::<Interrupted>())
        {
            let lacked = copies.left_out.iter().find(|folder| self.names(folder));
            let note = lacked
                .filter(|_| self.options.build.is_none())
                .map(|folder| {
                    let note = format!("{} is not copied, as builds write there", folder.display());
                    Code::MissingFile.note(note).remedy("add --build COMMAND")
                });
            note.inspect(tell);
        }
        outcome
    }

    /// Whether the build seems to install packages.
    fn installs(&self) -> bool {
        let words = self
            .options
            .build
            .iter()
            .flat_map(|it| it.split([' ', ';', '&']));
        words.into_iter().any(|word| INSTALLING.contains(&word))
    }

    fn inside_repository(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let inside = |given: &PathBuf| {
            let path = self.resolve(given);
            ensure!(
                path.symlink_metadata().is_ok(),
                "{} does not exist",
                given.display()
            );
            let inside = path.strip_prefix(&self.top).map(Path::to_owned);
            inside.with_context(|| format!("{} is not in the repository", given.display()))
        };
        paths.iter().map(inside).collect()
    }

    /// Links are left as they are.
    fn resolve(&self, given: &Path) -> PathBuf {
        let mut path = self.options.folder.clone();
        for part in given.components() {
            match part {
                Component::ParentDir => _ = path.pop(),
                Component::CurDir => {}
                _ => path.push(part),
            }
        }
        path
    }

    /// The paths that the command and the build may mean, from the top.
    fn named(&self) -> Vec<PathBuf> {
        let words = self.options.command.iter().filter_map(|word| word.to_str());
        let scripts = [&self.options.build, &self.options.bounds.load];
        self.paths_in(words.chain(scripts.into_iter().flatten().map(String::as_str)))
    }

    fn paths_in<'a>(&self, words: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let parts = words.flat_map(|word| word.split([' ', '=', ':', ';']));
        let paths = parts
            .filter(|it| !it.is_empty())
            .map(|it| self.resolve(it.as_ref()));
        paths
            .filter_map(|path| Some(path.strip_prefix(&self.top).ok()?.into()))
            .collect()
    }

    /// Whether they name a path, or something in it.
    fn names(&self, path: &Path) -> bool {
        self.named().iter().any(|named| named.starts_with(path))
    }

    /// Says whether there were any.
    fn lend(
        &self,
        copies: &mut Copies,
        is_wanted: impl Fn(&Path) -> bool,
        tell: Tell,
    ) -> Result<bool> {
        let lent = copies.lend(is_wanted)?;
        let mut names = Vec::from_iter(lent.iter().take(LISTED).map(|it| it.display().to_string()));
        names.extend((lent.len() > LISTED).then(|| format!("{} more", lent.len() - LISTED)));
        if !lent.is_empty() {
            let (base, names) = (&self.base.name, names.join(", "));
            tell(&Code::UnlikeRuns.note(format!(
                "{base} needs files that it lacks, and gets yours: {names}"
            )));
        }
        Ok(!lent.is_empty())
    }

    fn attempt(
        &self,
        copies: &Copies,
        runner: &mut Runner,
        tell: Tell,
        show: &dyn Fn(Stage),
    ) -> Result<Outcome> {
        let (mut plans, mut roots) = (Vec::new(), Vec::new());
        for side in [NEW, BASE] {
            let of_side = |what| OfSide::new(what, side, &self.base.name, true);
            let copied = Copied::new(&self.request, &self.root, copies, side)?;
            if let Some(build) = &self.options.build {
                show(Stage::Building);
                (runner.build(&copied.shell(build), &copied.folder)).context(of_side("build"))?;
            }
            let plan = copied.plan().context(of_side("command"));
            plans.push(plan.inspect_err(|_| self.suggest_build(tell))?);
            roots.push(copied.root);
        }
        plans[NEW].notes.iter().for_each(tell);
        let keeper = Keeper::new(&self.root, copies, &self.base.name, tell);
        let mut rounds = Rounds::new(&plans, &roots, keeper, runner, show)?;
        let named = self.named();
        rounds.run(&self.options, &named)
    }

    fn suggest_build(&self, tell: Tell) {
        if self.options.build.is_none()
            && self.request.line.words[0].to_string_lossy().contains('/')
        {
            let note = Code::MissingFile.note("each side runs in a fresh copy of the project");
            tell(&note.remedy("to build it there, add --build COMMAND"));
        }
    }
}
