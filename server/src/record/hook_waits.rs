//! Reads the awaits that the hooks in Python and Node have timed.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::formats::Reader;
use crate::formats::waits::Ledger;
use crate::model::Recorded;
use crate::model::recorded::Function;
use crate::model::waits::Cause;

/// One file, of one thread.
#[derive(Deserialize)]
struct Awaits {
    /// As the thread's samples have them.
    labels: Vec<(String, String)>,
    sites: Vec<Site>,
}

/// The awaits at one stack.
#[derive(Deserialize)]
struct Site {
    cause: String,
    /// Outermost first: a name, a file and a line, and the line and column of the definition or 0.
    frames: Vec<(String, String, u32, u32, u64)>,
    /// In nanoseconds, on the clock of the samples: a start, an end, and the time that was waited.
    spans: Vec<[f64; 3]>,
    count: u64,
    /// It is a timer in the background.
    unfinished: bool,
}

pub fn read(path: &Path) -> Result<Reader> {
    let awaits: Awaits =
        serde_json::from_slice(&std::fs::read(path)?).context("a hook's awaits")?;
    let mut profile = Recorded::default();
    let thread = profile.about.labels.intern(awaits.labels);
    for mut site in awaits.sites {
        let frame = |(name, file, at, line, start): &(String, String, u32, u32, u64)| {
            let function = Function {
                line: *line,
                start: *start,
                ..profile.function(name, file, "")
            };
            profile.frame(function, *at)
        };
        let frames = Vec::from_iter(site.frames.iter().map(frame));
        let stack = profile.stack(frames.into_iter())?;
        let mut ledger = Ledger(&mut profile);
        let row = ledger.row(stack, thread, site.cause.parse().unwrap_or(Cause::Events));
        for [start, end, time] in site.spans.iter().map(|span| span.map(|it| it as i64)) {
            ledger.wait(row, [start, end], time, std::mem::take(&mut site.count));
        }
        if site.unfinished {
            ledger.never_came_back(row);
        }
    }
    Ok(Reader::of(profile))
}
