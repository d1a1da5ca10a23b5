//! Which profile is shown, and what keeps it from being shown better.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;

use crate::analysis::{Comparison, share};
use crate::engine::Snapshot;
use crate::model::paths::base_name;
use crate::render::text::{amount, printable, verdict};

/// The status bar mentions unplaced cost from this percentage up.
const NOTABLE_UNPLACED: f64 = 0.5;
/// The same for drift.
const NOTABLE_DRIFT: f64 = 8.0;
/// The most characters of a command that the status bar shows.
const COMMAND_WIDTH: usize = 30;
/// In seconds.
const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Whether there is a profile to show.
#[derive(Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Loading,
    #[default]
    None,
    Ready,
}

/// What a status item shows. docs/protocol.md lists its keys.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    state: State,
    hidden: bool,
    profile: Option<String>,
    metric: Option<String>,
    baseline: Option<String>,
    /// What the user has chosen, in the words that `clearFilters` takes.
    pub filters: Vec<String>,
    /// Seconds since 1970.
    recorded_at: Option<u64>,
    /// The percentage of cost in files that are ambiguous or missing.
    unplaced: f64,
    /// What is wrong, each with its remedy.
    pub problems: Vec<String>,
    advice: Vec<String>,
    /// For a status bar, and for a message.
    text: String,
    pub details: Vec<String>,
}

/// How long ago something was, roughly.
pub fn age(time: SystemTime) -> String {
    match time.elapsed().unwrap_or_default().as_secs() {
        ..MINUTE => "just now".to_owned(),
        seconds @ ..HOUR => format!("{} min ago", seconds / MINUTE),
        seconds if seconds < 2 * DAY => format!("{} h ago", seconds / HOUR),
        seconds => format!("{} days ago", seconds / DAY),
    }
}

/// What the machine may have done to all lines alike, which no hint shows.
pub fn drift_note(comparison: Comparison) -> Option<String> {
    let percent = comparison
        .drift
        .filter(|percent| percent.abs() >= NOTABLE_DRIFT)?;
    let way = if percent > 0.0 { "slower" } else { "faster" };
    let remedy = match comparison.noise.is_measured {
        true => "the repeats vary as much",
        false => "`--repeat 5` on both sides would tell",
    };
    Some(format!(
        "the whole run was {:.0}% {way}, on all lines alike, which may be the machine; {remedy}",
        percent.abs()
    ))
}

impl Status {
    pub fn new(snapshot: Option<&Snapshot>, hidden: bool) -> Self {
        let mut status = Self {
            hidden,
            text: "no profile".to_owned(),
            ..Self::default()
        };
        let Some(snapshot) = snapshot else {
            status
                .details
                .push("No folder is open, so there is nowhere to look for a profile.".to_owned());
            return status;
        };
        let kept = if snapshot.view.is_some() {
            " The last good profile is shown."
        } else {
            ""
        };
        status.problems = snapshot
            .rejection
            .iter()
            .map(
                |reason| match kept.is_empty() || reason.ends_with(['.', '?']) {
                    true => format!("{reason}{kept}"),
                    false => format!("{reason}.{kept}"),
                },
            )
            .chain(snapshot.problems.clone())
            .chain(snapshot.lapses.clone())
            .collect();
        if let Some(view) = &snapshot.view {
            let (metric, age) = (
                view.metric(),
                snapshot.recorded_at.map(age).unwrap_or_default(),
            );
            (status.state, status.profile, status.metric, status.baseline) = (
                State::Ready,
                Some(snapshot.name.clone()),
                Some(metric.name.clone()),
                snapshot.baseline_name.clone(),
            );
            status.recorded_at = snapshot
                .recorded_at
                .and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs()));
            let labels =
                (view.selection.filter.iter()).map(|(label, value)| format!("{label} {value}"));
            status.filters = labels
                .chain(
                    snapshot
                        .narrowing
                        .each()
                        .into_iter()
                        .map(|(words, _)| words),
                )
                .collect();
            status.unplaced = share(view.coverage.unplaced, view.basis());
            status.problems.extend(
                view.placed
                    .about
                    .diagnostics
                    .iter()
                    .filter(|it| it.is_problem())
                    .map(ToString::to_string)
                    .collect::<Vec<_>>(),
            );
            status.advice = view.coverage.advice.clone();
            status.advice.extend(view.comparison.and_then(drift_note));
            let notes = view.selection.in_force(&view.placed).into_iter();
            let unplaced = (status.unplaced >= NOTABLE_UNPLACED)
                .then(|| format!("{:.0}% unplaced", status.unplaced.max(1.0)));
            // A command is no path.
            let is_recorded = snapshot
                .run
                .as_ref()
                .is_some_and(|run| run.info.recorded_by.is_some());
            let title = match snapshot.run.as_ref().filter(|_| is_recorded) {
                Some(run) => console::truncate_str(&run.info.file, COMMAND_WIDTH, "…"),
                None => base_name(&snapshot.name).into(),
            };
            let notes: Vec<_> = notes
                .chain(
                    snapshot
                        .baseline_name
                        .as_ref()
                        .map(|name| match is_recorded {
                            true => format!("vs {name}"),
                            false => format!("vs {}", base_name(name)),
                        }),
                )
                .chain(view.comparison.map(|all| verdict(all.whole, &all.noise)))
                .chain(unplaced)
                .chain(hidden.then(|| "hidden".to_owned()))
                .collect();
            status.text = [&*title, &metric.name, &age]
                .into_iter()
                .chain(notes.iter().map(String::as_str))
                .collect::<Vec<_>>()
                .join(" · ");
            let choice = if snapshot.is_chosen {
                ", chosen by you"
            } else {
                ""
            };
            let total = format!(
                "{}: {} in all, {:.0}% of it in workspace files",
                metric.name,
                amount(view.whole(), metric.unit),
                share(view.coverage.placed, view.basis())
            );
            status.details = [
                format!(
                    "{} ({}), recorded {age}{choice}",
                    snapshot.name, view.placed.about.format
                ),
                total,
            ]
            .into_iter()
            .chain(notes)
            .collect();
        } else if snapshot.is_ready {
            status.details.push(
                "No profile was found. Record one with `profhint record -- COMMAND`.".to_owned(),
            );
        } else {
            (status.state, status.text) = (State::Loading, "looking for a profile".to_owned());
        }
        status
            .details
            .extend(status.problems.iter().chain(&status.advice).cloned());
        for text in status
            .details
            .iter_mut()
            .chain(&mut status.problems)
            .chain(&mut status.advice)
            .chain([&mut status.text])
        {
            *text = printable(text).into_owned();
        }
        status
    }
}
