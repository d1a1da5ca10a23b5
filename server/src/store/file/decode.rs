//! From the sections of a file to a run. Each step gives `None` for what later stages could trip
//! over, such as an index that is out of range.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use super::run_section as stored;
use super::sections::{Sections, StoredDiagnostic};
use crate::formats::infer_metric_kinds;
use crate::model::recorded::{Frame, Function, MAX_DEPTH, MAX_METRICS};
use crate::model::{
    About, Call, Code, DebugInfo, Id, Interner, Metric, Peak, ProfiledText, Provenance, Recorded,
    Remedies, Run, Sample, Site, Stacks, Table, TextOrigin, Unit,
};
use crate::store::info::{RunInfo, from_nanoseconds};

/// No compiler inlines deeper than this.
const MAX_CHAIN: usize = 1024;
/// The most frames that stacks and sites may have once their chains are put in.
const MAX_EXPANDED: usize = 1 << 25;

/// The length of each list that an index may point into.
#[derive(Clone, Copy)]
struct Bounds {
    names: usize,
    functions: usize,
    labels: usize,
    metrics: usize,
}

pub fn run(sections: Sections, info: &RunInfo) -> Option<Run> {
    let body = sections.run;
    let bounds = Bounds {
        names: body.names.len(),
        functions: body.functions.len(),
        labels: body.about.labels.len(),
        metrics: Some(body.about.metrics.len())
            .filter(|count| (1..=MAX_METRICS).contains(count))?,
    };
    let frames = interner(all(body.frames, |at| bounds.frame(at))?)?;
    let stacks = stacks(&body.stacks, frames.count())?;
    let mut about = bounds.about(body.about, info)?;
    let diagnostics = sections.diagnostics.into_iter().flatten();
    about
        .diagnostics
        .extend(diagnostics.map(StoredDiagnostic::decode));
    match sections.kinds {
        Some(kinds) => (about.metrics.iter_mut().zip(kinds))
            .for_each(|(metric, kind)| metric.kind = kind.parse().unwrap_or(metric.kind)),
        None => infer_metric_kinds(&mut about),
    }
    let mut recorded = Recorded {
        about,
        names: interner(body.names.into_iter().map(Box::<str>::from).collect())?,
        entries: all(body.entries, |(function, line)| {
            Some((id(function, bounds.functions)?, line))
        })?,
        build_ids: all(body.build_ids, |(module, text)| {
            Some((id(module, bounds.names)?, text))
        })?,
        samples: bounds.table(body.samples, |(stack, labels)| {
            Some(Sample {
                stack: id(stack, stacks.count())?,
                labels: id(labels, bounds.labels)?,
            })
        })?,
        sites: bounds.table(body.sites, |site| bounds.site(site))?,
        calls: bounds.table(body.calls, |(site, callee, callee_nested)| {
            Some(Call {
                site: bounds.site(site)?,
                callee: id(callee, bounds.functions)?,
                callee_nested,
            })
        })?,
        frames,
        stacks,
        ..Recorded::default()
    };
    recorded.check_sums().ok()?;
    if let Some(times) = sections.times {
        recorded.samples.times = times.decode(recorded.samples.count(), bounds.metrics)?;
    }
    recorded
        .samples
        .rows()
        .try_fold(0u64, |sum, row| sum.checked_add(row.calls))?;
    let text = |(path, content, stored)| {
        (
            path,
            Arc::new(ProfiledText {
                content,
                origin: origin(stored),
            }),
        )
    };
    let provenance = Provenance {
        recorded_at: Some(info.date()),
        commit: body.commit,
        texts: body.texts.into_iter().map(text).collect(),
        built_at: body
            .built_at
            .into_iter()
            .map(|(module, date)| (module, from_nanoseconds(date)))
            .collect(),
        ..Provenance::default()
    };
    let mut run = Run::new(Arc::new(recorded), provenance);
    run.functions = all(body.functions, |(name, file, module, line, start)| {
        let [name, file, module] = [name, file, module].map(|name| id(name, bounds.names));
        Some(Function {
            name: name?,
            file: file?,
            module: module?,
            line,
            start,
        })
    })?;
    run.chains = all(body.chains, |(at, chain)| {
        let chain = Some(chain).filter(|chain| chain.len() <= MAX_CHAIN)?;
        Some((bounds.frame(at)?, all(chain, |at| bounds.frame(at))?))
    })?;
    run.modules = all(body.modules, |(module, outcome)| {
        Some((id(module, bounds.names)?, debug_info(outcome)))
    })?;
    run.scripts = body
        .scripts
        .into_iter()
        .map(|(path, has_map)| (path.into(), has_map))
        .collect();
    (run.functions.first() == Some(&Function::default()) && has_sound_chains(&run)).then_some(run)
}

/// A site needs a frame, and chains must not turn a small file into a huge profile.
fn has_sound_chains(run: &Run) -> bool {
    let calls = run.calls().keys().iter().map(|call| &call.site);
    let mut of_sites = run
        .sites()
        .keys()
        .iter()
        .chain(calls)
        .map(|site| run.chain(&site.at).len());
    let of_stacks = run
        .stacks()
        .iter()
        .map(|(.., frame)| run.chain(&run.frames()[frame.index()]).len());
    of_sites.clone().chain(of_stacks).sum::<usize>() <= MAX_EXPANDED
        && of_sites.all(|length| length > 0)
}

fn id<I: Id>(index: u32, count: usize) -> Option<I> {
    ((index as usize) < count).then(|| I::new(index as usize))
}

fn all<T, U, List: FromIterator<U>>(
    items: Vec<T>,
    convert: impl FnMut(T) -> Option<U>,
) -> Option<List> {
    items.into_iter().map(convert).collect()
}

/// The keys must be distinct, and start with the default one.
fn interner<I: Id, K: Hash + Eq + Default>(keys: Vec<K>) -> Option<Interner<I, K>> {
    let mut interner = Interner::<I, K>::starting_with(K::default());
    let count = keys.len();
    let is_in_order = keys
        .into_iter()
        .enumerate()
        .all(|(at, key)| interner.intern(key).index() == at);
    (is_in_order && count > 0).then_some(interner)
}

fn stacks<F: Id + Hash + Eq>(nodes: &[(u32, u32)], frames: usize) -> Option<Stacks<F>> {
    let (mut stacks, mut depths) = (Stacks::default(), vec![0]);
    for &(parent, frame) in nodes {
        let stack = stacks.push(id(parent, depths.len())?, id(frame, frames)?);
        let depth = depths[parent as usize] + 1;
        (stack.index() == depths.len() && depth <= MAX_DEPTH).then(|| depths.push(depth))?;
    }
    Some(stacks)
}

impl Bounds {
    fn frame(
        self,
        (function, file, line, address, inlined, is_resolved): stored::Frame,
    ) -> Option<Frame> {
        Some(Frame {
            function: id(function, self.functions)?,
            file: id(file, self.names)?,
            line,
            address,
            inlined,
            is_resolved,
        })
    }

    fn site(self, (at, nested, labels): stored::Site) -> Option<Site<Frame>> {
        Some(Site {
            at: self.frame(at)?,
            nested,
            labels: id(labels, self.labels)?,
        })
    }

    fn table<Key, K: Hash + Eq + Copy, S: BuildHasher + Default>(
        self,
        stored: stored::Table<Key>,
        key_of: impl Fn(Key) -> Option<K>,
    ) -> Option<Table<K, S>> {
        let mut table = Table::new(self.metrics);
        let mut values = stored.values.chunks_exact(self.metrics);
        let mut counts = stored.sample_counts.chunks_exact(self.metrics);
        for (row, key) in stored.keys.into_iter().enumerate() {
            let key = key_of(key)?;
            table.add(key, *stored.calls.get(row)?, values.next()?);
            for (metric, &count) in counts.next().unwrap_or_default().iter().enumerate() {
                table.add_samples(key, count, metric, 0);
            }
        }
        Some(table)
    }

    fn about(self, about: stored::About, info: &RunInfo) -> Option<About> {
        let (calls, lines, addresses) = about.remedies;
        Some(About {
            format_id: info.format_id.clone(),
            clock: info.clock(),
            format: about.format,
            remedies: Remedies {
                calls,
                lines,
                addresses,
            },
            metrics: all(about.metrics, |(name, stored)| {
                Some(Metric::new(name, unit(stored)))
            })?,
            default_metric: about
                .default_metric
                .and_then(|metric| id(metric, self.metrics)),
            labels: interner(about.labels)?,
            peaks: all(about.peaks, |(labels, metric, cost, call)| {
                Some((
                    (id(labels, self.labels)?, id(metric, self.metrics)?),
                    Peak { cost, call },
                ))
            })?,
            command: about.command,
            descriptions: about.descriptions,
            diagnostics: all(about.warnings, |text| {
                Some(Code::FlawedProfile.warning(text))
            })?,
            cut_short: about.cut_short,
            native: about.native,
            base_names: about.base_names,
            virtual_addresses: about.virtual_addresses,
            knows_all_files: about.knows_all_files,
        })
    }
}

fn unit(unit: stored::Unit) -> Unit {
    match unit {
        stored::Unit::Nanoseconds => Unit::Nanoseconds,
        stored::Unit::Bytes => Unit::Bytes,
        stored::Unit::Count => Unit::Count,
    }
}

fn origin(origin: stored::TextOrigin) -> TextOrigin {
    match origin {
        stored::TextOrigin::Commit => TextOrigin::Commit,
        stored::TextOrigin::Built => TextOrigin::Built,
        stored::TextOrigin::FirstRead => TextOrigin::FirstRead,
        stored::TextOrigin::NewerThanBinary => TextOrigin::NewerThanBinary,
        stored::TextOrigin::Assumed => TextOrigin::Assumed,
    }
}

fn debug_info(outcome: stored::DebugInfo) -> DebugInfo {
    match outcome {
        stored::DebugInfo::Read(path) => DebugInfo::Read(path.into()),
        stored::DebugInfo::Unrelated(path) => DebugInfo::Unrelated(path.into()),
        stored::DebugInfo::Rebuilt => DebugInfo::Rebuilt,
        stored::DebugInfo::Stripped => DebugInfo::Stripped,
        stored::DebugInfo::NotFound => DebugInfo::NotFound,
    }
}
