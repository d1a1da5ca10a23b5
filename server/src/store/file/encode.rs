//! From a run to the sections of its file.

use std::hash::{BuildHasher, Hash};

use super::run_section as stored;
use super::sections::{Sections, StoredDiagnostic};
use super::times::Times;
use crate::model::recorded::{Frame, Function};
use crate::model::{About, DebugInfo, Id, Run, Site, Table, TextOrigin, Unit};
use crate::store::info::nanoseconds;

pub fn sections(run: &Run, about: &About) -> Sections {
    let About {
        metrics,
        diagnostics,
        ..
    } = about;
    Sections {
        run: body(run, about),
        times: Times::of(&run.samples().times),
        kinds: Some(
            metrics
                .iter()
                .map(|metric| metric.kind.to_string())
                .collect(),
        ),
        diagnostics: Some(diagnostics.iter().map(StoredDiagnostic::of).collect()),
    }
}

/// Lists are sorted, so that one run always gives the same bytes.
fn body(run: &Run, described: &About) -> stored::Body {
    let (recorded, provenance, width) =
        (run.recorded(), &run.provenance, run.about().metrics.len());
    let function = |function: &Function| {
        (
            index(function.name),
            index(function.file),
            index(function.module),
            function.line,
            function.start,
        )
    };
    let chains = run
        .chains
        .iter()
        .map(|(at, chain)| (frame(at), chain.iter().map(frame).collect()));
    let texts = provenance.texts.iter();
    stored::Body {
        about: about(described),
        names: run
            .names
            .keys()
            .iter()
            .map(|name| name.to_string())
            .collect(),
        functions: run.functions.iter().map(function).collect(),
        entries: sorted(
            recorded
                .entries
                .iter()
                .map(|(&function, &line)| (index(function), line)),
        ),
        build_ids: sorted(
            recorded
                .build_ids
                .iter()
                .map(|(&module, id)| (index(module), id.clone())),
        ),
        frames: run.frames().iter().map(frame).collect(),
        stacks: run
            .stacks()
            .iter()
            .map(|(_, parent, frame)| (index(parent), index(frame)))
            .collect(),
        samples: table(run.samples(), width, |sample| {
            (index(sample.stack), index(sample.labels))
        }),
        sites: table(run.sites(), width, site),
        calls: table(run.calls(), width, |call| {
            (site(&call.site), index(call.callee), call.callee_nested)
        }),
        chains: sorted(chains),
        modules: run
            .modules
            .iter()
            .map(|(module, outcome)| (index(*module), debug_info(outcome)))
            .collect(),
        scripts: run
            .scripts
            .iter()
            .map(|(path, has_map)| (path.display().to_string(), *has_map))
            .collect(),
        commit: provenance.commit.clone(),
        texts: texts
            .map(|(path, text)| (path.clone(), text.content.clone(), origin(text.origin)))
            .collect(),
        built_at: provenance
            .built_at
            .iter()
            .map(|(module, &date)| (module.clone(), nanoseconds(date)))
            .collect(),
    }
}

fn index(id: impl Id) -> u32 {
    id.index() as u32
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}

fn frame(at: &Frame) -> stored::Frame {
    (
        index(at.function),
        index(at.file),
        at.line,
        at.address,
        at.inlined,
        at.is_resolved,
    )
}

fn site(site: &Site<Frame>) -> stored::Site {
    (frame(&site.at), site.nested, index(site.labels))
}

fn table<K: Hash + Eq, S: BuildHasher + Default, Key>(
    table: &Table<K, S>,
    width: usize,
    key: impl Fn(&K) -> Key,
) -> stored::Table<Key> {
    let counts = || {
        table
            .rows()
            .flat_map(|row| (0..width).map(move |metric| row.sample_count(metric)))
    };
    let has_counts = counts().any(|count| count > 0);
    stored::Table {
        keys: table.keys().iter().map(key).collect(),
        calls: table.rows().map(|row| row.calls).collect(),
        values: table.rows().flat_map(|row| row.values).copied().collect(),
        sample_counts: counts().take_while(|_| has_counts).collect(),
    }
}

fn about(about: &About) -> stored::About {
    let (remedies, peaks) = (about.remedies.clone(), about.peaks.iter());
    stored::About {
        format: about.format.clone(),
        remedies: (remedies.calls, remedies.lines, remedies.addresses),
        metrics: about
            .metrics
            .iter()
            .map(|metric| (metric.name.clone(), unit(metric.unit)))
            .collect(),
        default_metric: about.default_metric.map(index),
        labels: about.labels.keys().to_vec(),
        peaks: sorted(
            peaks.map(|(&(labels, metric), peak)| {
                (index(labels), index(metric), peak.cost, peak.call)
            }),
        ),
        command: about.command.clone(),
        descriptions: about.descriptions.clone(),
        warnings: Vec::new(),
        cut_short: about.cut_short,
        native: about.native,
        base_names: about.base_names,
        virtual_addresses: about.virtual_addresses,
        knows_all_files: about.knows_all_files,
    }
}

fn unit(unit: Unit) -> stored::Unit {
    match unit {
        Unit::Nanoseconds => stored::Unit::Nanoseconds,
        Unit::Bytes => stored::Unit::Bytes,
        Unit::Count => stored::Unit::Count,
    }
}

fn origin(origin: TextOrigin) -> stored::TextOrigin {
    match origin {
        TextOrigin::Commit => stored::TextOrigin::Commit,
        TextOrigin::Built => stored::TextOrigin::Built,
        TextOrigin::FirstRead => stored::TextOrigin::FirstRead,
        TextOrigin::NewerThanBinary => stored::TextOrigin::NewerThanBinary,
        TextOrigin::Assumed => stored::TextOrigin::Assumed,
    }
}

fn debug_info(outcome: &DebugInfo) -> stored::DebugInfo {
    match outcome {
        DebugInfo::Read(path) => stored::DebugInfo::Read(path.display().to_string()),
        DebugInfo::Unrelated(path) => stored::DebugInfo::Unrelated(path.display().to_string()),
        DebugInfo::Rebuilt => stored::DebugInfo::Rebuilt,
        DebugInfo::Stripped => stored::DebugInfo::Stripped,
        DebugInfo::NotFound | DebugInfo::NotYetRead | DebugInfo::Unproved => {
            stored::DebugInfo::NotFound
        }
    }
}
