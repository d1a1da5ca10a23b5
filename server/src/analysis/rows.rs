//! The rows of a table.

use std::collections::BTreeMap;
use std::hash::Hash;

use anyhow::Result;

use super::aligned::Of;
use super::change::{Change, Changed};
use super::costs::Costs;
use super::figures::Figures;
use super::functions::Functions;
use super::groups::{Analysis, Group, Groups};
use super::selection::label_values;
use crate::model::waits::{CAUSE, WAITING, WORK};
use crate::model::{FileId, FunctionId, LabelsId, Peak, Placed, Source, UNKNOWN, label_in, paths};

/// What a row stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum By {
    Function,
    Line,
    File,
    Module,
    Label(String),
}

impl By {
    pub fn parse(name: &str) -> Self {
        match name {
            "function" => Self::Function,
            "line" => Self::Line,
            "file" => Self::File,
            "module" => Self::Module,
            label => Self::Label(label.to_owned()),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Function => "function",
            Self::Line => "line",
            Self::File => "file",
            Self::Module => "module",
            Self::Label(label) => label,
        }
    }
}

/// One row, before it is put into words.
#[derive(Clone, Default)]
pub struct Row<'a> {
    pub name: &'a str,
    pub file: Option<&'a str>,
    pub module: Option<&'a str>,
    /// The one that it is, or is in. Of a sum, the costliest variant.
    pub function: Option<Of<FunctionId>>,
    /// Its file, if that is in the workspace.
    pub source: Option<&'a Source>,
    /// As `recorded_line`, until `queries` has followed it to the text as it is now.
    pub line: Option<u32>,
    pub recorded_line: Option<u32>,
    /// The line has changed since the recording, or may not be the recorded one.
    pub stale: bool,
    /// Its line may not be the text that ran.
    pub is_doubted: bool,
    /// It stands for the lines that a function had in the baseline, and has no more.
    pub is_removed: bool,
    pub now: Figures,
    pub before: Option<Figures>,
    pub changed: Changed,
    pub calls: Option<u64>,
    pub longest: Option<u64>,
}

impl<'a> Row<'a> {
    /// The name and the place of a function of `placed`, with no figures.
    pub fn of_function(placed: &'a Placed, variant: Of<FunctionId>) -> Self {
        let (Of::Current(id) | Of::Baseline(id)) = variant;
        let function = &placed[id];
        let row = Self {
            name: placed.name(id),
            function: Some(variant),
            file: known(&placed[function.file].name),
            module: known(&placed.names[function.module]),
            ..Self::default()
        };
        row.at(placed.source(function.file), function.line)
    }

    /// `line` is 0 where unknown.
    fn at(self, source: Option<&'a Source>, line: u32) -> Self {
        let line = Some(line).filter(|&line| line > 0);
        Self {
            source,
            line,
            recorded_line: line,
            is_doubted: source
                .zip(line)
                .is_some_and(|(source, line)| source.is_doubtful_at(line)),
            ..self
        }
    }

    /// Of what it answers for. With no baseline, that was nothing before.
    pub fn blame_change(&self) -> Change {
        Change {
            now: self.now.blame(),
            before: self.before.unwrap_or_default().blame(),
            is_significant: self.changed.blame,
        }
    }

    /// Its mean total, if its calls were counted.
    pub fn per_call(&self) -> Option<i64> {
        self.now.total.checked_div(self.calls?.try_into().ok()?)
    }
}

fn known(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// Makes a row when it is asked for, since filling memory with all of them takes longer.
pub struct Rows<'a> {
    count: usize,
    row: Box<dyn Fn(usize) -> Row<'a> + Sync + 'a>,
    is_listed: fn(&Row) -> bool,
}

impl<'a> Rows<'a> {
    fn new(count: usize, row: impl Fn(usize) -> Row<'a> + Sync + 'a) -> Self {
        Self {
            count,
            row: Box::new(row),
            is_listed: has_cost,
        }
    }

    pub fn get(&self, index: usize) -> Row<'a> {
        (self.row)(index)
    }

    /// The rows that have something to say, each with its index.
    pub fn indexed(&self) -> impl Iterator<Item = (usize, Row<'a>)> {
        (0..self.count)
            .map(|index| (index, self.get(index)))
            .filter(|(_, row)| (self.is_listed)(row))
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'a>> {
        self.indexed().map(|(_, row)| row)
    }
}

fn has_cost(row: &Row) -> bool {
    row.now.has_cost() || row.before.is_some_and(|before| before.has_cost())
}

impl<'a> Analysis<'a> {
    pub fn rows(&'a self, by: &By) -> Result<Rows<'a>> {
        Ok(match by {
            By::Function => self.function_rows(),
            By::Line => self.line_rows(None),
            By::File => self.file_rows(),
            By::Module => self.module_rows(),
            By::Label(label) => self.label_rows(label)?,
        })
    }

    fn file_rows(&'a self) -> Rows<'a> {
        let (groups, _) = self.group(|frame| Some(frame.file));
        Rows::new(groups.count(), move |index| {
            let group = groups.get(index);
            self.file_row(&group, group.key, 0)
        })
    }

    /// `line` is 0 for the whole file.
    fn file_row<K>(&self, group: &Group<K>, file: Of<FileId>, line: u32) -> Row<'a> {
        let (placed, file) = self.locate(file);
        let is_own = placed.is_own_line(file, line);
        let shown = |figures: Figures| {
            if is_own {
                figures
            } else {
                figures.without_own()
            }
        };
        let blame = if is_own {
            group.changed.blame
        } else {
            group.changed.self_cost
        };
        let name = known(&placed[file].name);
        Row {
            name: name.unwrap_or(UNKNOWN),
            file: name,
            now: shown(group.now),
            before: group.before.map(shown),
            changed: Changed {
                blame,
                ..group.changed
            },
            ..Row::default()
        }
    }

    fn function_rows(&'a self) -> Rows<'a> {
        let (groups, _) = self.group(|frame| Some(frame.function));
        self.rows_of_functions(groups, |variant| {
            Row::of_function(self.locate(variant).0, variant)
        })
    }

    /// A row for each definition, with its variants summed.
    pub fn definition_rows(&'a self, functions: &'a Functions) -> Rows<'a> {
        let (groups, _) = self.group(|frame| Some(functions.index_of(frame.function)));
        self.rows_of_functions(groups, |index| {
            let variant = functions[index].costliest();
            Row {
                name: &functions[index].label,
                ..Row::of_function(self.locate(variant).0, variant)
            }
        })
    }

    fn rows_of_functions<K: Copy + Hash + Eq + Sync + 'a>(
        &self,
        groups: Groups<K>,
        describe: impl Fn(K) -> Row<'a> + Sync + 'a,
    ) -> Rows<'a> {
        let counts_calls = self.costs.counts_calls();
        let rows = Rows::new(groups.count(), move |index| {
            let group = groups.get(index);
            Row {
                now: group.now,
                before: group.before,
                changed: group.changed,
                calls: counts_calls.then_some(group.now.calls_in),
                ..describe(group.key)
            }
        });
        Rows {
            is_listed: |row| has_cost(row) || row.calls.is_some_and(|calls| calls > 0),
            ..rows
        }
    }

    /// Cost with no line goes in one row for each function, and so does that of removed lines.
    /// With `names`, a row has the label of its function, and else the recorded name.
    pub fn line_rows(&'a self, names: Option<&'a Functions>) -> Rows<'a> {
        let (groups, keys) = self.group_lines(|frame| {
            let function = frame
                .line
                .is_none_or(|line| line == 0)
                .then_some(frame.function);
            Some((frame.file, function, frame.line))
        });
        let placed = self.costs.placed;
        let counts_calls = self.costs.counts_calls();
        let mut functions = vec![None; groups.count()];
        for (frame, key) in placed.frames.keys().iter().zip(keys) {
            let holds_line = |function: FunctionId| {
                let extent = placed[function].extent.as_ref();
                extent.is_some_and(|lines| lines.contains(&frame.line))
            };
            // A line is named after the function that it is written in, not one that inlined it.
            if let Some(key) = key
                && functions[key]
                    .is_none_or(|(first, _)| !holds_line(first) && holds_line(frame.function))
            {
                functions[key] = Some((frame.function, placed.is_misplaced(frame)));
            }
        }
        Rows::new(groups.count(), move |index| {
            let group = groups.get(index);
            let first = functions[index];
            let (file, function, line) = group.key;
            let mut row = self.file_row(&group, file, line.unwrap_or(0));
            row.function = function.or(first.map(|(function, _)| Of::Current(function)));
            if let Some(variant) = row.function {
                let (placed, id) = self.locate(variant);
                row.name = names.map_or(placed.name(id), |names| {
                    &names[names.index_of(variant)].label
                });
            }
            row.calls = counts_calls.then_some(row.now.calls_out);
            row.stale = first.is_some_and(|(_, is_misplaced)| is_misplaced);
            let (placed, file) = self.locate(file);
            row.is_removed = line.is_none();
            row.at(placed.source(file), line.unwrap_or(0))
        })
    }

    fn module_rows(&self) -> Rows<'a> {
        // The baseline may have been built in another folder.
        let is_compared = self.baseline.is_some();
        let (groups, _) = self.group(|frame| {
            Some(if is_compared {
                paths::base_name(frame.module)
            } else {
                frame.module
            })
        });
        Rows::new(groups.count(), move |index| {
            let Group {
                key,
                now,
                before,
                changed,
            } = groups.get(index);
            Row {
                name: known(key).unwrap_or(UNKNOWN),
                module: known(key),
                now,
                before,
                changed,
                ..Row::default()
            }
        })
    }

    fn label_rows(&self, label: &str) -> Result<Rows<'a>> {
        // A run in which nothing waited has no such label.
        if label != CAUSE || self.costs.placed.about.column(WAITING).is_none() {
            label_values(&self.costs.placed.about, label)?;
        }
        let mut now = label_sums(&self.costs, label);
        for (name, (waits, _)) in self.waiting.iter().flat_map(|it| label_sums(it, label)) {
            now.entry(name).or_default().0.waiting = waits.total;
        }
        let before = self.baseline_costs().map(|costs| label_sums(costs, label));
        let gone = before
            .iter()
            .flat_map(|before| before.keys())
            .filter(|name| !now.contains_key(*name));
        let counts_calls = self.costs.counts_calls();
        let row = |&name: &&'a str| {
            let (figures, peak) = now.get(name).copied().unwrap_or_default();
            let before = before
                .as_ref()
                .map(|before| before.get(name).copied().unwrap_or_default().0);
            Row {
                name,
                now: figures,
                before,
                changed: before.map_or_else(Changed::default, |before| {
                    self.noise.judge(&figures, &before, [0.0; 3])
                }),
                calls: counts_calls.then_some(figures.calls_in),
                longest: peak.map(|peak| peak.call),
                ..Row::default()
            }
        };
        // A cause may have idle waits only.
        let is_listed = |row: &Row| {
            label != CAUSE || row.now.total != 0 || row.before.is_some_and(|it| it.total != 0)
        };
        let rows: Vec<_> = now.keys().chain(gone).map(row).filter(is_listed).collect();
        Ok(Rows {
            is_listed: |_| true,
            ..Rows::new(rows.len(), move |index| rows[index].clone())
        })
    }
}

pub(super) fn label_sums<'a>(
    costs: &Costs<'a>,
    label: &str,
) -> BTreeMap<&'a str, (Figures, Option<Peak>)> {
    let (placed, metric) = (costs.placed, costs.selection.metric);
    let samples = placed
        .samples
        .rows()
        .map(|row| (row.key.labels, row.calls, row.values[metric]));
    let sites = placed
        .sites
        .rows()
        .map(|row| (row.key.labels, 0, row.values[metric]));
    let calls = placed
        .calls
        .rows()
        .map(|row| (row.key.site.labels, row.calls, 0));
    let otherwise = if label == CAUSE { WORK } else { UNKNOWN };
    let value =
        |labels: LabelsId| label_in(&placed.about.labels[labels], label).unwrap_or(otherwise);
    let mut sums = BTreeMap::<_, (Figures, Option<Peak>)>::new();
    for (labels, count, cost) in samples
        .chain(sites)
        .chain(calls)
        .filter(|&(labels, ..)| costs.keeps(labels))
    {
        let (figures, longest) = sums.entry(value(labels)).or_default();
        *figures = Figures {
            self_cost: figures.total + cost,
            total: figures.total + cost,
            calls_in: figures.calls_in.saturating_add(count),
            ..*figures
        };
        // The first call wins a tie.
        *longest = longest
            .iter()
            .chain(placed.about.peaks.get(&(labels, metric)))
            .copied()
            .max_by_key(|peak| (peak.cost, std::cmp::Reverse(peak.call)));
    }
    for row in placed
        .samples
        .rows()
        .filter(|row| costs.keeps(row.key.labels))
    {
        let (figures, _) = sums.entry(value(row.key.labels)).or_default();
        figures.samples = figures.samples.saturating_add(row.sample_count(metric));
    }
    sums
}
