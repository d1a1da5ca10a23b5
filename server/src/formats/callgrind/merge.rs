//! The last stage, in file order: adds a block's sums to the call graph.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::closures::{self, ClosureCalls};
use super::dialect::Dialect;
use super::header::Layout;
use super::outline::{Kind, Outline};
use super::tally::{Positions, Tally, Total};
use crate::model::recorded::{Frame, FunctionId, OVERFLOW, Sites};
use crate::model::{Call, Recorded, Site, Table};

/// The parts of a profile that costs go to, taken out of it while the first stage adds names.
pub struct Graph {
    sites: Sites,
    calls: Table<Call<Frame, FunctionId>>,
    closure_calls: ClosureCalls,
    entries: FxHashMap<FunctionId, u32>,
    /// The position at which the block before ended.
    carried: Positions,
    converted: Vec<i64>,
}

impl Graph {
    pub fn take_from(profile: &mut Recorded) -> Self {
        Self {
            sites: std::mem::take(&mut profile.sites),
            calls: std::mem::take(&mut profile.calls),
            closure_calls: ClosureCalls::default(),
            entries: std::mem::take(&mut profile.entries),
            carried: Positions::default(),
            converted: Vec::new(),
        }
    }

    pub fn return_to(mut self, profile: &mut Recorded) {
        self.widen(profile.about.metrics.len());
        (profile.sites, profile.calls, profile.entries) = (self.sites, self.calls, self.entries);
        closures::add(&self.closure_calls, profile);
    }

    fn widen(&mut self, width: usize) {
        self.sites.widen(width);
        self.calls.widen(width);
        self.closure_calls.widen(width);
    }

    pub fn add(&mut self, outline: &Outline, tally: &Tally) -> Result<()> {
        let metrics = outline
            .layouts
            .iter()
            .flat_map(|layout| layout.columns.iter());
        self.widen(metrics.map(|&(metric, _)| metric + 1).max().unwrap_or(0));
        let mut carried = self.carried;
        tally.each_total(outline, &mut carried, |total| {
            self.add_total(outline, &total)
        })?;
        self.carried = carried;
        Ok(())
    }

    #[inline]
    fn add_total(&mut self, outline: &Outline, total: &Total) -> Result<()> {
        let subject = outline.subjects[total.subject];
        let layout = &outline.layouts[subject.layout as usize];
        // Only valgrind's addresses can be looked up in a binary.
        let address_column = layout
            .address_column
            .filter(|_| layout.dialect == Dialect::Callgrind);
        let address = address_column.map_or(0, |column| total.positions[column].max(0) as u64);
        let line = layout
            .line_column
            .map_or(0, |column| as_line(total.positions[column]));
        let site = |line| Site {
            at: Frame {
                function: subject.function,
                file: subject.file,
                line,
                address,
                ..Frame::default()
            },
            nested: subject.nested,
            labels: layout.labels,
        };
        let costs = by_metric(total.costs, layout, &mut self.converted)?;
        if let Kind::Call(callee) = subject.kind {
            let entry = total.entry.map_or(0, as_line);
            if entry > 0 && !callee.nested {
                self.entries.entry(callee.function).or_insert(entry);
            }
            let site = site(if layout.dialect.has_call_sites() {
                line
            } else {
                0
            });
            let call = Call {
                site,
                callee: callee.function,
                callee_nested: callee.nested,
            };
            match callee.closure_call {
                Some(_) => self.closure_calls.add((call, entry), total.calls, costs),
                None => self.calls.add(call, total.calls, costs),
            }
        } else {
            if subject.kind == Kind::Entry {
                self.entries.entry(subject.function).or_insert(line);
            }
            let site = site(if layout.dialect.self_is_by_function() {
                0
            } else {
                line
            });
            self.sites.add(site, 0, costs);
        }
        Ok(())
    }
}

fn as_line(position: i64) -> u32 {
    position.try_into().unwrap_or(0)
}

/// Puts the costs of a row's columns in the order and the units of the profile's metrics.
fn by_metric<'a>(
    columns: &'a [i64],
    layout: &Layout,
    costs: &'a mut Vec<i64>,
) -> Result<&'a [i64]> {
    if layout.columns_are_metrics {
        return Ok(columns);
    }
    costs.clear();
    for (&(metric, factor), cost) in layout.columns.iter().zip(columns) {
        costs.resize(costs.len().max(metric + 1), 0);
        costs[metric] = cost.checked_mul(factor).context(OVERFLOW)?;
    }
    Ok(costs)
}
