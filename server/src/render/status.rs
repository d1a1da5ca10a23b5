//! Which profile is shown, and what keeps it from being shown better.

use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use serde::Serialize;

use crate::analysis::share;
use crate::engine::{FolderState, Snapshot};
use crate::model::paths::base_name;
use crate::model::{ComparedBy, Diagnostic, Unit};
use crate::queries::{busy_machine, drift};
use crate::render::text::{JUST_NOW, after_ending, age, amount, printable, times, verdict};
use crate::render::words::{baseline_title, run_title};

/// The status bar mentions unplaced cost from this percentage up.
const NOTABLE_UNPLACED: f64 = 0.5;
/// And its details mention time without a core from this one.
const NOTABLY_LOST: f64 = 5.0;
/// The most characters of a command that the status bar shows.
const COMMAND_WIDTH: usize = 30;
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
    /// What is being recorded just now.
    recording: Option<String>,
    /// `record --again` has something to repeat.
    can_record_again: bool,
    /// A newer recording, which the user's choice keeps off the screen.
    newer: Option<String>,
    /// The root of the workspace folder that this is about.
    folder: Option<PathBuf>,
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
    /// Both again, for programs.
    diagnostics: Vec<Diagnostic>,
    /// For a status bar, and for a message.
    text: String,
    pub details: Vec<String>,
}

impl Status {
    /// `folder` is `None` if the editor has none open.
    pub fn new(folder: Option<&FolderState>, hidden: bool) -> Self {
        let mut status = Self {
            hidden,
            text: "no profile".to_owned(),
            ..Self::default()
        };
        let Some(folder) = folder else {
            status
                .details
                .push("No folder is open, so there is nowhere to look for a profile.".to_owned());
            return status;
        };
        status.folder = Some(folder.root.clone());
        status.can_record_again = folder.can_record_again();
        let problems = folder.all_diagnostics().filter(|it| it.is_problem());
        status.diagnostics.extend(problems.cloned());
        match &folder.snapshot {
            Some(snapshot) => status.describe(snapshot, folder.is_chosen),
            None if folder.is_ready => status.details.push(
                "No profile was found. Record one with `profhint record -- COMMAND`.".to_owned(),
            ),
            None => {
                status.state = State::Loading;
                status.text = "looking for a profile".to_owned();
            }
        }
        if let Some(newer) = &folder.newer {
            status.newer = Some(printable(newer).into_owned());
            status.text += " · not the newest";
            let detail = format!("{newer} is newer. Choose the newest profile to see it.");
            status.details.push(detail);
        }
        if let Some(subject) = &folder.recording {
            status.recording = Some(printable(subject).into_owned());
            status
                .details
                .insert(0, format!("{subject} is being recorded."));
            if !folder.is_live() {
                status.text = format!(
                    "recording · {}",
                    console::truncate_str(subject, COMMAND_WIDTH, "…")
                );
            }
        } else if let Some(ending) = &folder.newer_ending {
            status.text = format!("last run: {ending} · {}", status.text);
        }
        status.problems.extend(rejection(folder));
        for diagnostic in &status.diagnostics {
            let list = if diagnostic.is_problem() {
                &mut status.problems
            } else {
                &mut status.advice
            };
            list.push(diagnostic.to_string());
        }
        match status.problems.len() {
            0 => {}
            1 => status.text += " · 1 problem",
            count => status.text += &format!(" · {count} problems"),
        }
        status.diagnostics.splice(..0, folder.rejection.clone());
        status
            .details
            .extend(status.problems.iter().chain(&status.advice).cloned());
        let lists = [
            &mut status.details,
            &mut status.problems,
            &mut status.advice,
        ];
        for text in lists.into_iter().flatten().chain([&mut status.text]) {
            *text = printable(text).into_owned();
        }
        status
    }

    fn describe(&mut self, snapshot: &Snapshot, is_chosen: bool) {
        let view = snapshot.view();
        let run = &snapshot.run;
        let metric = view.metric();
        self.state = State::Ready;
        self.profile = Some(run.name.clone());
        self.metric = Some(metric.name.clone());
        self.baseline = snapshot.baseline_name().map(str::to_owned);
        self.recorded_at = snapshot
            .recorded_at
            .and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs()));
        let labels = view.selection.filter.iter();
        self.filters
            .extend(labels.map(|(label, value)| format!("{label} {value}")));
        self.filters.extend(
            snapshot
                .narrowing
                .each()
                .into_iter()
                .map(|(words, _)| words),
        );
        self.unplaced = share(view.coverage.unplaced, view.basis());
        let notes = snapshot.diagnostics.iter().filter(|it| !it.is_problem());
        self.diagnostics.extend(notes.cloned());
        self.diagnostics
            .extend(view.coverage.advice.iter().cloned());
        self.diagnostics.extend(view.comparison.and_then(drift));
        self.diagnostics.extend(busy_machine(snapshot));

        // The name of a run that `record` made is a command, which has no folders to drop.
        let whole_title = run_title(snapshot);
        let title = match run.info.recorded_by {
            Some(_) => console::truncate_str(&whole_title, COMMAND_WIDTH, "…"),
            None => base_name(&whole_title).into(),
        };
        let title = match run.info.unbuilt {
            Some(_) => format!("old build · {title}"),
            None => title.into_owned(),
        };
        let mut notes = view.selection.titles(&view.placed);
        notes.extend(comparison(snapshot));
        if self.unplaced >= NOTABLE_UNPLACED {
            notes.push(format!("{:.0}% unplaced", self.unplaced.max(1.0)));
        }
        notes.extend(self.hidden.then(|| "hidden".to_owned()));
        let age = snapshot.recorded_at.map(age).unwrap_or_default();
        let metric_title = metric.title().to_owned();
        let title = after_ending(run.info.ending(), &title);
        let start = match run.info.clock().filter(|_| snapshot.is_live) {
            Some(clock) => vec![
                format!("live · {title}"),
                metric_title,
                format!("{}s", clock.elapsed / 1_000_000_000),
            ],
            None if age == JUST_NOW => vec![title, metric_title],
            None => vec![title, metric_title, age.clone()],
        };
        self.text = [&start[..], &notes].concat().join(" · ");

        let choice = if is_chosen { ", chosen by you" } else { "" };
        let subject = (snapshot.run_name.iter()).map(|_| format!(": {}", run.info.subject()));
        let subject = String::from_iter(subject);
        self.details = vec![
            format!(
                "{whole_title}{subject} ({}), recorded {age}{choice}",
                view.placed.about.format
            ),
            format!(
                "{}: {} in all, {:.0}% of it in or under your code",
                metric.title(),
                amount(view.whole(), metric.unit),
                share(view.coverage.own(), view.basis())
            ),
        ];
        // Else it is a riddle why `wall` is less than the elapsed time.
        let lost = run.info.clock().filter(|clock| {
            share(clock.busy as i64, clock.elapsed as i64) >= NOTABLY_LOST
                && busy_machine(snapshot).is_none()
        });
        self.details.extend(times(run).map(|times| match lost {
            Some(clock) => format!(
                "{times}; {} spent ready without a core is no line's cost",
                amount(clock.busy as i64, Unit::Nanoseconds)
            ),
            None => times,
        }));
        self.details.extend(notes);
    }
}

/// `−48% vs the previous run`.
fn comparison(snapshot: &Snapshot) -> Option<String> {
    let (title, by) = (baseline_title(snapshot)?, snapshot.compared_by()?);
    // The user may mean it as the baseline of the next recording.
    if snapshot.baseline.as_ref()?.run.info.id == snapshot.run.info.id {
        return Some(format!("vs {title}, which is this run"));
    }
    let all = snapshot.view().comparison;
    let whole = all.filter(|_| by != ComparedBy::Share);
    let words = [
        whole.map(|all| verdict(all.of_run(), &all.noise)),
        Some(format!("vs {title}")),
        by.in_words().map(str::to_owned),
    ];
    Some(Vec::from_iter(words.into_iter().flatten()).join(" "))
}

/// Why a newer recording is not shown, and that an older one is.
fn rejection(folder: &FolderState) -> Option<String> {
    let mut reason = folder.rejection.as_ref()?.to_string();
    if folder.snapshot.is_some() {
        reason += if reason.ends_with(['.', '?']) {
            ""
        } else {
            "."
        };
        reason += " The last good profile is shown.";
    }
    Some(reason)
}
