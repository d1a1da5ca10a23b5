//! Turns a command's arguments into a request to the engine, and tells what the engine has to say.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::input::{Common, Comparison, root_for_runs, workspace_root};
use super::terminal::{report, tell};
use crate::engine::{
    BaselineRequest, Engine, FolderState, PlacedRun, Progress, Request, RunSource, Snapshot,
};
use crate::model::{Code, Severity};
use crate::queries::{Breakdown, SavedFiles};

/// A load that ends within this time shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(300);

/// What a command needs besides the flags that all share.
#[derive(Default)]
pub struct Needs<'a> {
    /// Without it, there is no baseline even if the settings name one.
    pub comparison: Option<&'a Comparison>,
    /// A label that the reader should keep.
    pub label: Option<&'a str>,
    /// Other folders to look for source in.
    pub other_roots: &'a [PathBuf],
    /// A file that may be a library's, and whose lines are wanted.
    pub file: Option<&'a Path>,
}

/// What a command is about. Its runs are stored while it prints, and dropping this waits for that.
pub struct Opened {
    pub snapshot: Arc<Snapshot>,
    pub folder: FolderState,
    storing: Option<JoinHandle<()>>,
}

impl Common {
    /// `words` name the profile. With none, it is the one that an editor would show.
    pub fn open(&self, words: &[PathBuf], needs: Needs) -> Result<Opened> {
        let source = RunSource::parse(words, Path::new(""))?;
        let root = match &source {
            RunSource::Files(paths) if !paths.is_empty() => workspace_root(&self.root)?,
            _ => root_for_runs(&self.root)?,
        };
        let request = self.request(words, &needs)?;
        let config = self.config(root.clone(), needs.other_roots, needs.label)?;
        let mut engine = Engine::new(config, Box::new(progress_bar()));
        let (run, mut folder) = match words {
            [] => newest(&mut engine)?,
            _ => (engine.load(&source)?, FolderState::default()),
        };
        let snapshot = Arc::new(engine.open(&run, &request));
        let previous = snapshot
            .baseline
            .iter()
            .filter(|baseline| baseline.is_previous);
        let previous = previous.map(|baseline| &baseline.run);
        for run in previous.chain((source == RunSource::Previous).then_some(&run)) {
            tell("previous run", &run.info.title());
        }
        folder.root = root;
        folder
            .diagnostics
            .extend(snapshot.config.missing_binaries());
        folder.snapshot = Some(snapshot.clone());
        let stored = snapshot.clone();
        let storing = Some(std::thread::spawn(move || {
            stored.store().iter().for_each(report)
        }));
        let opened = Opened {
            snapshot,
            folder,
            storing,
        };
        opened.refusal()?;
        Ok(opened)
    }

    fn request(&self, words: &[PathBuf], needs: &Needs) -> Result<Request> {
        let baseline = needs.comparison.map(|flags| &flags.baseline[..]);
        let is_piped = |paths: &[PathBuf]| paths.iter().any(|path| path == Path::new("-"));
        ensure!(
            !(is_piped(words) && baseline.is_some_and(is_piped)),
            "standard input cannot be both the profile and the baseline"
        );
        let here = Path::new("");
        Ok(Request {
            baseline: match baseline {
                None => BaselineRequest::None,
                Some([]) => BaselineRequest::Configured,
                Some([word]) => RunSource::of_baseline(word, here)
                    .map_or(BaselineRequest::None, BaselineRequest::Of),
                Some(words) => BaselineRequest::Of(RunSource::parse(words, here)?),
            },
            baseline_revision: needs
                .comparison
                .and_then(|flags| flags.baseline_revision.clone()),
            baseline_chosen_for: None,
            metric: self.metric.clone(),
            labels: self.labels.clone(),
            narrowing: self.narrowing(),
            shows_idle: self.idle,
            opened: Vec::from_iter(needs.file.map(Path::to_owned)),
        })
    }
}

/// Says which profile it found.
fn newest(engine: &mut Engine) -> Result<(PlacedRun, FolderState)> {
    let (run, folder) = engine.newest()?;
    // A run that is cut short or has no cost is most often one that the user broke off.
    let rejection = folder.rejection.iter();
    for why in rejection.filter(|why| {
        matches!(
            why.code,
            Code::Unreadable | Code::StillBeingWritten | Code::ForeignProfile | Code::Ending
        )
    }) {
        tell("warning", &why.to_string());
    }
    tell("reading", &run.file_names().join(", "));
    Ok((run, folder))
}

impl Opened {
    /// Fails if something that was asked for cannot be done.
    fn refusal(&self) -> Result<()> {
        let Some(error) = self
            .folder
            .all_diagnostics()
            .find(|it| it.severity == Severity::Error)
        else {
            return Ok(());
        };
        match error.code {
            Code::BadMetric | Code::BadLabel | Code::BadFilter => {
                Err(error.clone()).context(self.snapshot.run.file_names().join(", "))
            }
            _ => Err(error.clone().into()),
        }
    }

    /// Prints the warnings, for a command whose answer has no place for them.
    pub fn warn(&self) {
        let of_folder = self.folder.diagnostics.iter().filter(|it| it.is_problem());
        of_folder.chain(self.snapshot.unasked()).for_each(report);
    }

    pub fn breakdown(&self) -> Breakdown<'_> {
        Breakdown::new(&self.snapshot, &SavedFiles)
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.storing.take().map(JoinHandle::join);
        // The process is about to end, and freeing a large profile would take a twentieth of its time.
        std::mem::forget(self.snapshot.clone());
    }
}

/// Draws a bar on a terminal for each load that takes long.
fn progress_bar() -> impl Fn(&str, Progress) + Send + Sync {
    let load = Mutex::new(None::<(Instant, Option<ProgressBar>)>);
    move |_, progress| {
        let mut load = load.lock().unwrap_or_else(PoisonError::into_inner);
        let Progress::Reading { done, size } = progress else {
            *load = None;
            return;
        };
        let (started, bar) = load.get_or_insert_with(|| (Instant::now(), None));
        if started.elapsed() > QUIET_START {
            bar.get_or_insert_with(|| new_bar(size)).set_position(done);
        }
    }
}

fn new_bar(size: u64) -> ProgressBar {
    let template = match size {
        0 => "{spinner} reading {bytes}",
        _ => "reading {wide_bar} {bytes} of {total_bytes}",
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(size)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
