//! The last stage, in file order: adds a block's sums to the call graph.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::header::Layout;
use super::outline::{Kind, Outline};
use super::sums::{Place, Positions};
use super::tally::{Tally, settle};
use crate::profile::{Call, Frame, FunctionId, Instructions, OVERFLOW, Profile, Site, Table};

/// The parts of a profile that costs go to, taken out of it while the first stage adds names.
pub struct Graph {
    sites: Table<Site<Frame>>,
    instructions: Instructions,
    calls: Table<Call<Frame, FunctionId>>,
    entries: FxHashMap<FunctionId, u32>,
    /// The position at which the block before ended.
    carried: Positions,
    converted: Vec<i64>,
}

impl Graph {
    pub fn take_from(profile: &mut Profile) -> Self {
        Self {
            sites: std::mem::take(&mut profile.sites),
            instructions: std::mem::take(&mut profile.instructions),
            calls: std::mem::take(&mut profile.calls),
            entries: std::mem::take(&mut profile.entries),
            carried: Positions::default(),
            converted: Vec::new(),
        }
    }

    pub fn return_to(mut self, profile: &mut Profile) {
        self.widen(profile.about.metrics.len());
        (profile.sites, profile.instructions) = (self.sites, self.instructions);
        (profile.calls, profile.entries) = (self.calls, self.entries);
    }

    fn widen(&mut self, width: usize) {
        self.sites.widen(width);
        self.calls.widen(width);
    }

    pub fn add(&mut self, outline: &Outline, tally: &Tally) -> Result<()> {
        let metrics = outline.layouts.iter().flat_map(|layout| layout.columns.iter());
        let width = metrics.map(|&(metric, _)| metric + 1).max().unwrap_or(0);
        self.widen(width);
        let mut places = tally.sums.iter().peekable();
        while let Some((index, place, large)) = places.next() {
            let subject = outline.subjects[place.subject()];
            let (layout, carried) = (&outline.layouts[subject.layout as usize], self.carried);
            let position = |place: &Place, column: usize| settle(place.positions[column], carried[column]);
            // Only valgrind's addresses can be looked up in a binary.
            let address_column = layout.address_column.filter(|_| layout.dialect == Dialect::Callgrind);
            let address_of = |place| address_column.map_or(0, |column| position(place, column).max(0) as u64);
            let line_of = |place| layout.line_column.map_or(0, |column| as_line(position(place, column)));
            let (address, line) = (address_of(place), line_of(place));
            let site = |line| Site {
                at: Frame { function: subject.function, file: subject.file, line, address, inlined: false },
                nested: subject.nested,
                labels: layout.labels,
            };
            if let Kind::Call(callee) = subject.kind {
                let (count, entry) = tally.calls.get(index).copied().unwrap_or_default();
                let entry = entry.zip(layout.line_column).map(|(entry, column)| settle(entry, carried[column]));
                if let Some(entry @ 1..) = entry.map(as_line) {
                    self.entries.entry(callee.function).or_insert(entry);
                }
                let site = site(if layout.dialect.has_call_sites() { line } else { 0 });
                let costs = convert(place, large, layout, &mut self.converted)?;
                self.calls.add(Call { site, callee: callee.function, callee_nested: callee.nested }, count, costs);
            } else if address != 0 && large.is_none() && layout.columns_are_metrics {
                let is_on_line =
                    |&(_, next, _): &(_, _, _)| place.is_alike(next) && line_of(next) == line && address_of(next) != 0;
                let others = std::iter::from_fn(|| places.next_if(is_on_line)).map(|(_, next, _)| next);
                let instructions = [place].into_iter().chain(others).map(|place| (address_of(place), &place.small.0));
                self.instructions.add(&mut self.sites, site(line), instructions);
            } else {
                if subject.kind == Kind::Entry {
                    self.entries.entry(subject.function).or_insert(line);
                }
                let site = site(if layout.dialect.self_is_by_function() { 0 } else { line });
                self.sites.add(site, 0, convert(place, large, layout, &mut self.converted)?);
            }
        }
        self.carried = std::array::from_fn(|column| settle(tally.last[column], self.carried[column]));
        Ok(())
    }
}

fn as_line(position: i64) -> u32 {
    position.try_into().unwrap_or(0)
}

/// A place's costs by metric, in our units.
fn convert<'a>(place: &Place, large: Option<&[i64]>, layout: &Layout, costs: &'a mut Vec<i64>) -> Result<&'a [i64]> {
    let small = place.small.0.map(i64::from);
    let recorded = large.unwrap_or(&small[..small.len().min(layout.columns.len())]);
    costs.clear();
    if layout.columns_are_metrics {
        costs.extend_from_slice(recorded);
    } else {
        for (&(metric, factor), cost) in layout.columns.iter().zip(recorded) {
            costs.resize(costs.len().max(metric + 1), 0);
            costs[metric] = cost.checked_mul(factor).context(OVERFLOW)?;
        }
    }
    Ok(costs)
}
