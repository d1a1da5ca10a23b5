//! What a blocked Python thread waits for.

use std::time::Duration;

use py_spy::Frame;
use rustc_hash::FxHashMap;

use crate::model::paths::base_name;
use crate::model::waits::Cause;
use crate::record::threads::Call;
use crate::source::{lines, read_text};

/// A thread that wants the GIL asks its holder again after 5 ms. No lock has so short a limit.
const GIL_PATIENCE: Duration = Duration::from_millis(6);

/// The standard library builds its queues, events and joins on the same lock as `Lock`.
const MEETING_FILES: [&str; 6] = [
    "threading.py",
    "queue.py",
    "queues.py",
    "thread.py",
    "_base.py",
    "pool.py",
];
/// These calls block in C, so only the text of their line tells them from a lock's.
const MEETING_CALLS: [&str; 3] = [".get(", ".join(", ".wait("];
const SERVING: [&str; 2] = ["accept", "serve_forever"];

/// `frames` are innermost first. asyncio's own loop waits in a selector, and uvloop has no frame.
pub fn is_in_event_loop(frames: &[Frame]) -> bool {
    let is_of_loop = |frame: &Frame| {
        ["asyncio", "uvloop"]
            .iter()
            .any(|it| frame.filename.rsplit(['/', '\\']).nth(1) == Some(it))
    };
    frames.iter().take(2).any(is_of_loop)
}

/// It remembers what it has read of each line.
#[derive(Default)]
pub struct Causes(FxHashMap<(String, i32), Cause>);

impl Causes {
    /// `frames` are innermost first. `None` for the GIL, without which a thread is as good as ready.
    pub fn of(&mut self, call: Option<Call>, frames: &[Frame]) -> Option<Cause> {
        let (innermost, mut near) = (frames.first()?, frames.iter().take(2));
        let is_meeting = MEETING_FILES.contains(&base_name(&innermost.filename));
        Some(match call.map(|call| (call.cause(), call)) {
            // A mutex of the C library's is the GIL's own. Python's locks are semaphores.
            Some((Cause::Lock, call)) if call.is_futex() => return None,
            Some((Cause::Thread, call))
                if call.time_limit().is_some_and(|it| it < GIL_PATIENCE) =>
            {
                return None;
            }
            Some((Cause::Thread, _)) | None if is_meeting => Cause::Thread,
            Some((Cause::Thread, _)) => self.of_line(innermost),
            _ if near.any(|frame| SERVING.contains(&&*frame.name)) => Cause::Request,
            // `subprocess` sleeps while it waits with a time limit, and selects to communicate.
            _ if frames
                .iter()
                .take(2)
                .any(|it| it.filename.ends_with("subprocess.py")) =>
            {
                Cause::Process
            }
            Some((cause, _)) => cause,
            None => Cause::Events,
        })
    }

    fn of_line(&mut self, frame: &Frame) -> Cause {
        let is_meeting = || {
            let text = read_text(frame.filename.as_ref())?;
            let line = lines(&text).nth(usize::try_from(frame.line).ok()?.checked_sub(1)?)?;
            Some(MEETING_CALLS.iter().any(|call| line.contains(call)))
        };
        let known = self.0.entry((frame.filename.clone(), frame.line));
        *known.or_insert_with(|| {
            if is_meeting() == Some(true) {
                Cause::Thread
            } else {
                Cause::Lock
            }
        })
    }
}
