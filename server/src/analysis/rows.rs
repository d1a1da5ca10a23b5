//! The rows of a table.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::sync::OnceLock;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::aligned::Of;
use super::change::Changed;
use super::costs::Costs;
use super::figures::Figures;
use super::groups::{Analysis, Group};
use super::selection::label_values;
use crate::model::{FileId, FunctionId, LabelsId, Peak, Source, UNKNOWN, paths};
use crate::source::{CurrentLine, LineMap, read_text};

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
    /// In the file as it is now.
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
            By::Line => self.line_rows(),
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
        let now = if placed.is_own_line(file, line) {
            group.now
        } else {
            group.now.without_own()
        };
        let name = known(&placed[file].name);
        Row {
            name: name.unwrap_or(UNKNOWN),
            file: name,
            now,
            before: group.before,
            changed: group.changed,
            ..Row::default()
        }
    }

    fn function_rows(&'a self) -> Rows<'a> {
        let (groups, _) = self.group(|frame| Some(frame.function));
        let (counts_calls, edits) = (self.costs.counts_calls(), Edits::new(self));
        let rows = Rows::new(groups.count(), move |index| {
            let group = groups.get(index);
            let (placed, id) = self.locate(group.key);
            let function = &placed[id];
            let row = Row {
                name: placed.name(id),
                file: known(&placed[function.file].name),
                module: known(&placed.names[function.module]),
                now: group.now,
                before: group.before,
                changed: group.changed,
                calls: counts_calls.then_some(group.now.calls_in),
                ..Row::default()
            };
            edits.follow(row, placed.source(function.file), function.line)
        });
        Rows {
            is_listed: |row| has_cost(row) || row.calls.is_some_and(|calls| calls > 0),
            ..rows
        }
    }

    /// Cost with no line goes in one row for each function, and so does that of removed lines.
    fn line_rows(&'a self) -> Rows<'a> {
        let (groups, keys) = self.group_lines(|frame| {
            let function = frame
                .line
                .is_none_or(|line| line == 0)
                .then_some(frame.function);
            Some((frame.file, function, frame.line))
        });
        let (placed, counts_calls, edits) = (
            self.costs.placed,
            self.costs.counts_calls(),
            Edits::new(self),
        );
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
            let (group, first) = (groups.get(index), functions[index]);
            let (file, function, line) = group.key;
            let mut row = self.file_row(&group, file, line.unwrap_or(0));
            if let Some(function) = function.or(first.map(|(function, _)| Of::Current(function))) {
                let (placed, function) = self.locate(function);
                row.name = placed.name(function);
            }
            row.calls = counts_calls.then_some(row.now.calls_out);
            row.stale = first.is_some_and(|(_, is_misplaced)| is_misplaced);
            let (placed, file) = self.locate(file);
            row.is_removed = line.is_none();
            edits.follow(row, placed.source(file), line.unwrap_or(0))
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
        label_values(&self.costs.placed.about, label)?;
        let (now, before) = (
            label_sums(&self.costs, label),
            self.baseline_costs().map(|costs| label_sums(costs, label)),
        );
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
        let rows: Vec<_> = now.keys().chain(gone).map(row).collect();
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
    let value = |labels: LabelsId| {
        placed.about.labels[labels]
            .iter()
            .find(|(key, _)| key == label)
            .map_or(UNKNOWN, |(_, value)| value)
    };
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

/// Follows rows to the files as they are on disk.
struct Edits<'a>(FxHashMap<&'a OsStr, OnceLock<Option<LineMap>>>);

impl<'a> Edits<'a> {
    fn new(analysis: &Analysis<'a>) -> Self {
        let profiles = [&analysis.costs]
            .into_iter()
            .chain(analysis.baseline_costs());
        let sources = profiles
            .flat_map(|costs| &costs.placed.files)
            .filter_map(|file| file.source.as_ref());
        Self(
            sources
                .map(|source| (source.path.as_path().as_os_str(), OnceLock::new()))
                .collect(),
        )
    }

    fn follow(&self, row: Row<'a>, source: Option<&'a Source>, line: u32) -> Row<'a> {
        if line == 0 {
            return row;
        }
        let changes = |source: &Source| {
            read_text(source.path.as_path())
                .filter(|text| text != source.profiled_text())
                .map(|text| LineMap::new(source, &text))
        };
        let map = source.and_then(|source| {
            self.0[source.path.as_path().as_os_str()]
                .get_or_init(|| changes(source))
                .as_ref()
        });
        let now = map.map_or(Some(CurrentLine { line, stale: false }), |map| {
            map.now(line)
        });
        Row {
            line: now.map(|now| now.line),
            recorded_line: Some(line),
            is_doubted: source.is_some_and(|source| source.is_doubtful_at(line)),
            stale: row.stale || now.is_none_or(|now| now.stale),
            ..row
        }
    }
}
