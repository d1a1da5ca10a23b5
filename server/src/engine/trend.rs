//! What each line cost in the last few runs of the same thing.

use rustc_hash::FxHashMap;

use super::config::WorkspaceConfig;
use crate::analysis::{Analysis, Figures, Of, Selection};
use crate::engine::placed_run::PlacedRun;
use crate::model::FileId;
use crate::source::Effort;
use crate::store::{Store, StoredRun};

/// How many runs before the current one are shown.
const RUNS: usize = 4;
/// A stored run of more bytes would keep the loading thread busy for too long.
const MAX_SIZE: u64 = 8 << 20;

/// The total of each line of the current run, in each earlier run. Oldest first.
pub type Trend = Vec<FxHashMap<(FileId, u32), i64>>;

/// Keeps the earlier runs, since each new recording needs most of them again.
#[derive(Default)]
pub struct EarlierRuns(Vec<PlacedRun>);

impl EarlierRuns {
    /// A run that cannot be compared line by line is left out.
    pub fn trend(
        &mut self,
        current: &PlacedRun,
        selection: &Selection,
        config: &WorkspaceConfig,
    ) -> Trend {
        let load = |stored: &StoredRun| {
            let known = self.0.iter().find(|run| run.info.id == stored.info.id);
            known.cloned().or_else(|| {
                stored
                    .path
                    .metadata()
                    .ok()
                    .filter(|file| file.len() <= MAX_SIZE)?;
                let recording = config.for_baseline(None).read(
                    std::slice::from_ref(&stored.path),
                    Default::default(),
                    &|_, _| (),
                );
                Some(recording.ok()?.place(Effort::Full))
            })
        };
        let stored = Store::of(&config.root).list();
        self.0 = stored
            .iter()
            .filter(|run| current.info.follows(&run.info))
            .take(RUNS)
            .filter_map(load)
            .collect();
        let costs = |earlier: &PlacedRun| {
            earlier.is_resolved_like(current).then_some(())?;
            let analysis = Analysis::new(&current.placed, selection, Some(&earlier.placed)).ok()?;
            let (lines, _) = analysis.group_lines(|frame| match frame.file {
                Of::Current(file) => current
                    .placed
                    .source(file)
                    .and(frame.line)
                    .map(|line| (file, line)),
                Of::Baseline(_) => None,
            });
            let lines = (0..lines.count()).map(|index| lines.get(index));
            let cost = |before: Figures| {
                if current.placed.has_call_sites {
                    before.total
                } else {
                    before.self_cost
                }
            };
            Some(
                lines
                    .map(|line| (line.key, line.before.map_or(0, cost)))
                    .collect(),
            )
        };
        self.0.iter().rev().filter_map(costs).collect()
    }
}
