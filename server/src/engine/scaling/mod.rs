//! Compares runs that last for a set time.
//!
//! A benchmark repeats faster code more often, and a server runs until it is stopped. The totals of
//! two such runs say nothing of speed. Where the work of each is known, the baseline is scaled to
//! what it would have cost for this run's work. Otherwise it is scaled to this run's total, so that
//! only shares differ.

mod harness;
mod work;

use std::sync::Arc;

use super::comparison::Comparable;
use super::placed_run::PlacedRun;
use crate::analysis::find_metric;
use crate::model::{Code, ComparedBy, Diagnostic, Id, Metric, Placed};
use crate::store::{Ending, TIMED_OUT};

/// Why a run's total says nothing of its speed, to follow "since".
pub fn set_time(run: &PlacedRun) -> Option<String> {
    let (by, terms) = (run.info.recorded_by.as_ref(), run.info.terms());
    let is_timeout = |command: &String| command.split([' ', '/']).any(|word| word == "timeout");
    match by.map(|by| (&by.ending, &by.benchmarks)) {
        Some((Ending::Interrupted, _)) => Some("it ran until it was stopped".to_owned()),
        Some((Ending::Exit(TIMED_OUT), _)) if run.info.command.iter().any(is_timeout) => {
            Some("it ran until its time was over".to_owned())
        }
        _ if terms.is_some_and(|it| it.is_for_set_time) => {
            Some(match terms.and_then(|it| it.load.as_ref()) {
                Some(_) => "its load runs for a set time".to_owned(),
                None => "it was recorded for a set time".to_owned(),
            })
        }
        Some((_, Some(_))) => Some("its benchmarks run for a set time".to_owned()),
        _ => Some(format!(
            "{} runs for a set time",
            harness::find(&run.placed)?
        )),
    }
}

/// Scales the baseline of `sides` if either run needs that, and says what was done.
pub fn scale(
    sides: &mut Comparable,
    current: &PlacedRun,
    baseline: &PlacedRun,
) -> Option<Diagnostic> {
    let reasons = [("this run", current), ("the baseline", baseline)];
    let reason = reasons
        .iter()
        .find_map(|(side, run)| Some((side, set_time(run)?)));
    let Some((side, reason)) = reason else {
        return harness::doubt_go(current);
    };
    let factors = work::factors(&current.info, &baseline.info, &sides.baseline);
    let scaled = Arc::make_mut(&mut sides.baseline);
    let (compared_by, message) = if let Some(factors) = factors {
        (scaled.samples).scale(|sample, _| factors[sample.stack.index()]);
        let message = format!("the baseline is scaled to the work of {side}, since {reason}");
        (ComparedBy::Work, message)
    } else {
        to_same_totals(scaled, &sides.current);
        let message = format!("shares are compared, as {side} has no total to compare: {reason}");
        (ComparedBy::Share, message)
    };
    scaled.compared_by = compared_by;
    Some(Code::SetTime.note(message))
}

fn to_same_totals(baseline: &mut Placed, current: &Placed) {
    let factor = |(index, metric): (usize, &Metric)| {
        let ours = current.whole(find_metric(&current.about, &metric.name).ok()?);
        let theirs = baseline.whole(index);
        (ours > 0 && theirs > 0).then(|| ours as f64 / theirs as f64)
    };
    let metrics = baseline.about.metrics.iter().enumerate();
    let factors = Vec::from_iter(metrics.map(|metric| factor(metric).unwrap_or(1.0)));
    baseline.samples.scale(|_, metric| factors[metric]);
    baseline.sites.scale(|_, metric| factors[metric]);
    baseline.calls.scale(|_, metric| factors[metric]);
}
