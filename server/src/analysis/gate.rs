//! Whether a cost grew by more than is allowed.

use anyhow::{Context, Result};

use super::change::Change;
use super::groups::Analysis;

/// A total, now and in the baseline.
#[derive(Debug, PartialEq, Eq)]
pub struct Growth {
    pub now: i64,
    pub before: i64,
    pub estimated: bool,
    pub is_significant: bool,
}

impl Analysis<'_> {
    /// Whether lines of the user's that have surely changed make up most of the whole change.
    pub fn has_lines_for_change(&self) -> bool {
        let whole = self.comparison().map_or(0, |all| all.whole.growth());
        let rows = self.line_rows(None);
        let sure = (rows.iter()).filter(|row| row.changed.blame && row.source.is_some());
        let growth = sure.map(|row| row.blame_change().growth());
        growth.sum::<i64>() as f64 / whole as f64 > 0.5
    }
}

impl Growth {
    /// Why a comparison cannot show that nothing grew, if so.
    pub fn flaw(analysis: &Analysis) -> Option<String> {
        let sides = [
            ("profile", Some(&analysis.costs)),
            ("baseline", analysis.baseline_costs()),
        ];
        sides.into_iter().find_map(|(side, costs)| {
            let flaw = match costs? {
                costs if costs.placed.about.cut_short => "is cut short",
                costs if costs.placed.has_any_cost() => return None,
                costs if costs.placed.narrowing.is_empty() => "has no cost",
                costs => {
                    return Some(format!(
                        "the {side} has no cost with {}, so the comparison proves nothing; \
                         choose filters that fit both runs",
                        costs.placed.narrowing.join(", ")
                    ));
                }
            };
            Some(format!(
                "the {side} {flaw}, so the comparison proves nothing; record it again"
            ))
        })
    }

    /// Of the whole profile.
    pub fn of_whole(analysis: &Analysis) -> Self {
        let whole = analysis
            .comparison()
            .map(|all| all.whole)
            .unwrap_or_default();
        Self {
            now: analysis.costs.whole,
            before: whole.before,
            estimated: false,
            is_significant: whole.is_significant || analysis.has_cause(whole, |_| true),
        }
    }

    /// Of its elapsed time, if that is known of both runs.
    pub fn of_elapsed(analysis: &Analysis) -> Option<Self> {
        let change = analysis.comparison()?.elapsed?;
        Some(Self {
            now: change.now,
            before: change.before,
            estimated: false,
            is_significant: change.is_significant || analysis.has_cause(change, |_| true),
        })
    }

    /// Of some functions taken together, so that one calling another is not counted twice.
    pub fn of_functions(analysis: &Analysis, is_selected: impl Fn(&str) -> bool) -> Result<Self> {
        let is_meant = |function| {
            let (placed, function) = analysis.locate(function);
            placed.spellings(function).any(&is_selected)
        };
        let (groups, _) = analysis.group(|frame| is_meant(frame.function).then_some(()));
        let group = groups.iter().next();
        let group = group
            .context("--filter selects no function, so --fail-above has nothing to compare")?;
        let (now, before) = (group.now, group.before.unwrap_or_default());
        let change = Change {
            now: now.total,
            before: before.total,
            is_significant: group.changed.total,
        };
        Ok(Self {
            now: now.total,
            before: before.total,
            estimated: now.estimated || before.estimated,
            is_significant: change.is_significant || analysis.has_cause(change, is_meant),
        })
    }

    /// Any growth from nothing is above every limit.
    pub fn is_above(&self, percent: f64) -> bool {
        (self.now as f64 - self.before as f64) * 100.0 > percent * (self.before as f64).abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Selection;
    use crate::testing::Folder;

    #[test]
    fn functions_that_call_one_another_count_once_against_the_limit() {
        let folder = Folder::with(&[]);
        let old = folder.place("main;read_all;read_one 100\nmain;write 100\n");
        let new = folder.place("main;read_all;read_one 110\nmain;write 80\n");
        let analysis = Analysis::new(&new, &Selection::default(), Some(&old)).unwrap();
        assert!(!Growth::of_whole(&analysis).is_above(0.0));
        let reading = Growth::of_functions(&analysis, |name| name.starts_with("read")).unwrap();
        assert_eq!(
            reading,
            Growth {
                now: 110,
                before: 100,
                estimated: false,
                is_significant: false
            }
        );
        assert!(reading.is_above(9.9) && !reading.is_above(10.0));
        assert!(Growth::of_functions(&analysis, |_| false).is_err());
    }
}
