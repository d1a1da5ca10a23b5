//! Lines up an older profile with the current one.

use std::hash::{BuildHasher, Hash};

use anyhow::{Context, Result};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::aligned::{AlignedFrame, Of};
use super::costs::Costs;
use super::selection::{Selection, find_metric};
use crate::model::paths::{base_name, normalise};
use crate::model::{FileId, Frame, Function, FunctionId, FunctionKind, Id, Metric, Placed, Unit};
use crate::source::LineMap;

/// Functions match by name and file: first with module and rank, then with module, then alone.
const MATCH_LEVELS: usize = 3;

/// An older profile's costs, with its frames matched to the current one's.
pub struct Baseline<'a> {
    pub costs: Costs<'a>,
    /// Each of its frames, in the current profile's terms.
    pub frames: Vec<AlignedFrame<'a>>,
    /// By frame: its line was aligned by its function's entry, as its text is unknown.
    pub guessed: Vec<bool>,
    /// By function: where it is still defined, if the current profile lacks it.
    pub definitions: Vec<Option<(Of<FileId>, u32)>>,
}

/// Keys that stand for exactly one id.
fn unique<K: Hash + Eq, I: Id>(keys: impl Iterator<Item = K>) -> FxHashMap<K, Option<I>> {
    let mut ids = FxHashMap::default();
    for (index, key) in keys.enumerate() {
        ids.entry(key)
            .and_modify(|id| *id = None)
            .or_insert(Some(I::new(index)));
    }
    ids
}

/// Matches by the first of `keys` that picks out one item on each side.
fn align<K: Hash + Eq, I: Id>(
    old: usize,
    new: usize,
    levels: usize,
    key: impl Fn(Of<I>, usize) -> K,
) -> Vec<Of<I>> {
    let mut matches: Vec<_> = (0..old).map(|index| Of::Baseline(I::new(index))).collect();
    for level in (0..levels).rev() {
        let current = unique::<K, I>((0..new).map(|index| key(Of::Current(I::new(index)), level)));
        for (key, id) in
            unique::<K, I>((0..old).map(|index| key(Of::Baseline(I::new(index)), level)))
        {
            if let (Some(old), Some(&Some(new))) = (id, current.get(&key)) {
                matches[old.index()] = Of::Current(new);
            }
        }
    }
    matches
}

/// The metric and the samples of a baseline that answer to those of the profile. Fails if it has none.
pub fn baseline_selection(
    wanted: &Metric,
    selection: &Selection,
    old: &Placed,
) -> Result<Selection> {
    let metrics = &old.about.metrics;
    // Profilers name time and memory differently, so a sole metric may answer by its unit.
    let sole = (metrics.len() == 1 && wanted.unit != Unit::Count).then_some(0);
    let metric = find_metric(&old.about, &wanted.name).ok().or(sole);
    let metric = metric
        .filter(|&metric| metrics[metric].unit == wanted.unit)
        .with_context(|| {
            let spell = |metric: &Metric| format!("{} ({})", metric.name, metric.unit.name());
            format!(
                "the baseline cannot be compared: the profile has {}, \
             and the baseline has other metrics or units: {}",
                spell(wanted),
                Vec::from_iter(metrics.iter().map(spell)).join(", ")
            )
        })?;
    // Thread and process ids differ from run to run, and a filter on them would leave nothing.
    let filtered = Selection::new(old, None, selection.filter.clone());
    Ok(filtered
        .context("the baseline cannot be filtered alike")?
        .with_metric(metric))
}

impl<'a> Baseline<'a> {
    pub fn new(current: &Costs<'a>, old: &'a Placed) -> Result<Self> {
        let new = current.placed;
        let selection = baseline_selection(current.metric(), &current.selection, old)?;

        // Unplaced files match by path, else by name, whatever the build folder.
        let files = align(
            old.files.len(),
            new.files.len(),
            2,
            |file: Of<FileId>, level| {
                let (placed, file) = file.pick(new, old);
                let file = &placed[file];
                (
                    file.source.is_some(),
                    if level == 0 || file.source.is_some() {
                        normalise(&file.name)
                    } else {
                        base_name(&file.name).to_owned()
                    },
                )
            },
        );
        let mut maps = FxHashMap::default();
        // Which of several functions of one name were sampled is chance, so their order cannot tell them
        // apart. A method is known by its class, and a closure by its line.
        let mut anchors = [new, old].map(class_anchors);
        let is_shared = shared_names([new, old], &anchors);
        for (placed, anchors) in [new, old].iter().zip(&mut anchors) {
            for (index, anchor) in anchors.iter_mut().enumerate() {
                if !is_shared.contains(placed.name(FunctionId::new(index))) {
                    *anchor = 0;
                }
            }
        }
        for (index, matched) in files.iter().enumerate() {
            let (&Of::Current(file), old_file) = (matched, FileId::new(index)) else {
                continue;
            };
            let before = old.source(old_file).filter(|before| !before.is_doubtful());
            let Some((before, after)) = before.zip(new.source(file)) else {
                continue;
            };
            for (id, line) in closures(new, file) {
                anchors[0][id] = line;
            }
            for (id, line) in closures(old, old_file) {
                let map = maps
                    .entry(file)
                    .or_insert_with(|| LineMap::new(before, after.profiled_text()));
                anchors[1][id] = map.now(line).map_or(u32::MAX, |now| now.line);
            }
        }
        let ranks = [
            ranks_among_namesakes(new, &anchors[0]),
            ranks_among_namesakes(old, &anchors[1]),
        ];
        let functions = align(
            old.functions.len(),
            new.functions.len(),
            MATCH_LEVELS,
            |id: Of<FunctionId>, level| {
                let (is_old, (placed, id)) = (matches!(id, Of::Baseline(_)), id.pick(new, old));
                let file = if is_old {
                    files[placed[id].file.index()]
                } else {
                    Of::Current(placed[id].file)
                };
                let module = if level < 2 {
                    base_name(&placed.names[placed[id].module])
                } else {
                    ""
                };
                (
                    placed.name(id),
                    file,
                    module,
                    anchors[usize::from(is_old)][id.index()],
                    if level == 0 {
                        ranks[usize::from(is_old)][id.index()]
                    } else {
                        0
                    },
                )
            },
        );

        let mut follow = |frame: &Frame| {
            let Of::Current(file) = files[frame.file.index()] else {
                return (Some(frame.line), false);
            };
            let (Some(before), Some(after)) = (
                old.source(frame.file),
                new.source(file).filter(|_| frame.line > 0),
            ) else {
                return (Some(frame.line), false);
            };
            if !before.is_doubtful() || before.profiled_text() != after.profiled_text() {
                let map = maps
                    .entry(file)
                    .or_insert_with(|| LineMap::new(before, after.profiled_text()));
                return (
                    map.now(frame.line)
                        .map(|now| now.line)
                        .filter(|_| !old.is_misplaced(frame)),
                    before.is_doubtful(),
                );
            }
            // The old text is unknown. A function at least moves as a whole.
            let entries = match functions[frame.function.index()] {
                Of::Current(function) if old[frame.function].file == frame.file => {
                    Some((old[frame.function].entry, new[function].entry))
                        .filter(|&(old, new)| old > 0 && new > 0)
                }
                _ => None,
            };
            let shifted = entries
                .and_then(|(before, after)| frame.line.checked_add(after)?.checked_sub(before));
            // If neither side fits the text, the lines may still be the same on both.
            let may_stay = !old.is_misplaced(frame) || after.shifted;
            (shifted.or(may_stay.then_some(frame.line)), true)
        };
        let aligned = |frame: &Frame| {
            let (line, guessed) = follow(frame);
            (
                AlignedFrame {
                    function: functions[frame.function.index()],
                    file: files[frame.file.index()],
                    line,
                    module: &old.names[frame.module],
                    is_misplaced: false,
                },
                guessed,
            )
        };
        let (frames, guessed) = old.frames.keys().iter().map(aligned).unzip();
        let definition = |(function, matched): (&Function, &Of<FunctionId>)| {
            let is_gone = matches!(matched, Of::Baseline(_)) && function.extent.is_some();
            if !is_gone || function.kind != FunctionKind::Named {
                return None;
            }
            let file = files[function.file.index()];
            let Of::Current(current) = file else {
                return Some((file, function.line));
            };
            let before = old.source(function.file)?;
            let after = new.source(current)?;
            let map = maps
                .entry(current)
                .or_insert_with(|| LineMap::new(before, after.profiled_text()));
            Some((
                file,
                map.now(function.line)
                    .filter(|_| !before.is_doubtful())?
                    .line,
            ))
        };
        let definitions = old
            .functions
            .iter()
            .zip(&functions)
            .map(definition)
            .collect();
        Ok(Self {
            costs: Costs::new(old, &selection),
            frames,
            guessed,
            definitions,
        })
    }
}

/// By function: a hash of what the source calls it, or 0 if it has no definition or no name.
fn class_anchors(placed: &Placed) -> Vec<u32> {
    let anchor = |id| {
        placed
            .defined_name(id)
            .map_or(0, |name| FxBuildHasher.hash_one(name) as u32)
    };
    (0..placed.functions.len())
        .map(FunctionId::new)
        .map(anchor)
        .collect()
}

/// The recorded names that stand for different definitions of one file, on either side or across both.
fn shared_names<'a>(sides: [&'a Placed; 2], anchors: &[Vec<u32>; 2]) -> FxHashSet<&'a str> {
    let mut first = FxHashMap::default();
    let mut shared = FxHashSet::default();
    for (placed, anchors) in sides.into_iter().zip(anchors) {
        for (index, &anchor) in anchors
            .iter()
            .enumerate()
            .filter(|&(_, &anchor)| anchor != 0)
        {
            let id = FunctionId::new(index);
            let key = (placed.name(id), &placed[placed[id].file].name);
            if *first.entry(key).or_insert(anchor) != anchor {
                shared.insert(placed.name(id));
            }
        }
    }
    shared
}

/// The index and the line of each closure that was found in a file.
fn closures(placed: &Placed, file: FileId) -> impl Iterator<Item = (usize, u32)> {
    let is_meant = move |function: &Function| {
        function.file == file && function.kind == FunctionKind::Closure && function.extent.is_some()
    };
    let all = placed.functions.iter().enumerate();
    all.filter(move |(_, function)| is_meant(function))
        .map(|(index, function)| (index, function.line))
}

/// Functions of one name in one file, with one anchor, are told apart by their order.
fn ranks_among_namesakes(placed: &Placed, anchors: &[u32]) -> Vec<usize> {
    let mut order: Vec<_> = placed
        .functions
        .iter()
        .enumerate()
        .map(|(index, function)| {
            (
                (
                    function.name,
                    function.file,
                    function.module,
                    anchors[index],
                ),
                function.line,
                index,
            )
        })
        .collect();
    order.sort_unstable();
    let mut ranks = vec![0; order.len()];
    order
        .chunk_by(|a, b| a.0 == b.0)
        .flat_map(|namesakes| namesakes.iter().enumerate())
        .for_each(|(rank, &(.., index))| ranks[index] = rank);
    ranks
}
