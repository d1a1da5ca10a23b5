//! Enter/exit traces: `e|x TAB callee file:line TAB caller file:line TAB seconds`.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::format::{FileNames, Fit, Format, Sniff};
use super::input::Input;
use super::nesting::Nesting;
use super::pipeline::each_line;
use super::values;
use crate::model::recorded::{Frame, FrameId, Function};
use crate::model::{LabelsId, Name, Recorded, Unit};

/// A trace has an event among this many first rows.
const SNIFFED_ROWS: usize = 5;

/// `contrib/tracer` writes it.
pub static FORMAT: Format = Format {
    name: "enter/exit trace",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        extensions: &["trace", "txt", "log"],
        ..FileNames::NONE
    },
    ..Format::DEFAULT
};

/// One row: a function is entered or left.
struct Event<'a> {
    enters: bool,
    callee: &'a str,
    caller: &'a str,
    time: i64,
}

fn event(row: &str) -> Option<Event<'_>> {
    let separator = *row
        .trim_start()
        .as_bytes()
        .get(1)
        .filter(|byte| b"\t;,".contains(byte))?;
    let mut fields = row
        .trim_start()
        .split(char::from(separator))
        .map(|field| field.trim().trim_matches('"'));
    let enters = match fields.next()? {
        "e" | "E" => true,
        "x" | "X" => false,
        _ => return None,
    };
    let (callee, caller, seconds) = (fields.next()?, fields.next()?, fields.next()?);
    let time = values::scaled(seconds, 1_000_000_000)
        .or_else(|| values::scaled(&seconds.replace(',', "."), 1_000_000_000))?;
    fields.all(str::is_empty).then_some(Event {
        enters,
        callee,
        caller,
        time: time.try_into().ok()?,
    })
}

fn sniff(head: &str) -> Fit {
    let mut rows = head.lines().filter(|row| !is_blank(row)).take(SNIFFED_ROWS);
    rows.any(|row| event(row).is_some_and(|event| values::place(event.callee).is_some()))
        .into()
}

fn is_blank(row: &str) -> bool {
    row.starts_with('#') || row.bytes().all(|byte| b" \t;,".contains(&byte))
}

/// Splits `name path:line`. Both may hold spaces.
fn parse_place(text: &str, profile: &mut Recorded) -> Function {
    let (rest, line) = values::place(text).unwrap_or((text, 0));
    let starts_path = |&at: &usize| {
        matches!(
            rest.as_bytes()[at + 1..],
            [b'/', ..] | [b'\\', b'\\', ..] | [_, b':', b'\\' | b'/', ..]
        )
    };
    let split = rest
        .match_indices(' ')
        .map(|(at, _)| at)
        .find(starts_path)
        .or_else(|| rest.rfind(' '));
    let (name, path) = split.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
    let [name, path] = [name, path].map(|text| if text == "??" { "" } else { text });
    Function {
        line,
        ..profile.function(name, path, "")
    }
}

/// What each distinct field stands for, so that it is parsed once.
#[derive(Default)]
struct Places(FxHashMap<Box<str>, (Function, FrameId)>);

impl Places {
    fn get(&mut self, text: &str, profile: &mut Recorded) -> (Function, FrameId) {
        self.0.get(text).copied().unwrap_or_else(|| {
            let function = parse_place(text, profile);
            *self
                .0
                .entry(text.into())
                .or_insert((function, profile.frame(function, 0)))
        })
    }
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    builder.profile.about.native = true;
    let mut calls = Nesting::new(
        builder.profile.metric("time", Unit::Nanoseconds)?,
        LabelsId::default(),
    );
    let (mut places, mut sites) = (Places::default(), Vec::new());
    let (mut unentered, mut unfinished, mut last) = (0, 0, 0);
    each_line(input, |number, row| {
        let Some(event) = event(row) else {
            if !is_blank(row) {
                builder.damaged(
                    number,
                    "skipped a row that is not an event of four tab-separated fields",
                );
            }
            return Ok(());
        };
        let profile = &mut builder.profile;
        let (_, frame) = places.get(event.callee, profile);
        last = event.time;
        if !event.enters {
            match calls.leave(profile, frame, event.time)? {
                0 => unentered += 1,
                ended => unfinished += ended - 1,
            }
            return Ok(());
        }
        let (caller, _) = places.get(event.caller, profile);
        sites.truncate(calls.depth());
        let site = match calls.top().map(|top| profile.frames[top].function) {
            _ if caller.file == Name::UNKNOWN => None,
            // An inlined function reports the call site of its host, which is not its own.
            Some(function)
                if profile.functions[function].name != caller.name
                    && sites.last() == Some(&caller) =>
            {
                None
            }
            Some(function) => Some(profile.frames.intern(Frame {
                function,
                file: caller.file,
                line: caller.line,
                ..Frame::default()
            })),
            None => Some(profile.frame(Function { line: 0, ..caller }, caller.line)),
        };
        sites.push(caller);
        calls.enter(profile, frame, site, event.time)
    })?;
    unfinished += calls.close(&mut builder.profile, last)?;
    if unentered > 0 {
        builder.warn(format!(
            "the trace starts in the middle of a call; \
             exits with no entry are left out ({unentered})"
        ));
    }
    if unfinished > 0 {
        builder.warn(format!(
            "calls with no exit end with their caller or with the trace ({unfinished})"
        ));
    }
    Ok(())
}
