//! The list of functions, with their callers and callees.

use anyhow::Result;

use super::figures::Related;
use super::page::{RULE, Report};
use crate::model::{FunctionId, Id};

impl Report<'_> {
    /// The costliest first, until they reach each threshold.
    pub fn listed_functions(&self) -> Vec<FunctionId> {
        let (sort, figures) = (&self.options.sort, &self.figures);
        let mut functions: Vec<_> = (0..self.placed.functions.len())
            .filter(|&index| {
                figures.functions[index]
                    .values
                    .iter()
                    .any(|&cost| cost != 0)
            })
            .collect();
        functions.sort_by_cached_key(|&index| {
            (
                std::cmp::Reverse(
                    sort.iter()
                        .map(|&(metric, _)| figures.functions[index].values[metric])
                        .collect::<Vec<_>>(),
                ),
                self.placed.name(FunctionId::new(index)),
            )
        });
        // What is reached so far: the sum of the rows, or all but the latest row for inclusive
        // ones.
        let mut reached = vec![0i64; sort.len()];
        let is_short = |&index: &usize| {
            let is_met = |(&(metric, threshold), &sum): (&(usize, f64), &i64)| {
                threshold == 0.0
                    || threshold < 100.0
                        && (figures.wholes[metric] == 0
                            || sum as f64 * 100.0 / figures.wholes[metric] as f64 >= threshold)
            };
            let was_short = !sort.iter().zip(&reached).all(is_met);
            for (sum, &(metric, _)) in reached.iter_mut().zip(sort) {
                let cost = figures.functions[index].values[metric];
                *sum = if self.options.inclusive {
                    figures.wholes[metric].saturating_sub(cost)
                } else {
                    sum.saturating_add(cost)
                };
            }
            was_short
        };
        functions
            .into_iter()
            .take_while(is_short)
            .map(FunctionId::new)
            .collect()
    }

    pub fn write_functions<'a>(&'a mut self, listed: &[FunctionId]) -> Result<()> {
        let (figures, options) = (&self.figures, self.options);
        let is_tree = options.callers || options.callees;
        let mut rows = Vec::new();
        for &function in listed {
            let related = |all: &'a Related<FunctionId>, is_shown: bool, mark| {
                let listed = all
                    .get(&function)
                    .filter(|_| is_shown)
                    .into_iter()
                    .flatten();
                listed.map(move |(other, cost)| (mark, *other, cost))
            };
            let mut block: Vec<_> = related(&figures.callers, options.callers, "< ").collect();
            block.push((
                if is_tree { "*  " } else { "" },
                function,
                &figures.functions[function.index()],
            ));
            block.extend(related(&figures.callees, options.callees, ">   "));
            rows.push(block);
        }
        let columns = self.columns(rows.iter().flatten().map(|(.., cost)| &cost.values[..]));
        writeln!(
            self.out,
            "\n{RULE}\n{}  file:function\n{RULE}",
            columns.heading()
        )?;
        for block in rows {
            self.out.write_all(if is_tree { b"\n" } else { b"" })?;
            for (mark, function, cost) in block {
                let title =
                    self.title(function, cost.calls, true, columns.width() + 2 + mark.len());
                writeln!(
                    self.out,
                    "{}  {mark}{title}",
                    columns.row(Some(&cost.values), cost.estimated)
                )?;
            }
        }
        Ok(())
    }
}
