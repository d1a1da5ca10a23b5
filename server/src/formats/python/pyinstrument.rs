//! pyinstrument's session, which lists its samples, and its JSON report, which is a tree.

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::formats::builder::Builder;
use crate::formats::format::{FileNames, Fit, Format, Sniff};
use crate::formats::input::Input;
use crate::formats::{json, values};
use crate::model::recorded::{FrameId, Function};
use crate::model::{LabelsId, Moment, Recorded, Sample, StackId, Unit};

pub static FORMAT: Format = Format {
    name: "pyinstrument",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        extensions: &["pyisession"],
        ..FileNames::NONE
    },
    ..Format::DEFAULT
};

/// What stands for the file in a stack's first entry, which names its thread.
const THREAD: &str = "<thread>";

/// Before version 5, a session has its samples first.
fn sniff(head: &str) -> Fit {
    match json::has_keys(head, &["frame_records"]) {
        Fit::No => json::has_keys(head, &["start_time", "duration", "sample_count"]),
        fit => fit,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    function: String,
    file_path: Option<String>,
    /// Of the definition.
    line_no: Option<u32>,
    time: f64,
    children: Vec<Node>,
}

struct Reader<'a> {
    profile: &'a mut Recorded,
    metric: usize,
    /// By its text: a frame with no line, and with its line.
    frames: FxHashMap<String, [FrameId; 2]>,
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let reader = Reader {
        metric: builder.profile.metric("time", Unit::Nanoseconds)?,
        profile: &mut builder.profile,
        frames: FxHashMap::default(),
    };
    let ((), lost) = json::parse_with(input, |json| json.deserialize_map(reader))?;
    builder.lost_values(lost);
    Ok(())
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a session")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "frame_records" => map.next_value_seed(json::each(|(stack, seconds)| {
                    self.add_sample(stack, seconds)
                }))?,
                "root_frame" => {
                    if let Some(root) = map.next_value()? {
                        self.add_tree(root, StackId::EMPTY);
                    }
                }
                "target_description" => {
                    let target: String = map.next_value()?;
                    let command = target.strip_prefix("Program: ").map(str::to_owned);
                    self.profile.about.command = self.profile.about.command.take().or(command);
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

impl Reader<'_> {
    fn function(&mut self, name: &str, file: &str, line: u32) -> Function {
        Function {
            line,
            ..self.profile.function(name, file, "")
        }
    }

    /// `NAME\0FILE\0LINE`, and attributes such as `\x01lLINE`.
    fn frame(&mut self, text: String) -> [FrameId; 2] {
        if let Some(&known) = self.frames.get(&text) {
            return known;
        }
        let mut parts = text.split('\x01');
        let mut fields = parts.next().unwrap_or_default().split('\0');
        let [name, file, start] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        let function = self.function(name, file, start.parse().unwrap_or(0));
        let line = parts.find_map(|part| part.strip_prefix('l')?.parse().ok());
        let frames = [0, line.unwrap_or(0)].map(|line| self.profile.frame(function, line));
        *self.frames.entry(text).or_insert(frames)
    }

    /// A sample is taken at the next call or return, so only the lines of its callers are true.
    fn add_sample(&mut self, mut stack: Vec<String>, seconds: f64) -> Result<()> {
        let mut first = stack.first().map_or("", String::as_str).split('\0');
        let thread = first.next().filter(|_| first.next() == Some(THREAD));
        let labels = self
            .profile
            .labels(&[("thread", thread.unwrap_or_default())]);
        let (skipped, depth) = (usize::from(thread.is_some()), stack.len());
        let frame = |(index, text)| self.frame(text)[usize::from(index + 1 < depth)];
        let frames: Vec<_> = stack
            .drain(..)
            .enumerate()
            .skip(skipped)
            .map(frame)
            .collect();
        let (stack, time) = (
            self.profile.stack(frames.into_iter())?,
            values::nanoseconds(seconds),
        );
        let samples = &mut self.profile.samples;
        let row = samples.add_samples(Sample { stack, labels }, 1, self.metric, time);
        let start = samples.times.span.map_or(0, |[_, last]| last);
        let span = [start, start.saturating_add(time)];
        samples.times.add(Moment::new(row, self.metric, span, time));
        Ok(())
    }

    fn add_tree(&mut self, node: Node, caller: StackId) {
        let file = node.file_path.unwrap_or_default();
        let function = self.function(&node.function, &file, node.line_no.unwrap_or(0));
        let frame = self.profile.frame(function, 0);
        let (stack, labels) = (self.profile.stacks.push(caller, frame), LabelsId::default());
        let mut left = values::nanoseconds(node.time);
        for child in node.children {
            if child.function != "[self]" {
                left = left.saturating_sub(values::nanoseconds(child.time));
                self.add_tree(child, stack);
            }
        }
        (self.profile.samples).add_one(Sample { stack, labels }, 0, self.metric, left.max(0));
    }
}
