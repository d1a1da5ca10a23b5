//! What a supervisor does about a stint, whether or not it has started the program.

use std::process::ExitStatus;

use anyhow::Result;

use super::family::Relative;
use super::onlooker::Progress;
use super::repeat::Repeat;
use super::signals;
use super::stint::{Spent, Stint};
use super::supervisor::Supervisor;

impl Supervisor<'_> {
    /// Says whether the recording is over. `processes` are the program's.
    pub fn advance(
        &mut self,
        stint: &mut Stint,
        processes: &[Relative],
        repeat: &Repeat,
    ) -> Result<bool> {
        let is_over = stint.advance(processes)? || self.onlooker.wants_end();
        std::mem::take(&mut stint.notes)
            .into_iter()
            .for_each(|note| self.tell_once(note));
        self.signals.guard_load(stint.loading());
        if self.plan.has_bounds() {
            repeat.sums.clients.come_at(stint.ports.clone());
        }
        let so_far = stint.spent().zip(self.witnessed.clone());
        self.onlooker
            .show(so_far.map(|(spent, witnessed)| Progress {
                repeat: repeat.clone().with(spent),
                profiler: self.choice.profiler,
                witnessed,
            }));
        Ok(is_over)
    }

    pub fn end_stint(&mut self, stint: &mut Stint) -> Option<Spent> {
        self.onlooker.show(None);
        stint.end_load();
        self.signals.guard_load(None);
        stint.spent()
    }

    /// Makes a repeat of what a stint has been, and returns the status that stands for the program's.
    pub fn conclude(&mut self, spent: Option<Spent>, repeat: &mut Repeat) -> ExitStatus {
        let load = spent.and_then(|it| it.load);
        if let Some(spent) = spent {
            *repeat = repeat.clone().with(spent);
        }
        repeat.terms.has_load_failed = load.is_some_and(|it| !it.success()) && !self.is_interrupted;
        let is_signalled =
            self.is_interrupted && self.plan.load.is_some() && !self.onlooker.wants_end();
        if is_signalled {
            signals::interrupted()
        } else {
            load.unwrap_or_default()
        }
    }
}
