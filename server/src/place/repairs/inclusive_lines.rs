//! line_profiler's time for a line includes its calls, and it does not say what the line called. So
//! a profiled function that another calls is in the file twice.
//!
//! The source says who calls whom. A function's time is taken out of the lines that name it, directly
//! or through functions that were not profiled, and becomes a call from them. Each line keeps the
//! total that line_profiler gave it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::languages::identifiers;
use crate::model::{
    Call, Code, FileId, Frame, FunctionId, Metric, Placed, Row, Sample, Site, StackId, Table, Unit,
    split_in_proportion,
};
use crate::source::{ParsedText, Texts};

/// So many names are followed from one line.
const REACH: usize = 256;

struct Line {
    stack: StackId,
    frame: Frame,
    /// What no call has been found for.
    time: i64,
    hits: i64,
}

/// What a name may stand for.
#[derive(Default)]
struct Meanings<'a> {
    profiled: Vec<FunctionId>,
    /// The text of each other function of that name.
    bodies: Vec<&'a str>,
}

pub fn add_calls(texts: &mut Texts, placed: &mut Placed) {
    let is_time = |metric: &Metric| metric.unit == Unit::Nanoseconds;
    let time = placed.about.metrics.iter().position(is_time);
    let Some((time, hits)) = time.zip(placed.about.column("hits")) else {
        return;
    };
    let line = |row: Row<Sample>| Line {
        stack: row.key.stack,
        frame: placed
            .stacks
            .frames(row.key.stack)
            .next()
            .map_or_else(Frame::default, |it| placed[it]),
        time: row.values[time],
        hits: row.values[hits],
    };
    let mut lines = Vec::from_iter(placed.samples.rows().map(line));
    let mut files = FxHashMap::default();
    for file in lines.iter().map(|line| line.frame.file) {
        files.extend(
            placed
                .source(file)
                .map(|source| (file, texts.get(&source.path))),
        );
    }
    let mut totals = BTreeMap::<FunctionId, i64>::new();
    lines
        .iter()
        .for_each(|line| *totals.entry(line.frame.function).or_default() += line.time);
    let callers = callers(&lines, &files, &totals, placed);
    warn_of_unknown_callers(&lines, &files, &totals, placed);

    // A function with one caller has no choice, so it takes its time first.
    let mut callees = Vec::from_iter(callers);
    callees.sort_by_key(|(callee, callers)| (callers.len(), *callee));
    let mut calls = Vec::new();
    for is_recursion in [false, true] {
        for (callee, callers) in &callees {
            let is_due = |&&at: &&usize| (lines[at].frame.function == *callee) == is_recursion;
            let callers = Vec::from_iter(callers.iter().filter(is_due).copied());
            let room = Vec::from_iter(callers.iter().map(|&at| lines[at].time));
            let left = totals.entry(*callee).or_default();
            let taken = (*left).min(room.iter().sum());
            *left -= taken;
            for (&at, part) in callers
                .iter()
                .zip(split_in_proportion(taken, room.iter().copied()))
            {
                lines[at].time -= part;
                calls.extend((part > 0).then_some((at, *callee, part)));
            }
        }
    }
    if calls.is_empty() {
        return;
    }

    let width = placed.about.metrics.len();
    (placed.sites, placed.calls) = (Table::new(width), Table::new(width));
    let samples = std::mem::replace(&mut placed.samples, Table::new(width));
    let site = |line: &Line| Site {
        at: line.stack,
        ..Site::default()
    };
    for (line, row) in lines.iter().zip(samples.rows()) {
        let mut values = row.values.to_vec();
        values[time] = line.time;
        placed.sites.add(site(line), 0, &values);
    }
    for (at, function, cost) in calls {
        let (file, module) = (placed[function].file, placed[function].module);
        let callee = placed.frames.intern(Frame {
            function,
            file,
            module,
            line: 0,
        });
        let (site, callee_nested) = (site(&lines[at]), false);
        (placed.calls).add_one(
            Call {
                site,
                callee,
                callee_nested,
            },
            0,
            time,
            cost,
        );
    }
    (placed.inclusive, placed.has_call_sites) = (true, true);
}

type Files = FxHashMap<FileId, Arc<ParsedText>>;

/// The word by which source text calls a function. That of a constructor is its class.
fn called_as<'a>(name: &'a str, scopes: &'a [String]) -> impl Iterator<Item = &'a str> {
    let class = scopes.last().filter(|_| name == "__init__");
    [name].into_iter().chain(class.map(String::as_str))
}

fn meanings<'a>(
    files: &'a Files,
    totals: &BTreeMap<FunctionId, i64>,
    placed: &Placed,
) -> FxHashMap<&'a str, Meanings<'a>> {
    let start =
        |&id: &FunctionId| Some(((placed[id].file, *placed[id].extent.as_ref()?.start()), id));
    let profiled = FxHashMap::from_iter(totals.keys().filter_map(start));
    let mut all = FxHashMap::<_, Meanings>::default();
    for (&file, text) in files {
        for definition in text.definitions() {
            for word in called_as(&definition.name, &definition.scopes) {
                let meanings = all.entry(word).or_default();
                match profiled.get(&(file, *definition.lines.start())) {
                    Some(&function) => meanings.profiled.push(function),
                    None => meanings
                        .bodies
                        .push(&text.content()[definition.bytes.clone()]),
                }
            }
        }
    }
    all
}

/// By function: the indexes of the lines that may call it.
fn callers(
    lines: &[Line],
    files: &Files,
    totals: &BTreeMap<FunctionId, i64>,
    placed: &Placed,
) -> FxHashMap<FunctionId, Vec<usize>> {
    let meanings = meanings(files, totals, placed);
    let rows = |(&file, text): (&FileId, &'_ Arc<ParsedText>)| {
        (
            file,
            Vec::from_iter(text.content().lines().map(str::to_owned)),
        )
    };
    let rows = FxHashMap::from_iter(files.iter().map(rows));
    // A function's first line runs once for each call.
    let mut firsts = FxHashMap::default();
    for Line { frame, hits, .. } in lines {
        let first = firsts.entry(frame.function).or_insert((frame.line, *hits));
        *first = (frame.line, *hits).min(*first);
    }
    let row_of = |frame: &Frame| {
        let row = rows
            .get(&frame.file)
            .and_then(|rows| rows.get((frame.line as usize).checked_sub(1)?));
        row.map_or("", String::as_str)
    };
    let yields = |line: &&Line| identifiers(row_of(&line.frame)).any(|(_, word)| word == "yield");
    let generators = FxHashSet::from_iter(lines.iter().filter(yields).map(|it| it.frame.function));
    // By function and variable: the generators that it was given. They run where it is used.
    let mut held = FxHashMap::<_, Vec<FunctionId>>::default();
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for (index, Line { frame, hits, .. }) in lines.iter().enumerate() {
        let row = row_of(frame);
        let mut callees = reached_from(row, &meanings);
        let variables = identifiers(row).filter_map(|(_, word)| held.get(&(frame.function, word)));
        callees.extend(variables.flatten());
        if let Some((variable, _)) = row.split_once('=') {
            let given = callees.iter().filter(|it| generators.contains(it));
            held.entry((frame.function, variable.trim()))
                .or_default()
                .extend(given);
        }
        // `run` may call another object's `run`. If that is itself, it has more calls than this line.
        let name = placed.name(frame.function).rsplit('.').next();
        let is_of_self = |before: &str| !before.ends_with('.') || before.ends_with("self.");
        let names_itself =
            identifiers(row).any(|(at, word)| Some(word) == name && is_of_self(&row[..at]));
        if !names_itself && firsts[&frame.function].1 <= *hits {
            callees.remove(&frame.function);
        }
        callees
            .into_iter()
            .for_each(|callee| callers.entry(callee).or_default().push(index));
    }
    callers
}

/// The profiled functions that a text names, directly or through others that were not profiled.
fn reached_from(text: &str, meanings: &FxHashMap<&str, Meanings>) -> FxHashSet<FunctionId> {
    let (mut pending, mut seen, mut reached) =
        (vec![text], FxHashSet::default(), FxHashSet::default());
    while let Some(text) = pending.pop().filter(|_| seen.len() < REACH) {
        let words = identifiers(text).filter_map(|(_, word)| meanings.get_key_value(word));
        for (_, meant) in words.filter(|(word, _)| seen.insert(*word)) {
            pending.extend(&meant.bodies);
            reached.extend(&meant.profiled);
        }
    }
    reached
}

/// A function that no text names, such as an operator's method, may be inside any line that is long
/// enough.
fn warn_of_unknown_callers(
    lines: &[Line],
    files: &Files,
    totals: &BTreeMap<FunctionId, i64>,
    placed: &mut Placed,
) {
    let mut mentions = FxHashMap::<&str, usize>::default();
    for (_, word) in files.values().flat_map(|text| identifiers(text.content())) {
        *mentions.entry(word).or_default() += 1;
    }
    let whole: i64 = totals.values().sum();
    let is_in_doubt = |&(&function, &total): &(&FunctionId, &i64)| {
        let mut parts = placed
            .defined_name(function)
            .unwrap_or_default()
            .rsplit('.');
        let word = parts.find(|&part| part != "__init__").unwrap_or_default();
        let may_hold_it = |line: &Line| line.frame.function != function && line.time >= total;
        total > whole / 100 && mentions.get(word) <= Some(&1) && lines.iter().any(may_hold_it)
    };
    if let Some((&function, _)) = totals.iter().find(is_in_doubt) {
        let message = format!(
            "line_profiler does not say what called {}; if a profiled line did, the total has that time twice",
            placed.label(function)
        );
        placed
            .about
            .diagnostics
            .push(Code::FlawedProfile.warning(message));
    }
}
