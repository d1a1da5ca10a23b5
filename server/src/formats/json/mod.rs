//! The JSON formats. They are told apart by their top-level keys, which may come in any order.

mod chrome;
mod chunks;
mod dotnet;
mod parse;
mod spans;
mod speedscope;
mod stream;
mod tolerant;
mod unicode;
mod v8;

use crate::model::paths::base_name;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use stream::Limited;

pub use parse::{has_keys, parse, parse_with};
pub use stream::{each, label};

use super::builder::Builder;
use super::error::NotAProfile;
use super::format::{FileNames, Fit, Format, Part, SiblingKey, Siblings, Sniff};
use super::input::{Input, text};

/// The profile is given a more exact id and name once the file has been read.
pub static FORMAT: Format = Format {
    name: "V8, Chrome trace or speedscope JSON",
    sniff: Sniff::Text(sniff),
    read,
    finish: |builder| {
        dotnet::tidy(&mut builder.profile);
        Ok(())
    },
    file_names: FileNames {
        extensions: &["cpuprofile", "heapprofile", "json"],
        marks: &[".cpuprofile", ".speedscope."],
        ..FileNames::NONE
    },
    siblings: Siblings::SameKey(sibling_key),
    ..Format::DEFAULT
};

/// A worker's file is written when the worker ends, which may be well before the program does.
const SAME_NODE_RUN: Duration = Duration::from_secs(300);

/// The process and thread in Node's `CPU.DATE.TIME.PROCESS.THREAD.SERIAL.cpuprofile`.
fn node_ids(file_name: &str) -> Option<(&str, &str)> {
    match base_name(file_name).split('.').collect::<Vec<_>>()[..] {
        ["CPU", _, _, process, thread, _, "cpuprofile"] => Some((process, thread)),
        _ => None,
    }
}

fn sibling_key(file_name: &str, _head: &[u8]) -> Option<SiblingKey> {
    let (process, thread) = node_ids(file_name)?;
    let part = Part {
        name: thread.to_owned(),
        within: SAME_NODE_RUN,
    };
    Some(SiblingKey {
        stem: "CPU.".to_owned(),
        process: process.to_owned(),
        part: Some(part),
    })
}

fn sniff(head: &str) -> Fit {
    let start = head.trim_start();
    let object = start
        .strip_prefix('[')
        .map_or(start, str::trim_start)
        .strip_prefix('{');
    if !object
        .is_some_and(|rest| rest.trim_start().starts_with(['"', '}']) || rest.trim().is_empty())
    {
        return Fit::No;
    }
    let has = |keys: &[&str]| keys.iter().all(|key| head.contains(&format!("\"{key}\"")));
    let signs: [&[&str]; 6] = [
        &["traceEvents"],
        &["ph", "pid"],
        &["callFrame"],
        &["timeDeltas"],
        &["head", "functionName"],
        &["profiles", "unit", "startValue"],
    ];
    if signs.into_iter().any(has) || head.contains("speedscope.app/file-format") {
        Fit::Sure
    } else {
        Fit::Weak
    }
}

/// Takes the top-level keys of each format, since only they tell which one a file is.
#[derive(Default)]
struct Document {
    v8: v8::Recording,
    chrome: chrome::Trace,
    speedscope: speedscope::File,
    is_array: bool,
    /// It has the key under which a format lists its costs.
    has_list: bool,
}

impl<'de> DeserializeSeed<'de> for &mut Document {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut Document {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a profile")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, array: A) -> Result<(), A::Error> {
        self.is_array = true;
        each(|event| self.chrome.add(event)).visit_seq(array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.has_list |= ["traceEvents", "nodes", "head", "profiles"].contains(&&*key);
            match key.as_str() {
                "traceEvents" => map.next_value_seed(each(|event| self.chrome.add(event)))?,
                "stackFrames" => self.chrome.stack_frames = map.next_value()?,
                "nodes" => map.next_value_seed(each(|node| self.v8.add_node(node)))?,
                "head" => self.v8.add_tree(map.next_value()?),
                "samples" => map.next_value_seed(each(|sample: Value| {
                    if sample.get("sf").is_some() {
                        self.chrome.add_sample(&sample);
                    } else {
                        // A sample with no node must keep its place among the times.
                        let node = stream::number(sample.get("nodeId").unwrap_or(&sample));
                        self.v8
                            .samples
                            .push((node.map_or(i64::MIN, |id| id as i64), 0));
                    }
                    Ok(())
                }))?,
                "timeDeltas" => self.v8.deltas = map.next_value()?,
                "timestamps" => self.v8.timestamps = map.next_value()?,
                "startTime" => self.v8.start = stream::number(&map.next_value()?).unwrap_or(0.0),
                "endTime" => self.v8.end = stream::number(&map.next_value()?).unwrap_or(0.0),
                "profiles" => map.next_value_seed(each(|profile| self.speedscope.add(profile)))?,
                // The inspector's answer has a V8 profile under this key.
                "profile" => map.next_value_seed(&mut *self)?,
                "shared" => self.speedscope.shared = map.next_value()?,
                "exporter" => self.speedscope.exporter = stream::label(&map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    let fit = sniff(&text(&input.head));
    let mut document = Document::default();
    let mut limited = Limited::new(&mut input.stream);
    let (outcome, lost) = parse::run(&mut limited, |json| json.deserialize_any(&mut document))?;
    let Document {
        v8,
        chrome,
        speedscope,
        is_array,
        has_list,
    } = document;
    match outcome {
        Ok(()) => {}
        // The array form of a Chrome trace need not be closed.
        Err(error) if error.is_eof() && is_array && limited.is_between_elements() => {}
        Err(error) if !error.is_io() && !chrome.is_empty() => builder.cut_short(&error.to_string()),
        Err(error) if fit == Fit::Weak && !error.is_io() && !error.is_eof() => bail!(NotAProfile),
        Err(error) => return Err(parse::refusal(error)),
    }
    let (id, name) = if !speedscope.is_empty() {
        speedscope.convert(builder)?;
        ("speedscope", "speedscope")
    } else if !chrome.is_empty() {
        chrome.convert(builder)?;
        ("chrome-trace", "Chrome trace")
    } else if !v8.is_empty() {
        let (process, thread) = node_ids(&builder.file).unwrap_or_default();
        // Only the runs of `record` have several processes.
        let process = if v8::is_from_record(&builder.file) {
            process
        } else {
            ""
        };
        let labels = builder
            .profile
            .labels(&[("pid", process), ("thread", thread)]);
        v8.convert(builder, labels)?
    } else if fit == Fit::Sure && (has_list || is_array) {
        // It is empty, which matters only if the other files are too.
        return Ok(());
    } else {
        bail!(NotAProfile);
    };
    builder.lost_values(lost);
    let about = &mut builder.profile.about;
    if about.format_id == "json" {
        (about.format_id, about.format) = (id.to_owned(), name.to_owned());
    }
    Ok(())
}
