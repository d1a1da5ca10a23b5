//! The spellings that hints, lenses, hovers and lists share.

use std::ops::Deref;

use super::names::{compact_name, shorten};
use super::text::{age, change, file_and_line, marked, percent, printable, short, signed, verdict};
use crate::analysis::view::SourceLine;
use crate::analysis::{Change, Noise, Pattern};
use crate::engine::{Display, Snapshot};
use crate::queries::{Doubt, Location, Query};

/// The most characters of a function's name in the name of a filter.
const TITLE_WIDTH: usize = 32;

/// A query whose answers are wanted in words. Each feature adds its method.
pub struct Words(pub Query);

impl Deref for Words {
    type Target = Query;

    fn deref(&self) -> &Query {
        &self.0
    }
}

/// The metric, and the filters that are in force.
pub fn heading(snapshot: &Snapshot) -> String {
    let mut parts = vec![snapshot.metric().title().to_owned()];
    parts.extend(snapshot.selection.titles(&snapshot.placed));
    printable(&parts.join(" · ")).into_owned()
}

/// The baseline as the user thinks of it: by its name, its file or its age, and never by its id.
pub fn baseline_title(snapshot: &Snapshot) -> Option<String> {
    let baseline = snapshot.baseline.as_ref()?;
    let by_age = || format!("the run from {}", age(baseline.run.info.date()));
    Some(baseline.title.clone().unwrap_or_else(by_age))
}

/// The run as the user thinks of it: by its name, its command or its file.
pub fn run_title(snapshot: &Snapshot) -> String {
    let info = &snapshot.run.info;
    match (&snapshot.run_name, &info.recorded_by) {
        (Some(name), _) => name.clone(),
        (None, Some(_)) => info.subject(),
        (None, None) => snapshot.run.name.clone(),
    }
}

pub fn doubt_in_words(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Edited => "This line has changed since it was profiled.",
        Doubt::Shifted => {
            "This file may not be the text that ran, so lines may be off. \
             Set revision to the profiled commit."
        }
        Doubt::NewerThanBinary => {
            "This file is newer than the binary that ran, so lines may be off. \
             Build and record again."
        }
        Doubt::NewerThanProfile => "This file is newer than the profile, so lines may be off.",
    }
}

impl Words {
    /// A function as a filter, which the status names by a short title.
    pub fn pattern(&self, function: usize) -> Pattern {
        let name = compact_name(&self.snapshot, &self.view.names[function]);
        self.pattern_of(function, shorten(&name, TITLE_WIDTH))
    }

    /// `file:line` as it is now, with its location.
    pub(super) fn describe(&self, at: SourceLine) -> (String, Option<Location>) {
        let (location, (placed, file)) = (self.location(at), self.view.locate(at.0));
        let line = match placed.source(file) {
            Some(_) => location.as_ref().map(|location| location.line),
            None => Some(at.1),
        };
        (file_and_line(&placed[file].name, line), location)
    }

    pub(super) fn share(&self, cost: i64, estimated: bool) -> String {
        marked(estimated, percent(cost, self.view.basis()))
    }

    /// A cost in the unit of the metric.
    pub fn value(&self, cost: i64) -> String {
        short(cost, self.view.metric().unit)
    }

    /// A cost as the `display` setting wants it.
    pub(super) fn figure(&self, cost: i64, whole: i64, estimated: bool) -> String {
        let text = match self.snapshot.config.settings.display {
            Display::Percent => percent(cost, whole),
            Display::Value => self.value(cost),
            Display::Both => format!("{} {}", percent(cost, whole), self.value(cost)),
        };
        marked(estimated, text)
    }

    pub(super) fn noise(&self) -> Noise {
        self.view
            .comparison
            .map_or(Noise::NONE, |comparison| comparison.noise)
    }

    /// It is of the absolute cost, since shares mislead when the total moves.
    pub(super) fn ratio(&self, change: Change) -> String {
        verdict(change, &self.noise())
    }

    pub(super) fn growth(&self, change: Change) -> String {
        signed(change.growth(), |cost| self.value(cost))
    }

    /// What follows a share in a hint or a lens: ` (−48%)`, or nothing if there is no change. Of a
    /// cost that is gone, the amount says more than `−100%`.
    pub(super) fn aside(&self, change: Change) -> Option<String> {
        let text = match change.now == 0 && self.noise().shares_of.is_none() {
            true => self.growth(change),
            false => self.ratio(change),
        };
        change.is_significant.then(|| format!(" ({text})"))
    }

    /// `−48%, −77.0ms`, or else `≈` or `±0`.
    pub(super) fn change(&self, of: Change, estimated: bool) -> String {
        let text = change(of, &self.noise(), |cost| self.value(cost));
        marked(estimated && text != "≈", text)
    }
}
