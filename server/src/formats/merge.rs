//! Adds one profile to another, though each has numbered its names, frames and stacks itself.

use anyhow::Result;

use super::builder::MAX_WARNINGS;
use crate::model::recorded::{Frame, Function};
use crate::model::{About, Call, Id, Name, Recorded, Sample, Site, StackId};

pub fn add(from: Recorded, into: &mut Recorded) -> Result<()> {
    if from.about.metrics.is_empty() {
        return Ok(());
    } else if into.about.metrics.is_empty() {
        *into = from;
        return Ok(());
    }
    let mut metrics = Vec::new();
    for metric in &from.about.metrics {
        metrics.push(into.metric(&metric.name, metric.unit)?);
    }
    let names = Vec::from_iter(from.names.keys().iter().map(|name| into.names.name(name)));
    let name = |name: Name| names[name.index()];
    // Addresses are looked up by their module's path, which can stand for one build only.
    let mut other_builds = Vec::new();
    for (&module, id) in &from.build_ids {
        if into.build_ids.entry(name(module)).or_insert(id.clone()) != id {
            other_builds.push(module);
        }
    }
    let function = |function: &Function| {
        into.functions.intern(Function {
            name: name(function.name),
            file: name(function.file),
            module: name(function.module),
            ..*function
        })
    };
    let functions = Vec::from_iter(from.functions.keys().iter().map(function));
    for (function, &line) in &from.entries {
        into.entries
            .entry(functions[function.index()])
            .or_insert(line);
    }
    let frame = |frame: Frame| Frame {
        function: functions[frame.function.index()],
        file: name(frame.file),
        address: match other_builds.contains(&from.functions[frame.function].module) {
            true => 0,
            false => frame.address,
        },
        ..frame
    };
    let frames = Vec::from_iter(
        from.frames
            .keys()
            .iter()
            .map(|&at| into.frames.intern(frame(at))),
    );
    let mut stacks = vec![StackId::EMPTY];
    for (_, parent, frame) in from.stacks.iter() {
        stacks.push(
            into.stacks
                .push(stacks[parent.index()], frames[frame.index()]),
        );
    }
    let labels = from.about.labels.keys().iter();
    let labels = Vec::from_iter(labels.map(|set| into.about.labels.intern(set.clone())));
    let site = |site: &Site<Frame>| Site {
        at: frame(site.at),
        labels: labels[site.labels.index()],
        ..*site
    };
    into.samples
        .absorb(&from.samples, &metrics, |sample| Sample {
            stack: stacks[sample.stack.index()],
            labels: labels[sample.labels.index()],
        });
    into.sites.absorb(&from.sites, &metrics, site);
    into.calls.absorb(&from.calls, &metrics, |call| Call {
        site: site(&call.site),
        callee: functions[call.callee.index()],
        ..*call
    });
    add_remarks(from.about, &mut into.about);
    into.check_sums()
}

/// The first profile says what the sum is. The others add only what they have to tell.
fn add_remarks(from: About, into: &mut About) {
    into.cut_short |= from.cut_short;
    for diagnostic in from.diagnostics {
        if !into.diagnostics.contains(&diagnostic) && into.diagnostics.len() < MAX_WARNINGS {
            into.diagnostics.push(diagnostic);
        }
    }
}
