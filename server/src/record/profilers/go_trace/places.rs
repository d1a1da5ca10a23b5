//! What the stack of a blocked goroutine tells.

use super::events::Generation;
use crate::model::waits::Cause;
use crate::model::{Recorded, StackId};

/// Where a goroutine has blocked.
#[derive(Clone, Copy)]
pub struct Place {
    pub stack: StackId,
    /// For a goroutine that is found waiting, with no event to give the reason.
    pub cause: Option<Cause>,
    /// It is a test's own goroutine, which stands for a main thread.
    pub is_test: bool,
    /// It is the profiler's own: `Some(true)` where the test waits for that.
    pub is_ours: Option<bool>,
    pub is_in_c: bool,
}

/// The functions in which a goroutine parks for the program's sake.
const PARKING: [(&str, Cause); 6] = [
    ("time.Sleep", Cause::Sleep),
    ("internal/poll.", Cause::Network),
    ("runtime.chan", Cause::Thread),
    ("runtime.selectgo", Cause::Thread),
    ("sync.", Cause::Thread),
    ("runtime.block", Cause::Thread),
];

/// Go leaves some of these frames out of an event's stack, and none out of a status's.
fn is_machinery(name: &str) -> bool {
    name.starts_with("runtime.") || name.starts_with("internal/") || name.contains(".runtime_")
}

impl Place {
    pub fn new(stack: u64, generation: &Generation, profile: &mut Recorded) -> Self {
        let text = |id: &u64| generation.strings.get(id).map_or("", String::as_str);
        let frames = generation.stacks.get(&stack).into_iter().flatten();
        let frames = frames.map(|[name, file, line]| (text(name), text(file), *line as u32));
        Self::of(&Vec::from_iter(frames), profile)
    }

    /// `frames` are innermost first: a function, a file and a line.
    pub fn of(frames: &[(&str, &str, u32)], profile: &mut Recorded) -> Self {
        let names = || frames.iter().map(|&(name, ..)| name);
        let has = |part| names().any(|name| name.contains(part));
        let inner = names().take_while(|name| is_machinery(name)).count();
        let frame = |&(name, file, line): &(&str, &str, u32)| {
            let function = profile.function(name, file, "");
            profile.frame(function, line)
        };
        let own = Vec::from_iter(frames[inner..].iter().rev().map(frame));
        let parking = |name: &str| Some(PARKING.iter().find(|it| name.starts_with(it.0))?.1);
        let is_ours = has("runtime/pprof.") || has("runtime/trace.") || has("profhintTrace");
        Self {
            cause: names().take(inner + 1).find_map(parking),
            stack: profile.stacks.extend(StackId::EMPTY, own),
            is_test: has("testing.tRunner") && !has("testing.(*T).Run"),
            is_ours: is_ours.then(|| has("testing.")),
            is_in_c: has("_Cfunc_"),
        }
    }
}

/// `None` for the runtime's own reasons, such as the collector's.
pub fn cause_of(reason: &str) -> Option<Cause> {
    Some(match reason {
        "sleep" => Cause::Sleep,
        "network" => Cause::Network,
        "select" | "chan send" | "chan receive" | "sync" | "sync.(*Cond).Wait" => Cause::Thread,
        _ => return None,
    })
}
