//! Loads the profile and the baseline that a command's arguments name.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::input::{Common, Comparison, root_for_runs, workspace_root};
use super::terminal::tell;
use crate::analysis::view::View;
use crate::analysis::{Narrowing, Selection, select};
use crate::discover::{Discovery, LoadError, Outcome, Situation, choose};
use crate::engine::{BaselineChoice, Snapshot, WorkspaceConfig};
use crate::engine::{PlacedRun, Recording, files_of, previous, run_name};
use crate::formats::{ReadOptions, main_file};
use crate::model::Placed;
use crate::place::has_dependency;
use crate::source::Effort;
use crate::store::{LATEST, PREVIOUS, Store};

/// A load that ends within this time shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(300);

/// The profile that a command is about.
pub struct Loaded {
    pub run: PlacedRun,
    /// That of `run` as the flags narrow it. A comparison may need a coarser one.
    pub placed: Arc<Placed>,
    pub selection: Selection,
    pub narrowing: Narrowing,
    pub paths: Vec<PathBuf>,
    pub config: WorkspaceConfig,
    /// Why a newer recording was not taken.
    pub rejection: Option<LoadError>,
    options: ReadOptions,
    /// Runs are stored while the command prints, and it waits for that when it is done.
    storing: Vec<JoinHandle<()>>,
}

/// The other side of a comparison.
pub struct Baseline {
    pub placed: Arc<Placed>,
    pub paths: Vec<PathBuf>,
}

impl Common {
    /// `group` is a label that the reader should keep.
    pub fn load(
        &self,
        words: &[PathBuf],
        group: Option<&str>,
        other_roots: &[PathBuf],
    ) -> Result<Loaded> {
        let mut loaded = self.load_whole(words, group, other_roots)?;
        loaded.narrow(None)?;
        Ok(loaded)
    }

    /// As `load`, with the lines of a file that may be a library's.
    pub fn load_with(&self, words: &[PathBuf], file: Option<&Path>) -> Result<Loaded> {
        let mut loaded = self.load_whole(words, None, &[])?;
        if let Some(file) = file.filter(|file| has_dependency(&loaded.run.placed, file)) {
            loaded.run = loaded.run.with_opened(vec![file.to_owned()]);
            (loaded.placed, loaded.selection) = self.select(&loaded)?;
        }
        loaded.narrow(None)?;
        Ok(loaded)
    }

    /// Not narrowed yet: `Loaded::baseline` does that to both sides.
    pub fn load_whole(
        &self,
        words: &[PathBuf],
        group: Option<&str>,
        other_roots: &[PathBuf],
    ) -> Result<Loaded> {
        let names_files = words
            .iter()
            .any(|word| run_name(word, Path::new(".")).is_none());
        let root = if names_files {
            workspace_root(&self.root)?
        } else {
            root_for_runs(&self.root)?
        };
        let (config, options) = (self.config(root, other_roots), self.read_options(group));
        let (paths, run, rejection) = if words.is_empty() {
            newest(&config, &options)?
        } else {
            let (paths, run) = named(words, &config, &options)?;
            (paths, run, None)
        };
        let mut loaded = Loaded {
            placed: run.placed.clone(),
            selection: Selection::default(),
            narrowing: self.narrowing(),
            storing: vec![store_meanwhile(&run)],
            run,
            paths,
            config,
            rejection,
            options,
        };
        (loaded.placed, loaded.selection) =
            (self.select(&loaded)).with_context(|| loaded.names().join(", "))?;
        Ok(loaded)
    }

    fn select(&self, loaded: &Loaded) -> Result<(Arc<Placed>, Selection)> {
        let metric = (self.metric.as_deref()).or(loaded.config.settings.metric.as_deref());
        let whole = &loaded.run.placed;
        match select(whole, metric, self.labels.clone()) {
            // The file's metric is meant for the project's usual profile, not for every one.
            Err(error) if self.metric.is_none() && metric.is_some() => {
                select(whole, None, self.labels.clone())
                    .inspect(|_| tell("warning", &format!("{error:#}")))
            }
            selected => selected,
        }
    }
}

fn store_meanwhile(run: &PlacedRun) -> JoinHandle<()> {
    let mut run = run.clone();
    std::thread::spawn(move || run.store())
}

fn discovery(config: &WorkspaceConfig) -> Discovery {
    Discovery::new(&config.root, &config.settings.profiles)
}

/// Loads files, or the run that `@` names.
fn named(
    words: &[PathBuf],
    config: &WorkspaceConfig,
    options: &ReadOptions,
) -> Result<(Vec<PathBuf>, PlacedRun)> {
    let name = words.iter().find_map(|word| run_name(word, Path::new(".")));
    ensure!(
        name.is_none() || words.len() == 1,
        "a stored run cannot be summed with other profiles"
    );
    let paths = match name {
        None => words.iter().map(|word| main_file(word)).collect(),
        Some(PREVIOUS) => {
            let paths = files_of(LATEST, &mut discovery(config))?;
            let latest = place(read(&paths, config, options)?)?;
            return before(&latest, &paths, config, options).context(latest.info.lacks_previous());
        }
        Some(name) => files_of(name, &mut discovery(config))?,
    };
    let run = place(read(&paths, config, options)?)?;
    Ok((paths, run))
}

fn before(
    run: &PlacedRun,
    paths: &[PathBuf],
    config: &WorkspaceConfig,
    options: &ReadOptions,
) -> Option<(Vec<PathBuf>, PlacedRun)> {
    let paths: Vec<_> = paths.iter().flat_map(dunce::canonicalize).collect();
    let config = config.for_baseline(config.revision.clone());
    let (files, run) = previous(&run.info, &paths, &mut discovery(&config), |files| {
        place(read(&files.paths(), &config, options).ok()?).ok()
    })?;
    tell("previous run", &run.info.title());
    Some((files.paths(), run))
}

/// The run before one that has just been recorded.
pub fn previous_run(run: &PlacedRun, config: &WorkspaceConfig) -> Option<PlacedRun> {
    let stored = Store::of(&config.root).list();
    let earlier = stored
        .into_iter()
        .filter(|earlier| run.info.follows(&earlier.info));
    let mut runs = earlier.filter_map(|earlier| {
        place(read(&[earlier.path], config, &ReadOptions::default()).ok()?).ok()
    });
    runs.find(|earlier| !earlier.placed.about.cut_short)
}

fn read(
    paths: &[PathBuf],
    config: &WorkspaceConfig,
    options: &ReadOptions,
) -> Result<Recording, LoadError> {
    let (started, bar) = (Instant::now(), std::sync::OnceLock::new());
    let progress = |done, size| {
        if started.elapsed() > QUIET_START {
            bar.get_or_init(|| progress_bar(size)).set_position(done);
        }
    };
    config.read(paths, options.clone(), &progress)
}

fn progress_bar(size: u64) -> ProgressBar {
    let template = if size == 0 {
        "{spinner} reading {bytes}"
    } else {
        "reading {wide_bar} {bytes} of {total_bytes}"
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(size)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// The server goes on without a bad `revision`. A command must not.
fn place(mut recording: Recording) -> Result<PlacedRun> {
    match recording.revision_error.take() {
        Some(error) => bail!(error),
        None => Ok(recording.place(Effort::Full)),
    }
}

/// The profile that the server would show, and why a newer one is not that.
fn newest(
    config: &WorkspaceConfig,
    options: &ReadOptions,
) -> Result<(Vec<PathBuf>, PlacedRun, Option<LoadError>)> {
    let baseline = BaselineChoice::parse(config.settings.baseline.as_deref()).path(config);
    let situation = Situation {
        baseline: baseline.as_deref(),
        ..Situation::at_once(SystemTime::now())
    };
    let mut discovery = discovery(config);
    config
        .missing_profiles(&discovery)
        .map_or(Ok(()), |problem| Err(anyhow::Error::msg(problem)))?;
    discovery
        .problem()
        .inspect(|problem| tell("warning", problem));
    let decision = choose(situation, discovery.recordings(), |files| {
        read(&files.paths(), config, options)?.verdict(&files.name)
    });
    let (files, recording) = match (decision.outcome, &decision.rejection) {
        (Outcome::Show(files, recording), _) => (files, recording),
        (_, Some(error)) => bail!(error.clone()),
        (_, None) => bail!(
            "no profile was found under {}; name one, name its project with --root, \
             or record one with `profhint record -- COMMAND`",
            config.root.display()
        ),
    };
    if let Some(
        error @ (LoadError::Unreadable { .. }
        | LoadError::StillBeingWritten { .. }
        | LoadError::Foreign { .. }),
    ) = &decision.rejection
    {
        tell("warning", &error.to_string());
    }
    let names: Vec<_> = files
        .paths()
        .iter()
        .map(|path| config.display(path))
        .collect();
    let is_stored = Store::of(&config.root).holds(files.first());
    tell(
        "reading",
        &if is_stored {
            files.name.clone()
        } else {
            names.join(", ")
        },
    );
    Ok((files.paths(), place(recording)?, decision.rejection))
}

impl Loaded {
    /// Of its files, or of the stored run.
    pub fn names(&self) -> Vec<String> {
        let store = Store::of(&self.config.root);
        let name = |path: &PathBuf| {
            if store.holds(path) {
                self.run.info.title()
            } else {
                self.config.display(path)
            }
        };
        self.paths.iter().map(name).collect()
    }

    /// For the commands that ask what an editor would.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        Ok(Arc::new(Snapshot {
            view: Some(Arc::new(View::new(
                &self.placed,
                self.selection.clone(),
                None,
            )?)),
            run: Some(self.run.clone()),
            narrowing: self.narrowing.clone(),
            name: self.names().join(", "),
            recorded_at: self.run.run.provenance.recorded_at,
            rejection: self.rejection.as_ref().map(|error| error.to_string()),
            lapses: self.config.missing_binaries().collect(),
            config: self.config.clone(),
            is_ready: true,
            ..Snapshot::default()
        }))
    }

    pub fn warn(&self) {
        let warnings = self
            .placed
            .about
            .diagnostics
            .iter()
            .filter(|it| it.is_problem())
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .into_iter()
            .chain(self.config.missing_binaries());
        warnings.for_each(|warning| tell("warning", &warning));
    }

    /// The result is the baseline, narrowed alike.
    pub fn narrow(&mut self, baseline: Option<&Arc<Placed>>) -> Result<Option<Arc<Placed>>> {
        let sides = (self.narrowing).apply(&self.placed, self.selection.metric, baseline);
        let (placed, baseline) = sides.with_context(|| self.names().join(", "))?;
        self.placed = placed;
        Ok(baseline)
    }

    /// The baseline of the flags, else that of the settings. It narrows both sides.
    pub fn baseline(&mut self, comparison: &Comparison) -> Result<Option<Baseline>> {
        let found = self.whole_baseline(comparison)?;
        let placed = self.narrow(found.as_ref().map(|found| &found.placed))?;
        Ok((found.zip(placed)).map(|(found, placed)| Baseline { placed, ..found }))
    }

    fn whole_baseline(&mut self, comparison: &Comparison) -> Result<Option<Baseline>> {
        let config = self
            .config
            .for_baseline(comparison.baseline_revision.clone());
        let is_flagged = !comparison.baseline.is_empty();
        let choice = match &comparison.baseline[..] {
            [] => BaselineChoice::parse(config.settings.baseline.as_deref()),
            [word] if !word.exists() => BaselineChoice::parse(word.to_str()),
            [first, ..] => BaselineChoice::File(first.clone()),
        };
        let is_piped = |paths: &[PathBuf]| paths.iter().any(|path| path == Path::new("-"));
        ensure!(
            !(is_piped(&comparison.baseline) && is_piped(&self.paths)),
            "standard input cannot be both the profile and the baseline"
        );
        let (paths, run) = match &choice {
            BaselineChoice::None => return Ok(None),
            BaselineChoice::File(_) if is_flagged => {
                named(&comparison.baseline, &config, &self.options)?
            }
            BaselineChoice::File(word) => named(
                &[choice.path(&config).unwrap_or_else(|| word.clone())],
                &config,
                &self.options,
            )?,
            BaselineChoice::Previous => {
                match before(&self.run, &self.paths, &config, &self.options) {
                    Some(found) => found,
                    None if is_flagged => bail!(self.run.info.lacks_previous()),
                    None => {
                        tell("note", &self.run.info.lacks_previous());
                        return Ok(None);
                    }
                }
            }
        };
        self.storing.push(store_meanwhile(&run));
        let sides = self.run.against(&run);
        run.placed
            .about
            .diagnostics
            .iter()
            .filter(|it| it.is_problem())
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .iter()
            .chain(&sides.note)
            .for_each(|warning| tell("warning", warning));
        let metric = self.placed.about.metrics[self.selection.metric].clone();
        if !Arc::ptr_eq(&sides.current, &self.run.placed) {
            (self.placed, _) = select(&sides.current, Some(&metric.name), Vec::new())?;
        }
        Ok(Some(Baseline {
            placed: sides.baseline,
            paths,
        }))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.storing.drain(..).for_each(|thread| _ = thread.join());
    }
}
