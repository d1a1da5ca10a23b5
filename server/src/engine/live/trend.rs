//! What each line cost in the last few runs of the same thing.
//!
//! Each new recording needs most of the same earlier runs again. Keeping those would take several
//! times the memory of the profile, so only the costs of their lines are kept.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::view::View;
use crate::analysis::{Analysis, Of, select};
use crate::engine::comparison::read_modules;
use crate::engine::config::Role;
use crate::engine::loader::Loader;
use crate::engine::placed_run::PlacedRun;
use crate::engine::previous::earlier_stored;
use crate::engine::scaling::set_time;
use crate::engine::snapshot::{Snapshot, Trend};
use crate::model::{FileId, Source};
use crate::source::{Effort, LineMap};

/// How many runs before the current one are shown.
const RUNS: usize = 4;
/// A stored run of more bytes would keep the loading thread busy for too long.
const MAX_SIZE: u64 = 8 << 20;

/// The cost of each line of one run, in one metric.
struct LineCosts {
    id: String,
    /// Runs that differ in this do not have the same lines to compare.
    binaries_read: usize,
    files: Vec<(Source, Vec<(u32, i64)>)>,
}

#[derive(Default)]
pub struct EarlierRuns {
    /// The metric and the labels that the costs are of.
    selected: (String, Vec<(String, String)>),
    runs: Vec<LineCosts>,
}

impl EarlierRuns {
    /// A run that cannot be compared line by line is left out. So are all under a filter, and all
    /// that last for a set time.
    pub fn trend(&mut self, snapshot: &Snapshot, loader: &mut Loader) -> Trend {
        let run = &snapshot.run;
        if !Arc::ptr_eq(&run.placed, &snapshot.placed)
            || run.placed.is_provisional
            || set_time(run).is_some()
        {
            return Trend::new();
        }
        let selected = (
            snapshot.metric().name.clone(),
            snapshot.selection.filter.clone(),
        );
        let mut known = std::mem::take(&mut self.runs);
        known.retain(|_| self.selected == selected);
        self.selected = selected;
        let stored = loader.store.list();
        for earlier in earlier_stored(&run.info, &stored).take(RUNS) {
            let is_small = earlier
                .path
                .metadata()
                .is_ok_and(|file| file.len() <= MAX_SIZE);
            let kept = known
                .extract_if(.., |costs| costs.id == earlier.info.id)
                .next();
            let costs = kept.or_else(|| {
                let paths = Some([earlier.path.clone()]).filter(|_| is_small)?;
                let role = Role::Baseline { revision: None };
                self.line_costs(&loader.load(&paths, role, Effort::Full).ok()?)
            });
            self.runs.extend(costs);
        }
        let binaries_read = read_modules(&run.run).len();
        let alike = self
            .runs
            .iter()
            .rev()
            .filter(|costs| costs.binaries_read == binaries_read);
        let trend = alike
            .map(|costs| costs.on_lines_of(snapshot.view()))
            .collect();
        // The next recording will need this run.
        self.runs.extend(self.line_costs(run));
        trend
    }

    fn line_costs(&self, run: &PlacedRun) -> Option<LineCosts> {
        let (metric, labels) = &self.selected;
        let (placed, selection) = select(&run.placed, Some(metric), labels.clone()).ok()?;
        let analysis = Analysis::new(&placed, &selection, None).ok()?;
        let (lines, _) = analysis.group(|frame| match frame.file {
            Of::Current(file) if !frame.is_misplaced => {
                Some((file, frame.line?)).filter(|_| placed.source(file).is_some())
            }
            _ => None,
        });
        let mut by_file = FxHashMap::<FileId, Vec<_>>::default();
        for line in lines.iter() {
            let (file, number) = line.key;
            by_file
                .entry(file)
                .or_default()
                .push((number, line.now.of_line(&placed)));
        }
        let with_source = |(file, costs)| Some((placed.source(file)?.clone(), costs));
        Some(LineCosts {
            id: run.info.id.clone(),
            binaries_read: read_modules(&run.run).len(),
            files: by_file.into_iter().filter_map(with_source).collect(),
        })
    }
}

impl LineCosts {
    /// The same costs, on the lines of another run's texts.
    fn on_lines_of(&self, view: &View) -> FxHashMap<FileId, Option<FxHashMap<u32, i64>>> {
        let follow = |(old, costs): &(Source, Vec<(u32, i64)>)| {
            let Of::Current(file) = view.files.get(&old.path)?.file else {
                return None;
            };
            let map = LineMap::new(old, view.placed.source(file)?.profiled_text());
            let moved = costs
                .iter()
                .filter_map(|&(line, cost)| Some((map.now(line)?.line, cost)));
            Some((file, (!old.is_doubtful()).then(|| moved.collect())))
        };
        self.files.iter().filter_map(follow).collect()
    }
}
