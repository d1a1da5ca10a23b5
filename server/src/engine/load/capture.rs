//! A recording from what `profhint record` has just captured.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::options::LoadOptions;
use super::recording::{Content, Recording};
use super::streams;
use crate::analysis::find_metric;
use crate::formats::ReadOptions;
use crate::model::MetricKind;
use crate::record::Capture;
use crate::symbols;

impl Recording {
    /// How a recording is to read what its profiler writes. `options` keeps the binaries that it opens.
    pub fn reading_for_capture(options: &mut LoadOptions) -> ReadOptions {
        streams::reading(options, None)
    }

    pub fn of_capture(capture: Capture, options: LoadOptions) -> Self {
        let (started, mut recorded) = (capture.witnessed.started, capture.recorded);
        let about = &mut recorded.about;
        let named = capture
            .metric
            .and_then(|name| find_metric(about, name).ok());
        about.default_metric = named.or(about.default_metric);
        if let (true, [only]) = (capture.is_of_cpu, &mut about.metrics[..]) {
            only.kind = MetricKind::Cpu;
        }
        about.clock = capture.by.clock;
        about.command = Some(capture.command.clone());
        let recorded = Arc::new(recorded);

        let mut recording = Self::of(Content::Read(recorded.clone()), options);
        recording.provenance.built_at =
            symbols::build_dates(&recorded, &recording.binaries, Some(started));
        recording.provenance.built_at.extend(capture.built_at);
        recording.provenance.recorded_at = Some(capture.ended);
        recording.provenance.witnessed = Some(capture.witnessed);
        // Two runs may count exactly alike and are still two, so the id is no hash of the content.
        let moment = format!("{started:?} {:?} {}", capture.ended, std::process::id());
        recording.id = streams::id_from(xxh3_64(moment.as_bytes()));
        recording.file = capture.command;
        recording.commit = capture.commit;
        recording.recorded_by = Some(capture.by);
        recording
    }
}
