//! Shows an open editor a recording while it lasts.
//!
//! The recorder places the costs so far itself, since only it holds the binaries that run. So the
//! editor's server reads a small run file, and starts nothing.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::enclosing::OpenMark;
use super::load::{LoadOptions, Recording};
use crate::record::{Onlooker, Plan};
use crate::source::Effort;
use crate::store::{Announced, Store};

/// A run that is shorter than this is shown only when it is over.
const FIRST: Duration = Duration::from_secs(1);
const PERIOD: Duration = Duration::from_millis(1500);
/// Placing takes at most one part in this many of a core, so a large program is shown less often.
const PATIENCE: u32 = 12;
/// The samplers have this long to say what they have. A request to stop is looked for as often.
const TICK: Duration = Duration::from_millis(200);

/// Also returns what keeps the editor on the recording, for as long as that lives.
pub fn while_broadcasting<T>(
    onlooker: &Onlooker,
    plan: &Plan,
    root: &Path,
    options: &LoadOptions,
    record: impl FnOnce() -> T,
) -> (T, Option<Announced>) {
    let (end, ended) = mpsc::channel();
    std::thread::scope(|scope| {
        let broadcast = scope.spawn(move || broadcast(onlooker, plan, root, options, &ended));
        let outcome = record();
        drop(end);
        (outcome, broadcast.join().ok().flatten())
    })
}

fn broadcast(
    onlooker: &Onlooker,
    plan: &Plan,
    root: &Path,
    options: &LoadOptions,
    ended: &Receiver<()>,
) -> Option<Announced> {
    let goes_on = || ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
    let (mut due, mut announced, mut is_asked) = (Instant::now() + FIRST, None::<Announced>, false);
    while goes_on() {
        if announced.iter().any(Announced::is_asked_to_end) {
            onlooker.ask_for_end();
        }
        let started = Instant::now();
        if std::mem::take(&mut is_asked) {
            if announced.is_none() {
                announced = Store::of(root).announce(&plan.typed).ok();
            }
            if let Some((capture, announced)) = onlooker.capture(plan, root).zip(announced.as_ref())
            {
                let run = Recording::of_capture(capture, options.clone()).place(Effort::Full);
                let shown = run
                    .placed
                    .has_any_cost()
                    .then(|| announced.show(&run.info, &run.run));
                tracing::debug!(?shown, took = ?started.elapsed(), "placed the costs so far");
            }
            due = started + PERIOD.max(PATIENCE * started.elapsed());
        } else if started + TICK >= due && OpenMark::is_on(root) {
            onlooker.ask_for_costs();
            is_asked = true;
        }
    }
    announced
}
