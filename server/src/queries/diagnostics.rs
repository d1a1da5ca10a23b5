//! What the figures of a snapshot give reason to tell the user.

use super::breakdown::Breakdown;
use crate::analysis::view::View;
use crate::analysis::{Comparison, share};
use crate::engine::Snapshot;
use crate::model::{Code, Diagnostic, Placed};
use crate::record::profiler_for;

/// Drift is mentioned from this percentage up.
const NOTABLE_DRIFT: f64 = 8.0;
/// And a busy machine from this one. Below it, the profiler itself may be the other program.
const NOTABLY_BUSY: f64 = 20.0;
/// With fewer samples, a line of 10% could as well be one of 5% or of 15%.
const ENOUGH_SAMPLES: u64 = 150;

/// What the machine may have done to all lines alike, which no hint shows.
pub fn drift(comparison: Comparison) -> Option<Diagnostic> {
    let percent = comparison
        .drift
        .filter(|percent| percent.abs() >= NOTABLE_DRIFT)?;
    let way = if percent > 0.0 { "slower" } else { "faster" };
    let note = Code::Drift.note(format!(
        "the whole run was {:.0}% {way}, on all lines alike, which may be the machine",
        percent.abs()
    ));
    Some(note.remedy(match comparison.noise.is_measured {
        true => "the repeats vary as much",
        false => "`--repeat 5` on both sides would tell",
    }))
}

/// The time that a run lost to other programs is no line's cost, so it is told once.
pub fn busy_machine(snapshot: &Snapshot) -> Option<Diagnostic> {
    let clock = snapshot.run.info.clock()?;
    let percent = share(clock.busy as i64, clock.elapsed as i64);
    (percent >= NOTABLY_BUSY).then(|| {
        Code::BusyMachine.note(format!(
            "the machine was busy: for {percent:.0}% of the elapsed time other programs had the \
             cores, which is no line's cost"
        ))
    })
}

impl Breakdown<'_> {
    /// What goes with a table. Text marks doubtful rows with `?`, but the formats for scripts have
    /// no place for that.
    pub fn notes(&self) -> impl Iterator<Item = Diagnostic> {
        let baseline = self.snapshot.baseline.as_ref();
        [
            doubted_files(&self.snapshot.placed, "profile"),
            baseline.and_then(|baseline| doubted_files(&baseline.placed, "baseline")),
            self.analysis().comparison().and_then(drift),
        ]
        .into_iter()
        .flatten()
    }
}

fn doubted_files(placed: &Placed, side: &str) -> Option<Diagnostic> {
    let (first, names) = placed.name_files(|source| source.text.origin.is_doubted())?;
    let message =
        format!("lines may be off in {names}: the source was newer than the {side} or its binary");
    Some(Code::NewerSource.note(message).at(first, None))
}

/// All that `record` has to say of the run that it has just made.
pub fn after_recording(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let view = snapshot.view();
    // The summary starts with the ending.
    let mut all = Vec::from_iter(
        snapshot
            .unasked()
            .filter(|it| it.code != Code::Ending)
            .cloned(),
    );
    if snapshot.run.info.stopped_early() {
        return all;
    }
    // What an address has at one moment is as long as it gets.
    let brevity = brevity(view).filter(|_| snapshot.run.info.clock().is_some());
    match wrong_profiler(view) {
        Some(note) => all.push(note),
        // All that a run which was too short lacks is samples, and `record` chose its own flags.
        None if brevity.is_none() => {
            let advice = view.coverage.advice.iter();
            all.extend(advice.filter(|it| it.code != Code::FlatProfile).cloned());
        }
        None => {}
    }
    all.extend(brevity.map(|warning| match snapshot.run.info.bad_ending() {
        Some(_) => Diagnostic {
            remedy: None,
            ..warning
        },
        None => match snapshot.run.info.terms().filter(|it| it.is_service) {
            Some(terms) if terms.load.is_some() => {
                warning.remedy("have the load send more requests")
            }
            Some(_) => warning.remedy("record for longer while it has requests, or add --load"),
            None => warning,
        },
    }));
    all.extend(view.comparison.and_then(drift));
    all.extend(busy_machine(snapshot));
    all.sort_by_key(|it| !it.is_problem());
    all
}

/// What keeps a comparison from having lines.
pub fn after_comparing(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut all = after_recording(snapshot);
    // The rounds allow for these.
    all.retain(|it| ![Code::TooFewSamples, Code::Drift, Code::BusyMachine].contains(&it.code));
    all
}

fn brevity(view: &View) -> Option<Diagnostic> {
    let samples = view.samples.filter(|&count| count < ENOUGH_SAMPLES)?;
    let warning = Code::TooFewSamples.warning(format!(
        "the run was too short to mean much, with only {samples} of the {ENOUGH_SAMPLES} samples that it takes"
    ));
    Some(warning.remedy("give the program more work, or add --repeat"))
}

/// For a run that has no cost in the workspace because its time went to an interpreter.
fn wrong_profiler(view: &View) -> Option<Diagnostic> {
    let processes = view.costs_by_label("process");
    let &(name, _) = processes.first().filter(|_| view.coverage.placed == 0)?;
    let remedy = format!("to see its scripts, add `--with {}`", profiler_for(name)?);
    Some(
        Code::Profiler
            .note(format!("the time went to {name}"))
            .remedy(remedy),
    )
}
