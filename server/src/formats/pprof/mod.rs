//! pprof's protocol buffers.

pub mod proto;
mod prune;
mod wire;

use std::collections::hash_map::Entry;
use std::io::{BufReader, Read};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use prost::Message;
use proto::field;
use prune::{Progress, Pruner};
use rustc_hash::FxHashMap;
use wire::next_field;

use super::builder::Builder;
use super::format::{FileNames, Fit, Format, Part, SiblingKey, Siblings, Sniff};
use super::input::{Input, text};
use crate::model::paths::base_name;
use crate::model::recorded::{Frame, FrameId, Function, MAX_METRICS, OVERFLOW, check_depth};
use crate::model::{Id, Interner, Name, Recorded, Sample, StackId, Stacks, Table, Unit};

/// A protobuf has no signature, so its fields count as evidence: a sample type as this many.
const SAMPLE_TYPE_EVIDENCE: u32 = 3;
const ENOUGH_EVIDENCE: u32 = 5;

/// Go writes it, and many tools convert to it.
pub static FORMAT: Format = Format {
    name: "pprof",
    sniff: Sniff::Bytes(sniff),
    read,
    file_names: FileNames {
        extensions: &["prof", "profile", "pprof", "pb", "cpu", "heap", "out"],
        ..FileNames::NONE
    },
    siblings: Siblings::SameKey(sibling_key),
    ..Format::DEFAULT
};

/// `go test` writes its CPU and memory profiles within this time of each other.
const SAME_TEST_RUN: Duration = Duration::from_secs(3);

/// `cpu.out` and `mem.out`, or any two names that differ as those do. Their metrics differ too.
fn sibling_key(file_name: &str, _head: &[u8]) -> Option<SiblingKey> {
    let words = [
        ("cpu", "time"),
        ("memory", "memory"),
        ("mem", "memory"),
        ("heap", "memory"),
    ];
    words.into_iter().find_map(|(word, kind)| {
        let (stem, rest) = file_name.split_once(word)?;
        let part = Part {
            name: kind.to_owned(),
            within: SAME_TEST_RUN,
        };
        Some(SiblingKey {
            stem: stem.to_owned(),
            process: rest.to_owned(),
            part: Some(part),
        })
    })
}

const MAX_STRINGS: usize = 1 << 25;

fn sniff(head: &[u8]) -> Fit {
    let (mut stream, mut body, mut evidence) = (head, Vec::new(), 0);
    loop {
        match next_field(&mut stream, &mut body) {
            Ok(Some((field::SAMPLE_TYPE, _))) if proto::ValueType::decode(&*body).is_ok() => {
                evidence += SAMPLE_TYPE_EVIDENCE
            }
            Ok(Some((2..16, _))) => evidence += 1,
            Ok(None) => break,
            Err(_) if stream.is_empty() => break,
            _ => return Fit::No,
        }
    }
    (evidence >= ENOUGH_EVIDENCE && head.iter().any(|&byte| byte < b'\t')).into()
}

/// The file's tables, which may come in any order.
#[derive(Default)]
struct Tables {
    types: Vec<proto::ValueType>,
    default_type: i64,
    period: i64,
    drop_frames: i64,
    keep_frames: i64,
    /// Stacks of location ids, and sets of labels, so that equal samples add up as they arrive.
    stacks: Stacks<u64>,
    labels: Interner<usize, Vec<proto::Label>>,
    samples: Table<(StackId, usize)>,
    width: usize,
    mappings: FxHashMap<u64, proto::Mapping>,
    locations: FxHashMap<u64, proto::Location>,
    functions: FxHashMap<u64, proto::Function>,
    strings: Vec<Name>,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let mut tables = Tables::default();
    tables
        .read(&mut BufReader::new(&mut input.stream), &mut builder.profile)
        .context("this pprof file cannot be read; record or copy it again")?;
    let (drop, keep) = (
        tables.name(tables.drop_frames)?,
        tables.name(tables.keep_frames)?,
    );
    let names = &builder.profile.names;
    let pruner = Pruner::new(&names[drop], &names[keep]).unwrap_or_else(|_| {
        builder.warn("its `drop_frames` or `keep_frames` is no valid pattern, so all frames stay");
        Pruner::default()
    });
    tables.convert(&pruner, &mut builder.profile)
}

impl Tables {
    fn read(&mut self, stream: &mut impl Read, profile: &mut Recorded) -> Result<()> {
        let mut body = Vec::new();
        while let Some((number, value)) = next_field(stream, &mut body)? {
            let body = &*body;
            match number {
                field::SAMPLE_TYPE => self.types.push(Message::decode(body)?),
                field::SAMPLE => self.add(Message::decode(body)?)?,
                field::MAPPING => self
                    .mappings
                    .extend([proto::Mapping::decode(body).map(|mapping| (mapping.id, mapping))?]),
                field::LOCATION => {
                    self.locations
                        .extend([proto::Location::decode(body)
                            .map(|location| (location.id, location))?])
                }
                field::FUNCTION => {
                    self.functions
                        .extend([proto::Function::decode(body)
                            .map(|function| (function.id, function))?])
                }
                field::STRING => self.strings.push(profile.names.name(&text(body))),
                field::DROP_FRAMES => self.drop_frames = value as i64,
                field::KEEP_FRAMES => self.keep_frames = value as i64,
                field::PERIOD => self.period = value as i64,
                field::DEFAULT_SAMPLE_TYPE => self.default_type = value as i64,
                _ => {}
            }
            ensure!(
                self.types.len() <= MAX_METRICS && self.strings.len() <= MAX_STRINGS,
                "it has too many sample types or strings"
            );
        }
        ensure!(
            !self.types.is_empty() && self.strings.first() == Some(&Name::UNKNOWN),
            "it has no sample types or no strings"
        );
        ensure!(!self.samples.overflowed(), OVERFLOW);
        Ok(())
    }

    fn add(&mut self, sample: proto::Sample) -> Result<()> {
        check_depth(sample.locations.len())?;
        ensure!(
            sample.values.len() <= MAX_METRICS,
            "a sample has too many values"
        );
        if sample.values.len() > self.width {
            self.width = sample.values.len();
            self.samples.widen(self.width);
        }
        let stack = self
            .stacks
            .extend(StackId::EMPTY, sample.locations.into_iter().rev());
        self.samples.add(
            (stack, self.labels.intern(sample.labels)),
            0,
            &sample.values,
        );
        Ok(())
    }

    fn name(&self, index: i64) -> Result<Name> {
        self.strings.get(index as usize).copied().context(
            "this pprof file is cut short, as it lacks some of its strings; \
             record or copy it again",
        )
    }

    /// A location's frames, outermost first.
    fn frames(&self, id: u64, profile: &mut Recorded) -> Result<Vec<FrameId>> {
        let Some(location) = self.locations.get(&id) else {
            return Ok(vec![FrameId::default()]);
        };
        let mapping = self
            .mappings
            .get(&location.mapping)
            .cloned()
            .unwrap_or_default();
        let mut module = self.name(mapping.file)?;
        // Go runs each test from a new temporary folder, which would keep its repeats apart.
        if profile.names[module]
            .replace('\\', "/")
            .contains("/go-build")
        {
            let program = base_name(&profile.names[module]).to_owned();
            module = profile.names.name(&program);
        }
        let build_id = self
            .name(mapping.build_id)
            .map(|id| profile.names[id].to_string());
        profile.build_ids.extend(
            build_id
                .ok()
                .filter(|id| !id.is_empty())
                .map(|id| (module, id)),
        );
        let address = location
            .address
            .wrapping_sub(mapping.start)
            .wrapping_add(mapping.file_offset);
        if location.lines.is_empty() {
            let function = profile.functions.intern(Function {
                module,
                ..Function::default()
            });
            return Ok(vec![profile.frames.intern(Frame {
                function,
                address,
                // pprof has asked the binary already, and it knew no more.
                is_resolved: mapping.has_line_numbers,
                ..Frame::default()
            })]);
        }
        let frame = |(depth, line): (usize, &proto::Line)| {
            let function = self
                .functions
                .get(&line.function)
                .cloned()
                .unwrap_or_default();
            let name = self.name(if function.name == 0 {
                function.system_name
            } else {
                function.name
            })?;
            let function = Function {
                name,
                file: self.name(function.file)?,
                module,
                line: function.start_line.try_into().unwrap_or(0),
                start: 0,
            };
            let frame = Frame {
                function: profile.functions.intern(function),
                file: function.file,
                line: line.line.try_into().unwrap_or(0),
                address,
                inlined: depth > 0,
                is_resolved: true,
            };
            Ok(profile.frames.intern(frame))
        };
        location.lines.iter().rev().enumerate().map(frame).collect()
    }

    /// The profile's stack for each of `self.stacks`.
    fn convert_stacks(&self, pruner: &Pruner, profile: &mut Recorded) -> Result<Vec<StackId>> {
        let mut locations = FxHashMap::default();
        let mut stacks = vec![(StackId::EMPTY, 0, Progress::AtRoot)];
        for (_, parent, location) in self.stacks.iter() {
            let (frames, first_dropped) = match locations.entry(location) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let frames = self.frames(location, profile)?;
                    let first_dropped = frames.iter().position(|&frame| {
                        let function = profile.functions[profile.frames[frame].function];
                        pruner.drops(&profile.names[function.name])
                    });
                    new.insert((frames, first_dropped))
                }
            };
            let (parent, depth, mut progress) = stacks[parent.index()];
            let kept = &frames[..progress.pass(frames.len(), *first_dropped)];
            check_depth(depth + kept.len())?;
            let stack = profile.stacks.extend(parent, kept.iter().copied());
            stacks.push((stack, depth + kept.len(), progress));
        }
        Ok(stacks.into_iter().map(|(stack, ..)| stack).collect())
    }

    fn convert(&self, pruner: &Pruner, profile: &mut Recorded) -> Result<()> {
        let string = |index, profile: &Recorded| {
            self.name(index).map(|name| profile.names[name].to_string())
        };
        let mut columns = Vec::new();
        for kind in &self.types {
            let (unit, scale) = Unit::parse(&string(kind.unit, profile)?);
            columns.push((profile.metric(&string(kind.kind, profile)?, unit)?, scale));
        }
        let named = self.types.iter().position(|kind| {
            self.default_type != 0 && self.name(kind.kind).ok() == self.name(self.default_type).ok()
        });
        profile
            .about
            .default_metric
            .get_or_insert(columns[named.unwrap_or(columns.len() - 1)].0);
        let mut labels = Vec::new();
        for set in self.labels.keys() {
            let mut pairs = Vec::new();
            for label in set {
                let value = if label.text == 0 {
                    label.number.to_string()
                } else {
                    string(label.text, profile)?
                };
                pairs.push((string(label.key, profile)?, value));
            }
            labels.push(profile.about.labels.intern(pairs));
        }
        let stacks = self.convert_stacks(pruner, profile)?;
        // A CPU profile counts its samples in a column of their own.
        let counter = columns
            .iter()
            .position(|&(metric, _)| profile.about.metrics[metric].name == "samples");
        let has_name =
            |&(metric, _): &(usize, i64), end| profile.about.metrics[metric].name.ends_with(end);
        let is_pair = |pair: &[_]| matches!(pair, [objects, space] if has_name(objects, "_objects") && has_name(space, "_space"));
        let is_heap = self.period > 1 && columns.chunks(2).all(is_pair);
        for row in self.samples.rows() {
            let count = counter
                .and_then(|column| row.values.get(column))
                .map_or(0, |&count| count.max(0) as u64);
            let sample = Sample {
                stack: stacks[row.key.0.index()],
                labels: labels[row.key.1],
            };
            for (column, (&(metric, scale), value)) in columns.iter().zip(row.values).enumerate() {
                let pair = row.values.get(column & !1..=column | 1).filter(|_| is_heap);
                let count = pair.map_or(count, |pair| heap_samples(pair[0], pair[1], self.period));
                profile.samples.add_samples(
                    sample,
                    count,
                    metric,
                    value.checked_mul(scale).context(OVERFLOW)?,
                );
            }
        }
        Ok(())
    }
}

/// A heap profiler takes one sample in `period` bytes, and scales up what it saw. This undoes that.
fn heap_samples(objects: i64, bytes: i64, period: i64) -> u64 {
    let size = bytes as f64 / objects as f64;
    (objects as f64 * -(-size / period as f64).exp_m1()).round() as u64
}
