//! The marshalled dictionary of cProfile and its like: each function's times, and those of the calls
//! to it.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::objects::{Bytes, DAMAGED, Id, Objects};
use super::{marshal, sampled};
use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Fit, Format, Sniff};
use crate::formats::input::Input;
use crate::formats::values;
use crate::model::recorded::{Frame, Function, FunctionId};
use crate::model::{Call, LabelsId, Recorded, Site, Unit, split_in_proportion};

pub static FORMAT: Format = Format {
    name: "cProfile",
    sniff: Sniff::Bytes(sniff),
    read,
    file_names: FileNames {
        extensions: &["pstats", "pstat", "stats", "cprof"],
        ..FileNames::NONE
    },
    ..Format::DEFAULT
};

/// A dictionary whose first key is a tuple of three. A type's top bit is a flag.
fn sniff(head: &[u8]) -> Fit {
    matches!(
        head,
        [b'{' | 0xfb, b')' | 0xa9, 3, ..] | [b'{' | 0xfb, b'(' | 0xa8, 3, 0, 0, 0, ..]
    )
    .into()
}

struct Arc {
    callee: FunctionId,
    count: u64,
    cost: i64,
}

#[derive(Default)]
struct Figures {
    is_recursive: bool,
    self_cost: i64,
    /// Of its outermost calls.
    total: i64,
    arcs: Vec<Arc>,
}

type Graph = FxHashMap<FunctionId, Figures>;

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let (objects, root) = marshal::read(Bytes::new(&mut input.stream))?;
    let profile = &mut builder.profile;
    let metric = profile.metric("time", Unit::Nanoseconds)?;
    if sampled::is_sampled(&objects, root) {
        return sampled::add(&objects, root, metric, profile).context(DAMAGED);
    }
    let graph = graph(&objects, root, profile).context(DAMAGED)?;
    let mut functions: Vec<_> = graph.keys().copied().collect();
    functions.sort_unstable();
    for function in functions {
        add(function, &graph, metric, profile);
    }
    Ok(())
}

fn graph(objects: &Objects, root: Id, profile: &mut Recorded) -> Option<Graph> {
    let mut function = |key| {
        let (file, line, name) = objects.function(key)?;
        let function = profile.function(name, file, "");
        Some(profile.functions.intern(Function { line, ..function }))
    };
    let time = |id| objects.float(id).map(values::nanoseconds);
    // pyinstrument counts no calls, and writes -1.
    let count = |id| Some(objects.float(id)?.max(0.0) as u64);
    let mut graph = Graph::default();
    let mut visit = objects.limit();
    for &[key, entry] in objects.pairs(root)? {
        let [outermost, calls, self_cost, total, callers] = objects.tuple(entry)?;
        let (callee, calls, total) = (function(key)?, count(calls)?, time(total)?);
        let figures = graph.entry(callee).or_default();
        figures.is_recursive = count(outermost)? != calls;
        (figures.self_cost, figures.total) = (time(self_cost)?, total);
        let mut without_caller = calls;
        let is_itself = |pair: &&[Id; 2]| objects.function(pair[0]) == objects.function(key);
        let own = objects.pairs(callers)?.iter().find(is_itself);
        let from_others = calls.saturating_sub(own.and_then(|it| count(it[1])).unwrap_or(0));
        for &[caller, arc] in objects.pairs(callers)? {
            visit()?;
            let (count, cost) = match objects.tuple(arc) {
                Some([calls, _, _, total]) => (count(calls)?, time(total)?),
                // The module `profile` only counts them.
                None => (
                    count(arc)?,
                    share(total, count(arc)?.into(), from_others.into()),
                ),
            };
            without_caller = without_caller.saturating_sub(count);
            let arcs = &mut graph.entry(function(caller)?).or_default().arcs;
            arcs.push(Arc {
                callee,
                count,
                cost,
            });
        }
        // They came from code that was running before the profiler was.
        if let count @ 1.. = without_caller {
            let arcs = &mut graph.entry(FunctionId::default()).or_default().arcs;
            arcs.push(Arc {
                callee,
                count,
                cost: 0,
            });
        }
    }
    Some(graph)
}

/// `part` of `whole` of `cost`, and no more than all of it.
fn share(cost: i64, part: i128, whole: i128) -> i64 {
    (i128::from(cost) * part.clamp(0, whole))
        .checked_div(whole)
        .unwrap_or(0) as i64
}

/// The calls out of a recursive function overlap. Only as much of them as fits its total is given
/// to its outermost call, and so that total stays exact.
fn add(function: FunctionId, graph: &Graph, metric: usize, profile: &mut Recorded) {
    let figures = &graph[&function];
    let file = profile.functions[function].file;
    let site = |nested| Site {
        at: Frame {
            function,
            file,
            ..Frame::default()
        },
        nested,
        labels: LabelsId::default(),
    };
    (profile.sites).add_one(site(false), 0, metric, figures.self_cost);
    let costs = (figures.arcs.iter()).map(|arc| if arc.callee == function { 0 } else { arc.cost });
    let room = figures.total.saturating_sub(figures.self_cost).max(0);
    for (arc, part) in figures.arcs.iter().zip(split_in_proportion(room, costs)) {
        let outermost = match figures.is_recursive {
            true => part.min(arc.cost),
            false => arc.cost,
        };
        let mut add = |nested: bool, count, cost| {
            let call = Call {
                site: site(nested),
                callee: arc.callee,
                callee_nested: nested && graph[&arc.callee].is_recursive,
            };
            profile.calls.add_one(call, count, metric, cost);
        };
        if arc.callee == function {
            add(true, arc.count, arc.cost);
            continue;
        }
        add(false, arc.count, outermost);
        if outermost < arc.cost {
            add(true, 0, arc.cost - outermost);
        }
    }
}
