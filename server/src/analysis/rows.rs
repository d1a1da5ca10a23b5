//! The rows of a table.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Analysis, Costs, Figures, Group, Of, label_values};
use crate::profile::{LabelsId, Peak, symbol};
use crate::source::{FileId, FunctionId, LineMap, Now, Source, read_text, recorded};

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
    pub now: Figures,
    pub before: Option<Figures>,
    pub calls: Option<u64>,
    pub longest: Option<u64>,
}

/// A file and a line, or for line 0 a function.
type LineKey = (Of<FileId>, Option<Of<FunctionId>>, u32);

fn known(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

impl<'a> Analysis<'a> {
    pub fn rows(&self, by: &By) -> Result<Vec<Row<'a>>> {
        let mut rows = match by {
            By::Function => self.function_rows(),
            By::Line => self.line_rows(),
            By::File => {
                self.group(|spot| Some(spot.file)).0.iter().map(|group| self.file_row(&group, group.key)).collect()
            }
            By::Module => self.module_rows(),
            By::Label(label) => return self.label_rows(label),
        };
        let is_called = |row: &Row| *by == By::Function && row.calls.is_some_and(|calls| calls > 0);
        rows.retain(|row| row.now.has_cost() || row.before.is_some_and(|before| before.has_cost()) || is_called(row));
        Ok(rows)
    }

    fn file_row<K>(&self, group: &Group<K>, file: Of<FileId>) -> Row<'a> {
        let (placed, file) = self.locate(file);
        // Library code inlined into the user's function is its own cost, but on no line of theirs.
        let now =
            if placed.is_own_file(file) { group.now } else { Figures { own: 0, own_estimated: false, ..group.now } };
        let name = known(&placed[file].name);
        Row { name: name.unwrap_or(symbol::UNKNOWN), file: name, now, before: group.before, ..Row::default() }
    }

    fn function_rows(&self) -> Vec<Row<'a>> {
        let (counts_calls, mut edits) = (self.costs.counts_calls(), Edits::default());
        let row = |group: Group<Of<FunctionId>>| {
            let (placed, id) = self.locate(group.key);
            let function = &placed[id];
            let row = Row {
                name: placed.name(id),
                file: known(&placed[function.file].name),
                module: known(&placed.names[function.module]),
                now: group.now,
                before: group.before,
                calls: counts_calls.then_some(group.now.calls_in),
                ..Row::default()
            };
            edits.follow(row, placed.source(function.file), function.line)
        };
        self.group(|spot| Some(spot.function)).0.iter().map(row).collect()
    }

    /// Cost with no line goes in one row for each function.
    fn line_rows(&self) -> Vec<Row<'a>> {
        let (groups, keys) =
            self.group_lines(|spot| spot.line.map(|line| (spot.file, (line == 0).then_some(spot.function), line)));
        let (placed, counts_calls, mut edits) = (self.costs.placed, self.costs.counts_calls(), Edits::default());
        let mut functions = vec![None; groups.iter().len()];
        for (frame, key) in placed.frames.keys().iter().zip(keys) {
            if let Some(key) = key {
                functions[key].get_or_insert((frame.function, placed.is_misplaced(frame)));
            }
        }
        let row = |(group, first): (Group<LineKey>, Option<(FunctionId, bool)>)| {
            let (file, function, line) = group.key;
            let mut row = self.file_row(&group, file);
            if let Some((placed, function)) =
                function.or(first.map(|(function, _)| Of::Current(function))).map(|function| self.locate(function))
            {
                row.name = placed.name(function);
            }
            (row.calls, row.stale) =
                (counts_calls.then_some(row.now.calls_out), first.is_some_and(|(_, is_misplaced)| is_misplaced));
            let (placed, file) = self.locate(file);
            edits.follow(row, placed.source(file), line)
        };
        groups.iter().zip(functions).map(row).collect()
    }

    fn module_rows(&self) -> Vec<Row<'a>> {
        // The baseline may have been built in another folder.
        let is_compared = self.baseline.is_some();
        let (groups, _) =
            self.group(|spot| Some(if is_compared { recorded::base_name(spot.module) } else { spot.module }));
        let row = |group: Group<&'a str>| Row {
            name: known(group.key).unwrap_or(symbol::UNKNOWN),
            module: known(group.key),
            now: group.now,
            before: group.before,
            ..Row::default()
        };
        groups.iter().map(row).collect()
    }

    fn label_rows(&self, label: &str) -> Result<Vec<Row<'a>>> {
        label_values(&self.costs.placed.about, label)?;
        let (now, before) =
            (label_sums(&self.costs, label), self.baseline_costs().map(|costs| label_sums(costs, label)));
        let gone = before.iter().flat_map(|before| before.keys()).filter(|name| !now.contains_key(*name));
        let counts_calls = self.costs.counts_calls();
        let row = |&name: &&'a str| {
            let (figures, peak) = now.get(name).copied().unwrap_or_default();
            let before = before.as_ref().map(|before| before.get(name).copied().unwrap_or_default().0);
            Row {
                name,
                now: figures,
                before,
                calls: counts_calls.then_some(figures.calls_in),
                longest: peak.map(|peak| peak.call),
                ..Row::default()
            }
        };
        Ok(now.keys().chain(gone).map(row).collect())
    }
}

pub(super) fn label_sums<'a>(costs: &Costs<'a>, label: &str) -> BTreeMap<&'a str, (Figures, Option<Peak>)> {
    let (placed, metric) = (costs.placed, costs.selection.metric);
    let samples = placed.samples.rows().map(|row| (row.key.labels, row.count, row.values[metric]));
    let sites = placed.sites.rows().map(|row| (row.key.labels, 0, row.values[metric]));
    let calls = placed.calls.rows().map(|row| (row.key.site.labels, row.count, 0));
    let value = |labels: LabelsId| {
        placed.about.labels[labels].iter().find(|(key, _)| key == label).map_or(symbol::UNKNOWN, |(_, value)| value)
    };
    let mut sums = BTreeMap::<_, (Figures, Option<Peak>)>::new();
    for (labels, count, cost) in samples.chain(sites).chain(calls).filter(|&(labels, ..)| costs.keeps(labels)) {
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
    sums
}

/// Follows rows to the files as they are on disk.
#[derive(Default)]
struct Edits<'a>(FxHashMap<&'a std::path::Path, Option<LineMap>>);

impl<'a> Edits<'a> {
    fn follow(&mut self, row: Row<'a>, source: Option<&'a Source>, line: u32) -> Row<'a> {
        if line == 0 {
            return row;
        }
        let changes = |source: &Source| {
            read_text(source.path())
                .filter(|text| text != source.profiled_text())
                .map(|text| LineMap::new(source.profiled_text(), &text))
        };
        let map = source.and_then(|source| self.0.entry(source.path()).or_insert_with(|| changes(source)).as_ref());
        let now = map.map_or(Some(Now { line, stale: false }), |map| map.now(line));
        Row {
            line: now.map(|now| now.line),
            recorded_line: Some(line),
            stale: row.stale || now.is_none_or(|now| now.stale),
            ..row
        }
    }
}
