//! What the constants of one chunk become: stacks, functions and threads.

use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Value};
use super::threads::Sighting;
use crate::formats::waits::VIRTUAL_THREADS;
use crate::languages::java_parameters;
use crate::model::recorded::{Function, MAX_DEPTH};
use crate::model::waits::Cause;
use crate::model::{LabelsId, Recorded, Sample, StackId};

/// async-profiler gives a native function this descriptor, and its library for a class.
const NATIVE: &str = "()L;";

/// The type and the key of an event's thread.
pub fn thread_of(event: Value) -> (u64, u64) {
    let key = event
        .key("sampledThread")
        .or_else(|| event.key("eventThread"));
    key.unwrap_or_default()
}

/// By type and key.
#[derive(Default)]
pub struct Known {
    /// With whether its outer frames are missing.
    stacks: FxHashMap<(u64, u64), (StackId, bool)>,
    /// `None` for one that the JVM made up, and hides.
    methods: FxHashMap<(u64, u64), Option<Function>>,
    threads: FxHashMap<(u64, u64), LabelsId>,
}

impl Known {
    pub fn sighting(
        &mut self,
        chunk: &Chunk,
        event: Value,
        cause: Option<Cause>,
        profile: &mut Recorded,
    ) -> Option<Sighting> {
        let start = chunk.epoch + chunk.nanoseconds(event.number("startTime")?.into());
        let ticks = cause.map_or(Some(0), |_| event.number("duration"))?;
        let length = chunk.nanoseconds((ticks as i64).max(0).into());
        let (stack, _) = self.stack(chunk, event, profile)?;
        let labels = self.thread(chunk, event, profile);
        // A pipe is read as a file that has no path.
        let has_path = || event.text("path").is_some_and(|path| !path.is_empty());
        let is_pipe = cause == Some(Cause::Disk) && !has_path();
        Some(Sighting {
            thread: thread_of(event).1,
            sample: Sample { stack, labels },
            span: [
                i64::try_from(start).ok()?,
                i64::try_from(start + length).ok()?,
            ],
            cause: if is_pipe { Some(Cause::Process) } else { cause },
        })
    }

    pub fn stack(
        &mut self,
        chunk: &Chunk,
        event: Value,
        profile: &mut Recorded,
    ) -> Option<(StackId, bool)> {
        let key = event.key("stackTrace").unwrap_or_default();
        if let Some(&stack) = self.stacks.get(&key) {
            return Some(stack);
        }
        let Some(trace) = chunk.constant(key.0, key.1) else {
            return Some((StackId::EMPTY, false));
        };
        let mut frames = Vec::new();
        for frame in trace.each("frames")?.take(MAX_DEPTH) {
            let method = self.methods.entry(frame.key("method")?);
            let method = *method.or_insert_with(|| function(frame.get("method"), profile));
            // An unknown line is -1.
            let line = u32::try_from(frame.number("lineNumber")? as i32).unwrap_or(0);
            frames.extend(method.map(|method| profile.frame(method, line)));
        }
        let stack = profile
            .stacks
            .extend(StackId::EMPTY, frames.into_iter().rev());
        let is_truncated = trace.number("truncated") == Some(1);
        Some(*self.stacks.entry(key).or_insert((stack, is_truncated)))
    }

    pub fn thread(&mut self, chunk: &Chunk, event: Value, profile: &mut Recorded) -> LabelsId {
        let (of, key) = thread_of(event);
        *self.threads.entry((of, key)).or_insert_with(|| {
            let thread = chunk.constant(of, key);
            let name = |field| thread?.text(field).filter(|name| !name.is_empty());
            let is_virtual = thread.and_then(|it| it.number("virtual")) == Some(1);
            let unnamed = || {
                if is_virtual {
                    Some(VIRTUAL_THREADS.to_owned())
                } else {
                    name("osName")
                }
            };
            let name = name("javaName").or_else(unnamed).unwrap_or_default();
            profile.labels(&[("thread", &name)])
        })
    }
}

/// It has no file. Its definition is found by its name, in any layout of folders.
fn function(method: Option<Value>, profile: &mut Recorded) -> Option<Function> {
    if method.is_some_and(|method| method.number("hidden") == Some(1)) {
        return None;
    }
    let class = method
        .and_then(|it| it.get("type")?.text("name"))
        .unwrap_or_default();
    let [name, descriptor] =
        ["name", "descriptor"].map(|at| method.and_then(|it| it.text(at)).unwrap_or_default());
    if descriptor == NATIVE || class.is_empty() || name.is_empty() {
        return Some(profile.function(&name, "", if descriptor == NATIVE { &class } else { "" }));
    }
    let parameters = java_parameters(&descriptor).unwrap_or_default();
    let name = format!("{}.{name}{parameters}", class.replace('/', "."));
    Some(profile.function(&name, "", ""))
}
