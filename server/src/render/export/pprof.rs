//! pprof's gzipped protocol buffer, with every metric.

use std::io::Write;

use anyhow::Result;
use prost::encoding::{int64, message, string};

use crate::analysis::{Costs, Unfolded};
use crate::formats::EXPORT_MARK;
use crate::formats::pprof::proto::{self, field};
use crate::model::{
    FileId, FrameId, FunctionId, Id, Interner, Name, Names, StackId, Stacks, Table, Unit,
};

pub fn write(costs: &Costs, out: &mut dyn Write) -> Result<()> {
    let placed = costs.placed;
    let mut strings = Names::default();
    let mut text = |text: &str| strings.name(text).index() as i64;
    text(EXPORT_MARK);
    let mut body = Vec::new();
    let mut stacks = Stacks::<FrameId>::default();
    let mut samples = Table::<_>::new(placed.about.metrics.len());
    for (index, metric) in placed.about.metrics.iter().enumerate() {
        let unit = if metric.unit == Unit::Nanoseconds {
            "nanoseconds"
        } else {
            metric.unit.name()
        };
        message::encode(
            field::SAMPLE_TYPE,
            &proto::ValueType {
                kind: text(&metric.name),
                unit: text(unit),
            },
            &mut body,
        );
        if !placed.sites.is_empty() {
            let unfolded = Unfolded::new(&Costs::new(placed, &costs.selection.with_metric(index)));
            let mut merged = vec![StackId::EMPTY];
            unfolded.stacks.iter().for_each(|(_, parent, frame)| {
                merged.push(stacks.push(merged[parent.index()], frame))
            });
            merged
                .into_iter()
                .zip(unfolded.costs)
                .filter(|&(_, cost)| cost != 0)
                .for_each(|(stack, cost)| {
                    samples.add_one((stack, Default::default()), 0, index, cost)
                });
        }
    }
    int64::encode(
        field::DEFAULT_SAMPLE_TYPE,
        &text(&costs.metric().name),
        &mut body,
    );
    // Recorded stacks keep their labels.
    let recorded = placed
        .samples
        .rows()
        .filter(|row| placed.sites.is_empty() && costs.keeps(row.key.labels));
    let recorded = recorded.map(|row| (&placed.stacks, row.key.stack, row.key.labels, row.values));
    for (stacks, stack, labels, values) in recorded.chain(
        samples
            .rows()
            .map(|row| (&stacks, row.key.0, row.key.1, row.values)),
    ) {
        let labels = placed.about.labels[labels]
            .iter()
            .map(|(key, value)| proto::Label {
                key: text(key),
                text: text(value),
                number: 0,
            })
            .collect();
        let locations = stacks
            .frames(stack)
            .map(|frame| frame.index() as u64 + 1)
            .collect();
        message::encode(
            field::SAMPLE,
            &proto::Sample {
                locations,
                values: values.to_vec(),
                labels,
            },
            &mut body,
        );
    }
    // In pprof a line's file is its function's, so inlined code needs a function for each file.
    let mut functions = Interner::<usize, (FunctionId, FileId)>::default();
    let mut modules = Interner::<usize, Name>::default();
    for (id, frame) in placed.frames.iter() {
        let line = proto::Line {
            function: functions.intern((frame.function, frame.file)) as u64 + 1,
            line: frame.line.into(),
        };
        let location = proto::Location {
            id: id.index() as u64 + 1,
            mapping: modules.intern(frame.module) as u64 + 1,
            address: 0,
            lines: vec![line],
        };
        message::encode(field::LOCATION, &location, &mut body);
    }
    for (index, &(function, file)) in functions.iter() {
        let name = if placed.is_unknown(function) {
            0
        } else {
            text(placed.name(function))
        };
        let start_line = if placed[function].file == file {
            placed[function].line.into()
        } else {
            0
        };
        message::encode(
            field::FUNCTION,
            &proto::Function {
                id: index as u64 + 1,
                name,
                system_name: 0,
                file: text(&placed[file].name),
                start_line,
            },
            &mut body,
        );
    }
    for (index, &module) in modules.iter() {
        let mapping = proto::Mapping {
            id: index as u64 + 1,
            file: text(&placed.names[module]),
            has_functions: true,
            ..Default::default()
        };
        message::encode(field::MAPPING, &mapping, &mut body);
    }
    // The strings go first, so that the mark is near the start.
    let mut head = Vec::new();
    strings
        .keys()
        .iter()
        .for_each(|text| string::encode(field::STRING, &text.to_string(), &mut head));
    let mut gzip = flate2::write::GzEncoder::new(out, flate2::Compression::default());
    gzip.write_all(&head)?;
    gzip.write_all(&body)?;
    gzip.finish()?;
    Ok(())
}
