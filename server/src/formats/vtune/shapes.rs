//! How the rows of each kind of report relate to one another.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::layout::Row;
use super::sum_rows::is_sum_of;
use crate::formats::builder::Builder;
use crate::model::recorded::{Frame, FrameId, Function, FunctionId, check_depth};
use crate::model::{Call, Code, LabelsId, Recorded, Sample, Site, StackId, split_in_proportion};

/// Takes the rows of one kind of report, in order.
pub trait Shape: Send {
    fn row(&mut self, row: Row, builder: &mut Builder) -> Result<()>;

    fn blank_row(&mut self, _builder: &mut Builder) {}

    fn finish(&mut self, _builder: &mut Builder) -> Result<()> {
        Ok(())
    }
}

fn add(profile: &mut Recorded, parent: StackId, row: &Row) -> StackId {
    let frame = profile.frame(row.function, row.line);
    let stack = profile.stacks.push(parent, frame);
    profile.samples.add(
        Sample {
            stack,
            labels: row.labels,
        },
        0,
        &row.costs,
    );
    stack
}

/// Hotspots and hardware events, by function or by line.
#[derive(Default)]
pub struct Flat {
    indent: Option<usize>,
    /// The first row, if it may be the sum of the others, and what those add up to.
    first: Option<Row>,
    others: f64,
}

impl Shape for Flat {
    fn row(&mut self, row: Row, builder: &mut Builder) -> Result<()> {
        let is_first = self.indent.is_none();
        // A row opened in the GUI lists its callers below it, indented, with the same cost again.
        if row.indent > *self.indent.get_or_insert(row.indent) || row.is_total {
            return Ok(());
        }
        if is_first && row.may_be_sum {
            self.first = Some(row);
        } else {
            self.others += row.first_cost as f64;
            add(&mut builder.profile, StackId::EMPTY, &row);
        }
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<()> {
        if let Some(row) = self.first.take().filter(|row| !is_sum_of(row, self.others)) {
            add(&mut builder.profile, StackId::EMPTY, &row);
        }
        Ok(())
    }
}

/// A call tree, in which the indent of a row is its depth.
#[derive(Default)]
pub struct TopDown {
    path: Vec<(usize, StackId)>,
    step: Option<usize>,
    has_total_row: bool,
    whole: f64,
    /// The stated share and the self cost of each row with nothing below it.
    leaves: Vec<(f64, i64)>,
}

impl Shape for TopDown {
    fn row(&mut self, row: Row, builder: &mut Builder) -> Result<()> {
        if let Some(step) = self
            .path
            .last()
            .and_then(|&(indent, _)| row.indent.checked_sub(indent))
            .filter(|&step| step > 0)
        {
            self.leaves.pop();
            if step != *self.step.get_or_insert(step) {
                builder.damaged(
                    row.number,
                    "the indentation skips a level, so a caller is missing",
                );
            }
        } else if self.has_total_row && row.indent == 0 && !row.is_total {
            builder.damaged(
                row.number,
                "a row is not indented below `Total`, so its callers are lost",
            );
        }
        while self
            .path
            .pop_if(|&mut (indent, _)| indent >= row.indent)
            .is_some()
        {}
        let stack = if row.is_total && self.path.is_empty() {
            self.has_total_row = true;
            builder.profile.samples.add(
                Sample {
                    stack: StackId::EMPTY,
                    labels: row.labels,
                },
                0,
                &row.costs,
            );
            StackId::EMPTY
        } else {
            add(
                &mut builder.profile,
                self.path.last().map_or(StackId::EMPTY, |&(_, stack)| stack),
                &row,
            )
        };
        self.path.push((row.indent, stack));
        self.whole += row.first_cost as f64;
        self.leaves
            .extend(row.share.map(|share| (share, row.first_cost)));
        check_depth(self.path.len())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<()> {
        let hides_cost = |&(share, cost): &(f64, i64)| {
            (share - 100.0 * cost as f64 / self.whole.max(1.0)).abs() > 2.0
        };
        if self.leaves.iter().any(hides_cost) || (self.leaves.is_empty() && !self.has_total_row) {
            let message = "rows that were collapsed in the GUI are missing, \
                           so the total is only the sum of those copied";
            let remedy = "expand all rows, or use `vtune -report top-down`";
            builder.report(Code::FlawedProfile.warning(message).remedy(remedy));
        }
        Ok(())
    }
}

/// A leaf with its self cost, then its stacks, each with the nearest caller first.
#[derive(Default)]
pub struct CallStacks {
    leaf: Option<Row>,
    stacks: Vec<(Vec<i64>, Vec<FrameId>)>,
    in_stack: bool,
}

impl Shape for CallStacks {
    fn row(&mut self, row: Row, builder: &mut Builder) -> Result<()> {
        if !row.is_caller {
            self.finish(builder)?;
            (self.leaf, self.in_stack) = (Some(row), false);
            return Ok(());
        }
        let frame = builder.profile.frame(row.function, row.line);
        // Only a stack's first row has a weight, which parts stacks where blank rows were removed.
        if !std::mem::replace(&mut self.in_stack, true) || row.costs.iter().any(|&cost| cost != 0) {
            self.stacks.push((row.costs, Vec::new()));
        }
        self.stacks.last_mut().map_or(Ok(()), |(_, frames)| {
            frames.push(frame);
            check_depth(frames.len())
        })
    }

    fn blank_row(&mut self, _builder: &mut Builder) {
        self.in_stack &= self
            .stacks
            .last()
            .is_some_and(|(costs, _)| costs.iter().any(|&cost| cost != 0));
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<()> {
        let (stacks, profile) = (std::mem::take(&mut self.stacks), &mut builder.profile);
        let Some(leaf) = self.leaf.take() else {
            return Ok(());
        };
        let frame = profile.frame(leaf.function, leaf.line);
        let callers = stacks
            .iter()
            .map(|(_, frames)| &frames[..])
            .chain([&[][..]]);
        let ids: Vec<_> = callers
            .map(|frames| {
                profile
                    .stacks
                    .extend(StackId::EMPTY, frames.iter().rev().copied().chain([frame]))
            })
            .collect();
        for (metric, &cost) in leaf.costs.iter().enumerate() {
            // The leaf's figure holds. What its stacks leave over has no known caller.
            let weights = stacks.iter().map(|(costs, _)| costs[metric]);
            let unexplained = weights.clone().fold(cost, i64::saturating_sub);
            for (&stack, part) in ids
                .iter()
                .zip(split_in_proportion(cost, weights.chain([unexplained])))
            {
                profile.samples.add_one(
                    Sample {
                        stack,
                        labels: leaf.labels,
                    },
                    0,
                    metric,
                    part,
                );
            }
        }
        Ok(())
    }
}

/// gprof-cc: a block a function, with its callers above and its callees below.
#[derive(Default)]
pub struct Gprof {
    function: Option<FunctionId>,
    /// The rows below the function, held until a blank row proves that they belong to its block.
    callees: Vec<Row>,
    metric: usize,
    /// The total of each cycle, by its number.
    cycles: FxHashMap<String, i64>,
}

impl Gprof {
    pub fn new(metric: usize) -> Self {
        Self {
            metric,
            ..Self::default()
        }
    }
}

impl Shape for Gprof {
    fn row(&mut self, mut row: Row, builder: &mut Builder) -> Result<()> {
        let profile = &mut builder.profile;
        let name = profile.names[row.function.name].to_string();
        let is_pseudo = name == "<spontaneous>" || name.starts_with("<cycle ");
        row.function = Function {
            name: profile
                .names
                .name(name.split(" <cycle ").next().unwrap_or(&name)),
            ..row.function
        };
        if let Some(number) = name
            .split("<cycle ")
            .nth(1)
            .and_then(|rest| rest.split([' ', '>']).next())
        {
            let total = self.cycles.entry(number.to_owned()).or_insert(1);
            *total = row.inclusive_cost.max(*total);
            // A call within a cycle has no figures. The cycle's total bounds it, and marks its
            // totals as estimates.
            if row.inclusive_cost == 0 {
                row.inclusive_cost = *total;
            }
        }
        if row.is_caller {
            self.callees
                .extend((!is_pseudo && self.function.is_some()).then_some(row));
            return Ok(());
        }
        if self.function.is_some() {
            self.callees.clear();
            builder.damaged(
                row.number,
                "no blank row parts two blocks, so their calls are lost",
            );
        }
        self.function = (!is_pseudo).then(|| builder.profile.functions.intern(row.function));
        if let Some(function) = self.function {
            builder.profile.sites.add(site(function), 0, &row.costs);
        }
        Ok(())
    }

    fn blank_row(&mut self, builder: &mut Builder) {
        let Some(function) = self.function.take() else {
            return;
        };
        for row in self.callees.drain(..) {
            let callee = builder.profile.functions.intern(row.function);
            builder.profile.calls.add_one(
                Call {
                    site: site(function),
                    callee,
                    callee_nested: false,
                },
                0,
                self.metric,
                row.inclusive_cost,
            );
        }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<()> {
        self.blank_row(builder);
        Ok(())
    }
}

fn site(function: FunctionId) -> Site<Frame> {
    Site {
        at: Frame {
            function,
            ..Frame::default()
        },
        nested: false,
        labels: LabelsId::default(),
    }
}
