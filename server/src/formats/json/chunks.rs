//! Joins the pieces of the V8 profiles in a Chrome trace.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::v8;

/// A profile is held against so many longer ones of its thread.
const MAX_COMPARED: usize = 64;

/// An event's `args`, which may hold a piece of a V8 profile.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Chunk {
    // The wrappers `args.data` and `data.cpuProfile` are read as chunks too.
    pub data: Option<Box<Chunk>>,
    cpu_profile: Option<Box<Chunk>>,
    pub name: Value,
    start_time: Option<f64>,
    end_time: Option<f64>,
    nodes: Vec<v8::Node<i64>>,
    samples: Vec<i64>,
    time_deltas: Vec<f64>,
    lines: Vec<i64>,
}

/// A chunk, and when and where it was written.
pub struct Piece {
    pub time: i64,
    pub thread: String,
    pub chunk: Chunk,
}

/// One V8 profile.
#[derive(Default)]
pub struct Joined {
    /// The one that started it.
    pub thread: String,
    pub recording: v8::Recording,
    /// False if the trace began after it, or has dropped its oldest events.
    pub has_start: bool,
}

/// Joins the pieces that have one process and id. A chunk's deltas go on from the chunk before it
/// in time, which need not be the one before it in the file.
pub fn join(mut pieces: Vec<Piece>) -> Result<Vec<Joined>> {
    pieces.sort_by_key(|piece| piece.time);
    let (mut joined, mut has_ended) = (Vec::<Joined>::new(), false);
    for Piece {
        thread, mut chunk, ..
    } in pieces
    {
        let inner = *chunk.cpu_profile.take().unwrap_or_default();
        // A `CpuProfile` event has everything in the inner wrapper.
        let start = chunk.start_time.or(inner.start_time);
        let end = chunk.end_time.or(inner.end_time);
        let is_next = |last: &Joined| start.is_some() && (last.has_start || has_ended);
        if joined.last().is_none_or(is_next) {
            has_ended = false;
            joined.push(Joined {
                thread: thread.clone(),
                ..Joined::default()
            });
        }
        let last = joined.last_mut().expect("one was added");
        if let Some(start) = start {
            (last.thread, last.recording.start, last.has_start) = (thread, start, true);
        }
        has_ended |= end.is_some();
        // Without the start, deltas say nothing of how far off the end is.
        if let Some(end) = end.filter(|_| last.has_start) {
            last.recording.end = end;
        }
        add(&mut last.recording, &chunk, inner)?;
    }
    for headless in joined.iter_mut().filter(|joined| !joined.has_start) {
        headless.recording.lacks_nodes = true;
    }
    Ok(joined)
}

fn add(recording: &mut v8::Recording, outer: &Chunk, inner: Chunk) -> Result<()> {
    let timed = if outer.time_deltas.is_empty() {
        &inner
    } else {
        outer
    };
    let lines = timed.lines.iter();
    let lines = lines.map(|&line| u32::try_from(line).unwrap_or(0));
    let samples = inner.samples.iter().copied();
    let samples = samples.zip(lines.chain(std::iter::repeat(0)));
    for (sample, &delta) in samples.zip(&timed.time_deltas) {
        recording.samples.push(sample);
        recording.deltas.push(delta);
    }
    let mut nodes = inner.nodes.into_iter();
    nodes.try_for_each(|node| recording.add_node(node))
}

/// Two profilers may sample one thread at once, as DevTools and the page's own do. Their samples are
/// of the same time, so only the longest of such profiles is kept. Returns how many are not.
pub fn drop_doubles(all: &mut Vec<(String, Joined)>) -> usize {
    let (count, mut kept) = (all.len(), BTreeMap::<_, Vec<[f64; 2]>>::new());
    let length = |[start, end]: [f64; 2]| end - start;
    all.sort_by_cached_key(|(_, joined)| Reverse(length(joined.recording.span()) as i64));
    all.retain(|(process, joined)| {
        let spans = kept
            .entry((process.clone(), joined.thread.clone()))
            .or_default();
        let [start, end] = joined.recording.span();
        let shared = |other: &[f64; 2]| length([start.max(other[0]), end.min(other[1])]);
        let mut others = spans.iter().take(MAX_COMPARED);
        let is_double = joined.has_start && others.any(|it| shared(it) > (end - start) / 2.0);
        spans.extend((joined.has_start && !is_double).then_some([start, end]));
        !is_double
    });
    count - all.len()
}
