//! The stages that follow reading: from `Recorded` to `Run`, and on to `Placed`.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use super::built_texts::{self, is_newer_than_build, was_edited};
use super::options::LoadOptions;
use crate::analysis::Selection;
use crate::binaries::Binaries;
use crate::engine::placed_run::PlacedRun;
use crate::model::{Code, DebugInfo, Diagnostic, Placed, Provenance, Recorded, Run, TextOrigin};
use crate::source::{Effort, Files, PlacingOptions, find_commit};
use crate::store::{RecordedBy, RunInfo, nanoseconds};
use crate::{place, symbols};

/// How far the costs of a recording have come.
pub(super) enum Content {
    /// As a profiler wrote them. Binaries and source maps are still to be asked.
    Read(Arc<Recorded>),
    /// From a run file, which has all that binaries and source maps said.
    Resolved(Box<Run>),
}

/// A run that has been read. It can be placed quickly at first, and then in full.
pub struct Recording {
    content: Content,
    /// The same run as the store has it from an earlier reading.
    pub(super) stored: Option<(RunInfo, Run)>,
    pub(super) provenance: Provenance,
    files: Arc<Files>,
    /// With those that the reader has opened.
    pub(super) binaries: Arc<Binaries<'static>>,
    options: PlacingOptions,
    bad_revision: Option<Diagnostic>,
    /// The date of its files by our clock, if that is earlier than the one that they bear.
    pub(super) arrived: Option<SystemTime>,
    // These five become the fields of `RunInfo` that have their names.
    pub id: String,
    pub(super) file: String,
    pub(super) commit: Option<String>,
    pub(super) recorded_by: Option<RecordedBy>,
    pub(super) unbuilt: Option<String>,
}

impl Recording {
    /// For a profile that came from no file, and so has no date.
    pub fn new(recorded: Recorded, options: LoadOptions) -> Self {
        Self::of(Content::Read(Arc::new(recorded)), options)
    }

    pub(super) fn of(content: Content, mut options: LoadOptions) -> Self {
        let files = options.files();
        let find = |revision: String| find_commit(files.root(), &revision);
        let commit = options.revision.map(find).transpose();
        let unopened = || Arc::new(symbols::binaries_in(files.clone(), &options.placing, None));
        Self {
            content,
            binaries: options.reading.binaries.unwrap_or_else(unopened),
            stored: None,
            bad_revision: commit
                .as_ref()
                .err()
                .map(|error| Code::BadRevision.error(error)),
            provenance: Provenance {
                commit: commit.ok().flatten(),
                is_own_commit: options.is_own_revision,
                ..Provenance::default()
            },
            files,
            options: options.placing,
            id: String::new(),
            file: String::new(),
            commit: None,
            recorded_by: None,
            unbuilt: None,
            arrived: None,
        }
    }

    /// Takes over the texts of an earlier placing of the same run. Those from git are left, since
    /// they last only as long as the setting that named their commit.
    pub fn learn_texts(&mut self, earlier: &Run) {
        if !self.provenance.is_from_elsewhere {
            let texts = earlier.provenance.texts.clone().into_iter();
            let lasting = texts.filter(|(_, text)| text.origin != TextOrigin::Commit);
            self.provenance.texts.extend(lasting);
        }
    }

    /// The recording with what binaries and source maps add to it.
    pub fn resolve(&self, effort: Effort) -> Run {
        let mut run = match &self.content {
            Content::Resolved(run) => Run::clone(run),
            Content::Read(recorded) => self.resolve_or_restore(recorded, effort),
        };
        // For what `record` saw, source maps have added to the provenance.
        if run.provenance.witnessed.is_none() {
            run.provenance = self.provenance.clone();
        }
        run
    }

    /// What binaries and source maps said when the run was stored stands, since they may have been
    /// rebuilt, unless they can say more now.
    fn resolve_or_restore(&self, recorded: &Arc<Recorded>, effort: Effort) -> Run {
        let stored = self.stored.as_ref().map(|(_, run)| run);
        let stored = stored.filter(|run| resolved_parts(run) > 0);
        if let Some(run) = stored
            && resolved_parts(run) == run.modules.len() + run.scripts.len()
        {
            return run.clone();
        }
        let (files, options) = (&self.files, &self.options);
        let scripts = place::locate_scripts(recorded, files, options);
        let provenance = self.provenance.clone();
        let afresh = symbols::resolve(
            recorded,
            provenance,
            &scripts,
            &self.binaries,
            files,
            options,
            effort,
        );
        let Some(stored) = stored.filter(|run| resolved_parts(run) >= resolved_parts(&afresh))
        else {
            return afresh;
        };
        let mut run = stored.clone();
        for (_, outcome) in &mut run.modules {
            if effort == Effort::Quick && !outcome.is_final() {
                *outcome = DebugInfo::NotYetRead;
            }
        }
        run
    }

    /// Places the run, and keeps the texts that it was placed on for the next placing.
    pub fn place(&mut self, effort: Effort) -> PlacedRun {
        let (mut run, mut placed) = self.place_on_built_texts(effort);
        placed.about.diagnostics.extend(self.bad_revision.clone());
        let texts = &mut run.provenance.texts;
        if run.provenance.is_from_elsewhere {
            // They are listed again below, under this workspace's paths.
            texts.clear();
        }
        for source in placed.files.iter().filter_map(|file| file.source.as_ref()) {
            texts.insert(self.files.key(&source.path), source.text.clone());
        }
        if let Some(witnessed) = &run.provenance.witnessed {
            let is_unused = |path: &Path| {
                witnessed.texts.contains_key(path) && !texts.contains_key(&self.files.key(path))
            };
            (run.provenance.built_at).retain(|path, _| !is_unused(path.as_ref()));
        }
        self.learn_texts(&run);
        let metric = Selection::new(&placed, None, Vec::new())
            .unwrap_or_default()
            .metric;
        let dates = [self.provenance.recorded_at, self.arrived];
        let info = RunInfo {
            id: self.id.clone(),
            file: self.file.clone(),
            recorded_at: nanoseconds(
                dates
                    .into_iter()
                    .flatten()
                    .fold(SystemTime::now(), Ord::min),
            ),
            unbuilt: self.unbuilt.clone(),
            commit: self.provenance.commit.clone().or(self.commit.clone()),
            recorded_by: self.recorded_by.clone(),
            ..RunInfo::of(&placed, metric)
        };
        PlacedRun {
            needs_storing: Arc::new(AtomicBool::new(self.needs_storing(&info, &run, &placed))),
            name: info.title(),
            paths: Vec::new(),
            info,
            run: Arc::new(run),
            placed: Arc::new(placed),
            files: self.files.clone(),
            options: self.options.clone(),
        }
    }

    /// Only placing shows which files are newer than their build, so it is done again if their
    /// earlier texts turn up.
    fn place_on_built_texts(&mut self, effort: Effort) -> (Run, Placed) {
        let place = |recording: &Self| {
            let run = recording.resolve(effort);
            let placed = place::place(&run, &recording.files, &recording.options, effort);
            (run, placed)
        };
        let (mut run, mut placed) = place(self);
        if matches!(self.content, Content::Resolved(_)) {
            return (run, placed);
        }
        let built = built_texts::find(&placed, &run.provenance, &self.files);
        let mut first = Placed::default();
        if !built.is_empty() {
            self.provenance.texts.extend(built);
            first = placed;
            (run, placed) = place(self);
        }
        let witnessed = self.provenance.witnessed.as_deref();
        let at_start = |path: &Path| match witnessed {
            Some(seen) => Some(&*seen.texts.get(path)?.1),
            None => Some(first.source(first.file_at(path)?)?.profiled_text()),
        };
        let unbuilt = placed.name_files(|source| {
            was_edited(source, at_start) || witnessed.is_some() && is_newer_than_build(source)
        });
        self.unbuilt = unbuilt.map(|(_, names)| names).or(self.unbuilt.take());
        (run, placed)
    }

    /// Whether the run is worth keeping, and the store lacks it or knows less of it.
    fn needs_storing(&self, info: &RunInfo, run: &Run, placed: &Placed) -> bool {
        let is_worth_keeping = matches!(self.content, Content::Read(_))
            // What is piped in has no date, so nothing says which text it belongs to.
            && self.provenance.recorded_at.is_some()
            && self.bad_revision.is_none()
            && placed.has_source()
            && !(placed.is_provisional || placed.about.cut_short);
        is_worth_keeping
            && self.stored.as_ref().is_none_or(|(old_info, old)| {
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
