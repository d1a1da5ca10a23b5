//! Reads the samples of `perf script` text.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::doubles::Clocks;
use super::events::{Events, Metrics, listed_as};
use super::frames::{self, Digest, Origin};
use super::rows;
use crate::formats::block::Block;
use crate::formats::builder::Builder;
use crate::formats::error::AtLine;
use crate::formats::format::Fit;
use crate::formats::input::{Input, text};
use crate::formats::{pipeline, values};
use crate::model::recorded::check_depth;
use crate::model::{LabelsId, Moment, Recorded, Sample};

/// This many first rows decide whether a text is `perf script` output.
const SNIFFED_ROWS: usize = 6;

pub fn sniff(head: &str) -> Fit {
    // A command in the header may have line ends in it.
    let body = head
        .rsplit_once("\n# ========")
        .filter(|_| head.starts_with("# ========"));
    let rows: Vec<_> = (body.map_or(head, |(_, body)| body).lines())
        .filter(|row| !row.trim().is_empty() && !row.starts_with('#'))
        .take(SNIFFED_ROWS)
        .collect();
    let has_frame = |(index, row): (usize, &&str)| {
        let header = rows::header(row)?;
        let is_frame = |row: &str| {
            rows::stack_row(row).is_some_and(|row| !row.inlined || row.offset.is_some())
        };
        let has_frame = header.rest.starts_with("PERF_RECORD")
            || is_frame(rows::header_frame(header.rest))
            || rows.get(index + 1).is_some_and(|row| is_frame(row));
        // Without a time, much else looks like a header.
        (has_frame || header.time.is_some()).then_some(has_frame)
    };
    match rows.iter().enumerate().filter_map(has_frame).max() {
        Some(true) => Fit::Sure,
        Some(false) => Fit::Weak,
        None if rows.is_empty() && head.starts_with("# ========") => Fit::Weak,
        None => Fit::No,
    }
}

/// What a sample's header row says.
struct Weight {
    labels: LabelsId,
    metrics: Metrics,
    cost: i64,
    time: Option<i64>,
}

/// The state between two rows.
#[derive(Default)]
struct Script {
    frames: frames::Frames,
    events: Events,
    clocks: Option<Clocks>,
    current: Option<Weight>,
    /// The frame in the header, which counts only if no stack follows.
    header_frame: bool,
    labels: FxHashMap<String, LabelsId>,
    label_key: String,
}

pub fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    builder.profile.about.native = true;
    let mut script = Script {
        events: builder.take_kept(),
        clocks: Clocks::if_doubled(&text(&input.head)),
        ..Script::default()
    };
    let has_modules = text(&input.head).lines().any(ends_in_a_module);
    pipeline::run(
        input,
        |_, _| {},
        digest_rows,
        |block, digests, first_line| {
            for (number, (index, &digest)) in (first_line..).zip(digests.iter().enumerate()) {
                if block.unterminated && is_cut(&text(block.row(index)), has_modules) {
                    script.drop_sample_of(block.row(index));
                    builder.damaged(number, "left out the sample of a row that is not whole");
                    continue;
                }
                let is_understood = script.row(block.row(index), digest, &mut builder.profile);
                if !is_understood.map_err(|cause| AtLine::error(number, cause))? {
                    builder.damaged(number, "skipped a row that is neither a sample nor a frame");
                }
            }
            Ok(())
        },
    )?;
    script.end_sample(&mut builder.profile);
    builder.keep(script.events);
    Ok(())
}

fn ends_in_a_module(row: &str) -> bool {
    let frame = rows::header(row).map_or(row, |header| rows::header_frame(header.rest));
    rows::stack_row(frame).is_some_and(|frame| !frame.inlined)
}

/// Whether a last row with no line end lacks something that perf always prints. `has_modules` is
/// false if its `-F` left them out.
fn is_cut(row: &str, has_modules: bool) -> bool {
    let row = row.trim_end_matches('\r');
    if row.starts_with('#')
        || row.is_empty()
        || row.ends_with(" (inlined)")
        || rows::is_extra_fields(row)
    {
        false
    } else if is_source_row(row.as_bytes()) && rows::header(row).is_none() {
        values::place(row).is_none() && !row.ends_with(']')
    } else {
        has_modules && !ends_in_a_module(row) && !row.contains("PERF_RECORD")
    }
}

fn is_timed_header(row: &[u8]) -> bool {
    !row.starts_with(b"# ") && rows::header(&text(row)).is_some_and(|it| it.time.is_some())
}

#[inline]
fn is_source_row(row: &[u8]) -> bool {
    matches!(row, [b' ', b' ', third, ..] if *third != b' ')
}

fn digest_rows(block: &Block, digests: &mut Vec<Digest>) {
    digests.clear();
    digests.extend((0..block.count()).map(|index| Digest::of(block.row(index))));
}

impl Script {
    /// Says whether the row was understood.
    fn row(&mut self, row: &[u8], digest: Digest, profile: &mut Recorded) -> Result<bool> {
        // A sample ends at the next header, so stray blank rows do no harm.
        // A thread's name may start with `#` too.
        if row.trim_ascii_start().is_empty() || row[0] == b'#' && !is_timed_header(row) {
            return Ok(true);
        }
        if row[0] != b'\t' {
            if let Some(header) = rows::header(&text(row)) {
                self.end_sample(profile);
                self.begin_sample(&header, profile)?;
                return Ok(true);
            }
            if rows::is_extra_fields(&text(row)) {
                return Ok(true);
            }
            if is_source_row(row) {
                self.frames.locate(row, digest, profile);
                return Ok(true);
            }
        }
        if std::mem::take(&mut self.header_frame) {
            self.frames.sample.clear();
        }
        check_depth(self.frames.sample.len())?;
        Ok(self.current.is_some()
            && row[0].is_ascii_whitespace()
            && (self.frames.push(row, digest, Origin::Stack, profile)
                || rows::is_extra_fields(&text(row))))
    }

    /// The rest of a stack is its callers, so its first frames alone would give wrong totals.
    fn drop_sample_of(&mut self, row: &[u8]) {
        if row.starts_with(b"\t") || is_source_row(row) {
            self.current = None;
        }
    }

    fn begin_sample(&mut self, header: &rows::Header, profile: &mut Recorded) -> Result<()> {
        if header.rest.starts_with("PERF_RECORD") || header.event.starts_with("PERF_RECORD") {
            if let Some((module, mapping)) = rows::mapping(header.rest) {
                self.frames.map(profile.names.name(module), mapping);
            }
            return Ok(());
        }
        let is_second = self.clocks.as_mut().and_then(|it| it.is_early(header)) == Some(true);
        let second = is_second.then(|| listed_as(header.event, 2));
        let event = second.as_deref().unwrap_or(header.event);
        let metrics = (self.events).metrics(event, header.period.is_some(), profile)?;
        self.label_key.clear();
        self.label_key
            .extend([header.thread, " ", header.process, " ", header.command]);
        let labels = self
            .labels
            .get(&self.label_key)
            .copied()
            .unwrap_or_else(|| {
                let labels = profile.labels(&[
                    ("process", header.command),
                    ("pid", header.process),
                    ("thread", header.thread),
                ]);
                *self.labels.entry(self.label_key.clone()).or_insert(labels)
            });
        self.current = Some(Weight {
            labels,
            metrics,
            cost: values::narrow(header.period.unwrap_or(1).into())?,
            time: header.time,
        });
        let frame = rows::header_frame(header.rest).as_bytes();
        self.header_frame = !frame.is_empty()
            && self
                .frames
                .push(frame, Digest::of(frame), Origin::Header, profile);
        Ok(())
    }

    fn end_sample(&mut self, profile: &mut Recorded) {
        if let Some(Weight {
            labels,
            metrics,
            cost,
            time,
        }) = self.current.take()
        {
            let stack = self.frames.take_stack(profile);
            let row = metrics.add(Sample { stack, labels }, 1, cost, profile);
            for (time, metric) in time.into_iter().cycle().zip(metrics.each()) {
                (profile.samples.times).add(Moment::new(row, metric, [time; 2], cost));
            }
        }
    }
}
