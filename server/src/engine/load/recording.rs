//! Takes one recording through the stages: files, `Recorded`, `Run`, `Placed`.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use super::streams::{self, Progress};
use crate::analysis::{Selection, find_metric};
use crate::discover::LoadError;
use crate::discover::Verdict;
use crate::discover::{Stamp, display_path};
use crate::engine::placed_run::PlacedRun;
use crate::formats::ReadOptions;
use crate::model::{DebugInfo, Placed, Provenance, Recorded, Run, TextOrigin};
use crate::record::Capture;
use crate::source::{Effort, Files, PlacingOptions, find_commit};
use crate::store::Store;
use crate::store::file;
use crate::store::{RecordedBy, RunInfo, nanoseconds};
use crate::{place, symbols};

/// The workspace and the settings that apply to one recording.
#[derive(Clone, Default)]
pub struct LoadOptions {
    pub root: PathBuf,
    /// The editor's other folders.
    pub other_roots: Vec<PathBuf>,
    pub reading: ReadOptions,
    pub placing: PlacingOptions,
    /// The commit that was profiled, as the user named it.
    pub revision: Option<String>,
    /// The revision was given for this very profile, by a flag or by `perProfile`.
    pub is_own_revision: bool,
}

/// A profile that has been read, and can be placed quickly at first and then in full.
pub struct Recording {
    /// `None` if it came from a run file.
    recorded: Option<Arc<Recorded>>,
    /// The run as it was worked out before, from the store or from a run file.
    saved: Option<(RunInfo, Run)>,
    provenance: Provenance,
    files: Arc<Files>,
    options: PlacingOptions,
    pub id: String,
    /// The name of its first file.
    file: String,
    /// How `record` has just made it, and at which commit.
    captured: Option<(RecordedBy, Option<String>)>,
    /// What `verdict` had to work out, so that it need not be done again.
    quick: Option<PlacedRun>,
    /// Why the `revision` could not be used.
    pub revision_error: Option<String>,
}

impl Recording {
    /// Sums the files at `paths`, or opens the one run file there. `-` is standard input.
    pub fn read(
        paths: &[PathBuf],
        options: LoadOptions,
        progress: Progress,
    ) -> Result<Self, LoadError> {
        let started = Instant::now();
        let recording = match paths.iter().find(|path| file::is_run_file(path)) {
            Some(path) if paths.len() == 1 => Self::of_run_file(path, options)?,
            Some(path) => {
                let name = display_path(path, &options.root);
                return Err(LoadError::Unreadable {
                    message: format!(
                        "{name} is a whole run, and cannot be summed with other files"
                    ),
                });
            }
            None => Self::of_profile_files(paths, options, progress)?,
        };
        tracing::info!(
            ?paths,
            id = recording.id,
            format = recording.costs().about.format,
            cut_short = recording.costs().about.cut_short,
            commit = recording.provenance.commit,
            was_saved = recording.saved.is_some(),
            took = ?started.elapsed(),
            "read a recording"
        );
        Ok(recording)
    }

    fn of_profile_files(
        paths: &[PathBuf],
        options: LoadOptions,
        progress: Progress,
    ) -> Result<Self, LoadError> {
        let (root, reading) = (options.root.clone(), options.reading.clone());
        let mut recording = Self::empty(options);
        let dates = paths.iter().filter_map(|path| Stamp::of(path));
        let reading = recording.with_binaries(reading, dates.map(|stamp| stamp.modified).max());
        let content = streams::read(paths, &root, reading, progress)?;
        recording.recorded = Some(Arc::new(content.recorded));
        let (root, first) = (
            recording.files.root(),
            paths.first().cloned().unwrap_or_default(),
        );
        recording.file = display_path(&dunce::canonicalize(&first).unwrap_or(first), root);
        recording.saved = content
            .written
            .and_then(|_| Store::of(root).read(&content.id));
        (recording.id, recording.provenance.recorded_at) = (content.id, content.written);
        recording.provenance.built_at = symbols::build_dates(recording.costs(), content.written);
        if let Some((info, run)) = &recording.saved {
            // A copy under another name is no later run.
            if !info.is_of(&recording.file, None) {
                (recording.file, recording.provenance.recorded_at) =
                    (info.file.clone(), Some(info.date()));
            }
            // Texts from git last only as long as the setting that named their commit.
            let texts = run.provenance.texts.clone().into_iter();
            recording.provenance.texts = texts
                .filter(|(_, text)| text.origin != TextOrigin::Commit)
                .collect();
            recording
                .provenance
                .built_at
                .extend(run.provenance.built_at.clone());
        }
        Ok(recording)
    }

    /// Its texts are its own, so only a revision that was given for it applies.
    fn of_run_file(path: &Path, mut options: LoadOptions) -> Result<Self, LoadError> {
        let (name, stream) = streams::open(path, &options.root)?;
        let unreadable = |error| LoadError::Unreadable {
            message: format!("{name}: {error:#}"),
        };
        let (info, run) = file::read(&mut BufReader::new(stream)).map_err(unreadable)?;
        options.revision.take_if(|_| !options.is_own_revision);
        let mut recording = Self::empty(options);
        recording.provenance = Provenance {
            commit: recording.provenance.commit.take(),
            is_own_commit: true,
            is_from_elsewhere: !Store::of(recording.files.root()).holds(path),
            ..run.provenance.clone()
        };
        (recording.id, recording.file) = (info.id.clone(), info.file.clone());
        recording.saved = Some((info, run));
        Ok(recording)
    }

    /// Reads what `profhint record` has made.
    pub fn of_capture(capture: Capture, options: LoadOptions) -> Result<Self, LoadError> {
        let reading = options.reading.clone();
        let mut recording = Self::empty(options);
        let reading = recording.with_binaries(reading, Some(capture.ended));
        let mut recorded = streams::read_repeats(&capture.repeats, reading)?;
        let about = &mut recorded.about;
        let named = capture
            .metric
            .and_then(|name| find_metric(about, name).ok());
        about.default_metric = named.or(about.default_metric);
        about.command = Some(capture.command.clone());
        recording.recorded = Some(Arc::new(recorded));
        recording.check_cost(&capture.command)?;
        let (started, ended) = (capture.witnessed.started, capture.ended);
        recording.provenance.built_at = symbols::build_dates(recording.costs(), Some(started));
        recording.provenance.recorded_at = Some(ended);
        recording.provenance.witnessed = Some(Arc::new(capture.witnessed));
        // Two runs may count exactly alike, and are still two.
        let moment = format!("{started:?} {ended:?} {}", std::process::id());
        recording.id = streams::id_from(xxhash_rust::xxh3::xxh3_64(moment.as_bytes()));
        recording.file = capture.command;
        recording.captured = Some((capture.by, capture.commit));
        Ok(recording)
    }

    /// For a profile that came from no file, and so has no date.
    pub fn new(recorded: Recorded, options: LoadOptions) -> Self {
        Self {
            recorded: Some(Arc::new(recorded)),
            ..Self::empty(options)
        }
    }

    fn empty(options: LoadOptions) -> Self {
        let files = Files::new(&options.root, &options.other_roots);
        let commit = options
            .revision
            .map(|revision| find_commit(files.root(), &revision))
            .transpose();
        Self {
            recorded: None,
            saved: None,
            revision_error: commit.as_ref().err().map(|error| format!("{error:#}")),
            provenance: Provenance {
                commit: commit.ok().flatten(),
                is_own_commit: options.is_own_revision,
                ..Provenance::default()
            },
            files: Arc::new(files),
            options: options.placing,
            id: String::new(),
            file: String::new(),
            captured: None,
            quick: None,
        }
    }

    /// Lets the readers open the binaries of a recording that was `written` then.
    fn with_binaries(&self, reading: ReadOptions, written: Option<SystemTime>) -> ReadOptions {
        let (files, options) = (self.files.clone(), self.options.clone());
        ReadOptions {
            find_binary: Some(Arc::new(move |module, build, ran| {
                symbols::find_binary(module, build, ran.or(written), &files, &options)
            })),
            ..reading
        }
    }

    fn costs(&self) -> &Recorded {
        let saved = self.saved.as_ref().map(|(_, run)| run.recorded());
        self.recorded
            .as_deref()
            .or(saved)
            .expect("a recording has either")
    }

    fn check_cost(&self, name: &str) -> Result<(), LoadError> {
        let has_cost = self.costs().self_costs().flatten().any(|&value| value != 0);
        has_cost.then_some(()).ok_or_else(|| LoadError::NoCost {
            name: name.to_owned(),
        })
    }

    /// Whether it is fit to be shown unasked. `name` is for the message.
    pub fn verdict(mut self, name: &str) -> Result<Verdict<Self>, LoadError> {
        self.check_cost(name)?;
        let name = name.to_owned();
        // The user asked for this one just now, and must see it or hear why there is nothing.
        if self
            .saved
            .as_ref()
            .is_some_and(|(info, _)| info.recorded_by.is_some())
        {
            return Ok(Verdict::Best(self));
        }
        if self.costs().about.cut_short {
            return Ok(Verdict::SecondBest(self, LoadError::CutShort { name }));
        }
        let mut run = self.place(Effort::Quick);
        if run.placed.is_provisional && !run.placed.has_source() {
            run = self.place(Effort::Full);
        }
        let has_source = run.placed.has_source();
        self.quick = Some(run);
        Ok(if has_source {
            Verdict::Best(self)
        } else {
            Verdict::SecondBest(self, LoadError::Foreign { name })
        })
    }

    /// Takes over the texts of an earlier placing of the same recording, store or no store.
    pub fn learn_texts(&mut self, earlier: &Run) {
        let texts = earlier
            .provenance
            .texts
            .iter()
            .filter(|(_, text)| text.origin != TextOrigin::Commit);
        for (path, text) in texts {
            if self
                .provenance
                .texts
                .insert(path.clone(), text.clone())
                .as_ref()
                != Some(text)
            {
                self.quick = None;
            }
        }
    }

    /// The recording with what binaries and source maps add to it. What they added when the run
    /// was saved stands, since they may have been rebuilt, unless they can add more now.
    pub fn resolve(&self, effort: Effort) -> Run {
        let saved = self.saved.as_ref().map(|(_, run)| run);
        let saved = saved.filter(|run| self.recorded.is_none() || resolved_parts(run) > 0);
        let is_complete = |run: &Run| resolved_parts(run) == run.modules.len() + run.scripts.len();
        let afresh = self
            .recorded
            .as_ref()
            .filter(|_| !saved.is_some_and(is_complete))
            .map(|recorded| {
                let (files, options) = (&self.files, &self.options);
                let scripts = place::locate_scripts(recorded, files, options);
                symbols::resolve(
                    recorded,
                    self.provenance.clone(),
                    &scripts,
                    files,
                    options,
                    effort,
                )
            });
        let mut run = match (saved, afresh) {
            (Some(saved), Some(afresh)) if resolved_parts(&afresh) > resolved_parts(saved) => {
                afresh
            }
            (Some(saved), afresh) => {
                let mut run = saved.clone();
                let may_get_more = afresh.is_some() && effort == Effort::Quick;
                let failed = run
                    .modules
                    .iter_mut()
                    .filter(|(_, outcome)| may_get_more && !outcome.is_final());
                failed.for_each(|(_, outcome)| *outcome = DebugInfo::NotYetRead);
                run
            }
            (None, afresh) => afresh.expect("a recording has either"),
        };
        run.provenance = self.provenance.clone();
        run
    }

    /// Places its run, and notes the texts that it was placed on for the next time.
    pub fn place(&mut self, effort: Effort) -> PlacedRun {
        let is_enough = |quick: &PlacedRun| effort == Effort::Quick || !quick.placed.is_provisional;
        if let Some(quick) = self.quick.take().filter(is_enough) {
            return quick;
        }
        let mut run = self.resolve(effort);
        let mut placed = place::place(&run, &self.files, &self.options, effort);
        placed.about.diagnostics.extend(
            self.revision_error
                .iter()
                .map(|error| crate::model::Code::BadRevision.warning(error)),
        );
        if run.provenance.is_from_elsewhere {
            // They are listed again under this workspace's paths.
            run.provenance.texts.clear();
        }
        for source in placed.files.iter().filter_map(|file| file.source.as_ref()) {
            run.provenance
                .texts
                .insert(self.files.key(&source.path), source.text.clone());
        }
        if !run.provenance.is_from_elsewhere {
            self.learn_texts(&run);
        }
        let info = self.info(&placed);
        PlacedRun {
            is_news: self.is_news(&info, &run, &placed),
            info,
            run: Arc::new(run),
            placed: Arc::new(placed),
            files: self.files.clone(),
            options: self.options.clone(),
        }
    }

    fn info(&self, placed: &Placed) -> RunInfo {
        let saved = self.saved.as_ref().map(|(info, _)| info);
        let captured = self.captured.as_ref().map(|(by, _)| by.clone());
        let metric = Selection::new(placed, None, Vec::new())
            .unwrap_or_default()
            .metric;
        let recorded_at = nanoseconds(self.provenance.recorded_at.unwrap_or_else(SystemTime::now));
        let samples = placed.samples.rows().map(|row| row.values[metric]);
        RunInfo {
            id: self.id.clone(),
            file: self.file.clone(),
            command: placed.about.command.clone(),
            recorded_at,
            commit: self
                .provenance
                .commit
                .clone()
                .or_else(|| saved?.commit.clone())
                .or_else(|| self.captured.as_ref()?.1.clone()),
            recorded_by: captured.or_else(|| saved?.recorded_by.clone()),
            format: placed.about.format.clone(),
            metric: placed.about.metrics[metric].name.clone(),
            unit: placed.about.metrics[metric].unit,
            total: samples
                .chain(placed.sites.rows().map(|row| row.values[metric]))
                .sum(),
        }
    }

    /// What is piped in has no date, so nothing says which text it belongs to.
    fn is_news(&self, info: &RunInfo, run: &Run, placed: &Placed) -> bool {
        let is_worth_keeping = self.recorded.is_some()
            && self.provenance.recorded_at.is_some()
            && self.revision_error.is_none()
            && placed.has_source()
            && !(placed.is_provisional || placed.about.cut_short);
        is_worth_keeping
            && self.saved.as_ref().is_none_or(|(old_info, old)| {
                // A program that always does the same gives the same file again, at a later date.
                info.recorded_at > old_info.recorded_at
                    || resolved_parts(run) > resolved_parts(old)
                    || run.provenance.texts != old.provenance.texts
            })
    }
}

/// How many of a run's binaries and source maps were of use.
fn resolved_parts(run: &Run) -> usize {
    let binaries = run.modules.iter().filter(|(_, outcome)| outcome.is_final());
    binaries.count() + run.scripts.iter().filter(|(_, has_map)| *has_map).count()
}
