//! How each producer spells a frame, a process and a thread.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::formats::owners::{Owner, Owners};
use crate::formats::values;
use crate::model::recorded::{FrameId, Function, check_depth};
use crate::model::{Recorded, Sample, UNKNOWN};

/// async-profiler marks how a Java frame was compiled.
const JAVA_MARKS: [&str; 4] = ["_[j]", "_[i]", "_[0]", "_[1]"];

/// A name, a file and a line.
type Place<'a> = (&'a str, &'a str, u32);

/// The frames so far, each parsed once.
#[derive(Default)]
pub struct Frames {
    known: FxHashMap<Box<str>, FrameId>,
    stack: Vec<FrameId>,
    /// Some row starts with Austin's process and thread.
    pub is_austin: bool,
    /// A frame's line says only which function it is.
    has_last_lines: bool,
}

impl Frames {
    /// `head` is the start of the file.
    pub fn new(head: &str) -> Self {
        Self {
            has_last_lines: head.contains(values::RBSPY_C_MARK),
            ..Self::default()
        }
    }

    pub fn sample(&mut self, stack: &str, profile: &mut Recorded) -> Result<Sample> {
        let mut stack = stack.trim_start();
        let austin = take_austin_ids(&mut stack);
        self.is_austin |= austin.is_some();
        let labels = austin
            .or_else(|| take_owners(&mut stack))
            .map_or_else(Default::default, |owners| owners.labels(profile));
        self.stack.clear();
        for text in stack.split(';').map(str::trim) {
            if !text.is_empty() {
                let known = self.known.get(text).copied();
                let add = || {
                    *self.known.entry(text.into()).or_insert(frame(
                        text,
                        self.has_last_lines,
                        profile,
                    ))
                };
                self.stack.push(known.unwrap_or_else(add));
                check_depth(self.stack.len())?;
            }
        }
        let stack = profile.stack(self.stack.iter().copied())?;
        Ok(Sample { stack, labels })
    }
}

fn split_first(stack: &str) -> (&str, &str) {
    stack.split_once(';').unwrap_or((stack, ""))
}

/// Takes `P123;T0:124` off the front of a stack.
fn take_austin_ids(stack: &mut &str) -> Option<Owners> {
    let id = |text: &str, letter| {
        let is_id = |id: &&str| {
            !id.is_empty()
                && id
                    .chars()
                    .all(|next| next.is_ascii_hexdigit() || next == ':')
        };
        text.strip_prefix(letter).filter(is_id).map(str::to_owned)
    };
    let (process, rest) = split_first(stack);
    let (thread, rest) = split_first(rest);
    let (process, thread) = (id(process, 'P')?, id(thread, 'T')?);
    *stack = rest;
    Some(Owners { process, thread })
}

/// Takes the frames that stand for processes and a thread off the front of a stack.
fn take_owners(stack: &mut &str) -> Option<Owners> {
    let mut owners = None::<Owners>;
    loop {
        // A command line may hold `;`, but ends in a quote.
        let (first, rest) = match stack.starts_with("process ") {
            true => stack.find("\";").map_or((*stack, ""), |quote| {
                (&stack[..=quote], &stack[quote + 2..])
            }),
            false => split_first(stack),
        };
        let Some(owner) = Owner::parse(first) else {
            return owners;
        };
        owners.get_or_insert_default().add(&owner);
        *stack = rest;
    }
}

fn frame(text: &str, has_last_lines: bool, profile: &mut Recorded) -> FrameId {
    // On the class of an allocation, async-profiler's mark for the kernel means a large object.
    let (text, module) = match text.strip_suffix("_[k]") {
        Some(class) if class.ends_with("[]") || class.starts_with("java.") => (class, ""),
        Some(name) => (name, "[kernel]"),
        None => (text, ""),
    };
    let unmarked = JAVA_MARKS.iter().find_map(|mark| text.strip_suffix(mark));
    let text = unmarked.unwrap_or(text);
    let (name, file, line) = values::name_and_place(text)
        .or_else(|| austin_frame(text))
        .or_else(|| rbspy_frame(text))
        .or_else(|| java_frame(text))
        .unwrap_or((text, "", 0));
    let function = profile.function(if name == UNKNOWN { "" } else { name }, file, module);
    if has_last_lines {
        profile.frame(Function { line, ..function }, 0)
    } else {
        profile.frame(function, line)
    }
}

/// `file:name:line`. A script may have no extension, but then its path is whole.
fn austin_frame(text: &str) -> Option<Place<'_>> {
    let (rest, line) = text.rsplit_once(':')?;
    let (file, name) = rest.rsplit_once(':').filter(|(file, name)| {
        let is_file = file.contains(['.', '<']) || file.starts_with('/');
        // In rbspy's `f - C:/a.rb:3`, the first colon is a drive's.
        is_file && !file.ends_with(':') && !name.contains(['/', '\\']) && !name.contains(" - ")
    })?;
    Some((name, file, line.trim_start_matches('L').parse().ok()?))
}

/// `name - path:line`. A C function has no line, and perhaps no path.
fn rbspy_frame(text: &str) -> Option<Place<'_>> {
    let (name, place) = text.split_once(" - ")?;
    // In `block in - - a.rb:3`, the first dash is a method's name.
    let (name, place) = match place.strip_prefix("- ") {
        Some(place) => (&text[..name.len() + " -".len()], place),
        None => (name, place),
    };
    let (path, line) = values::place(place).unwrap_or((place, 0));
    match path {
        "(unknown)" | "unknown" => Some((name, "", 0)),
        _ => (line > 0 || path.ends_with(".rb")).then_some((name, path, line)),
    }
}

/// async-profiler's `Class.method:line`.
fn java_frame(text: &str) -> Option<Place<'_>> {
    let (name, line) = text
        .rsplit_once(':')
        .filter(|(name, _)| name.contains('.') && !name.contains([':', ' ']))?;
    Some((name, "", line.parse().ok()?))
}
