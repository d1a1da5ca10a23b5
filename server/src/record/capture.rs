//! What `profhint record` hands on to be placed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::hooks::SCRIPTS;
use super::plan::Plan;
use super::profilers::Profiler;
use super::repeat::Repeat;
use super::sums::files_in;
use super::{class_path, work};
use crate::discover::display_path;
use crate::model::waits::WALL;
use crate::model::{Clock, Recorded, Witnessed};
use crate::store::{Benchmark, Ending, RecordedBy};

/// The costs of a run, with all that is known of it.
pub struct Capture {
    pub recorded: Recorded,
    pub command: String,
    pub by: RecordedBy,
    /// The metric to open on, if not the one that the profiler declares.
    pub metric: Option<&'static str>,
    /// Its one metric is of the CPU, although the profiler does not say so.
    pub is_of_cpu: bool,
    pub commit: Option<String>,
    pub ended: SystemTime,
    pub witnessed: Arc<Witnessed>,
    /// As `Provenance::built_at`, for the sources that have no binary.
    pub built_at: BTreeMap<String, SystemTime>,
    /// Why it has no cost, if so. The run is kept all the same, for the sake of its ending.
    pub emptiness: Option<anyhow::Error>,
}

/// All that is known of a run but its costs.
pub(super) struct Facts<'a> {
    pub plan: &'a Plan,
    pub root: &'a Path,
    pub profiler: &'static dyn Profiler,
    pub commit: Option<String>,
    pub witnessed: Arc<Witnessed>,
    /// There is at least one.
    pub repeats: &'a [Repeat],
    pub ending: Ending,
    pub benchmarks: Vec<Benchmark>,
}

impl Facts<'_> {
    pub fn with(self, mut recorded: Recorded) -> Capture {
        let Self {
            plan,
            root,
            profiler,
            mut witnessed,
            repeats,
            ..
        } = self;
        let lists = repeats
            .iter()
            .flat_map(|it| files_in(&it.sums.folder.join(SCRIPTS)));
        for list in lists.filter_map(|path| fs::read(path).ok()) {
            let mut scripts = serde_json::from_slice(&list).unwrap_or_default();
            Arc::make_mut(&mut witnessed).scripts.append(&mut scripts);
        }
        let first = &repeats[0];
        let mut built_at = class_path::build_dates(&plan.class_path(), &recorded, &witnessed, root);
        if let Some(loaded) = first.loaded(&recorded) {
            for source in witnessed.texts.keys() {
                let date = built_at
                    .entry(source.display().to_string())
                    .or_insert(loaded);
                *date = loaded.min(*date);
            }
        }
        recorded.about.diagnostics.extend(first.sums.remarks());
        let input = work::input(&plan.folder).filter(|_| plan.starts_its_program());
        let files = input.as_deref().into_iter().chain(plan.arguments());
        let sizes = work::sizes(files, &plan.folder, witnessed.started);
        Capture {
            built_at,
            emptiness: None,
            recorded,
            command: plan.typed.clone(),
            by: RecordedBy {
                profiler: profiler.name().to_owned(),
                folder: display_path(&plan.folder, root),
                variables: plan.variables.clone(),
                input,
                sizes,
                ending: self.ending,
                clock: Clock::mean(&Vec::from_iter(repeats.iter().map(|it| it.clock)))
                    .filter(|_| !plan.is_of_a_moment()),
                stopped_early: false,
                benchmarks: plan.runs_for_a_set_time().then_some(self.benchmarks),
                terms: first.terms.clone(),
                against: None,
            },
            metric: (profiler.sampling(plan.measure).map(|_| WALL))
                .or(profiler.metric(plan.measure)),
            is_of_cpu: profiler.samples_only_cpu(),
            commit: self.commit,
            ended: SystemTime::now(),
            witnessed,
        }
    }
}
