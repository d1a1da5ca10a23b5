//! Ends a program that we started, as a service manager would.

use std::process::Child;
use std::time::{Duration, Instant};

use super::family;
use super::gate::POLL;
use crate::model::{Code, Diagnostic};

/// The first process has so long to end the others in its own way. A shell or `npm` does not.
const HEAD_START: Duration = Duration::from_secs(2);
const GRACE: Duration = Duration::from_secs(10);

/// Returns when its processes are gone, all but the `others`. It calls `meanwhile` until then, and
/// kills them once that says so, or they have had their time. The user should hear of the latter.
pub fn end_politely(
    child: &mut Child,
    others: &[u32],
    mut meanwhile: impl FnMut() -> bool,
) -> Option<Diagnostic> {
    let (asked, first) = (Instant::now(), child.id());
    if matches!(child.try_wait(), Ok(None)) {
        family::ask_to_end(first);
    }
    let mut told = vec![first];
    loop {
        let has_ended = !matches!(child.try_wait(), Ok(None));
        let mut left = family::list_ids(first);
        left.retain(|id| !others.contains(id));
        if has_ended && left.is_empty() {
            return None;
        }
        let is_late = asked.elapsed() >= GRACE;
        if meanwhile() || is_late || !cfg!(unix) {
            left.into_iter().for_each(family::kill_one);
            child.kill().ok();
            child.wait().ok();
            let note =
                format!("the program did not end within {GRACE:?} of SIGTERM, and was killed");
            return is_late.then(|| Code::Profiler.note(note));
        }
        if has_ended || asked.elapsed() >= HEAD_START {
            left.retain(|id| !told.contains(id));
            left.iter().copied().for_each(family::ask_to_end);
            told.extend(left);
        }
        std::thread::sleep(POLL);
    }
}
