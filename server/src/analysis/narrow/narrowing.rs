//! The filters that are in force, and how they are applied.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::stacks;
use super::time::TimeRange;
use crate::analysis::costs::MANY_BROKEN;
use crate::analysis::formulas::with_metric;
use crate::analysis::selection::{Selection, find_metric};
use crate::model::{About, Code, Metric, Placed};

/// From this percentage up, the user is told of cost that hiding drops.
const NOTEWORTHY: f64 = 0.5;

/// The three lists are pprof's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Narrowing {
    /// A sample needs a frame of each.
    pub focus: Vec<Pattern>,
    /// A sample with a frame of any is dropped.
    pub ignore: Vec<Pattern>,
    /// These frames are dropped, and their cost is their callers'.
    pub hide: Vec<Pattern>,
    pub time: Option<TimeRange>,
}

/// A change of what is in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filter {
    Focus(Pattern),
    Ignore(Pattern),
    Hide(Pattern),
    Time(Option<TimeRange>),
    /// Removes the one that `Narrowing::each` words so.
    Without(String),
}

impl Narrowing {
    pub fn with(&self, filter: Filter) -> Self {
        let mut all = self.clone();
        let (list, pattern) = match filter {
            Filter::Focus(pattern) => (&mut all.focus, pattern),
            Filter::Ignore(pattern) => (&mut all.ignore, pattern),
            Filter::Hide(pattern) => (&mut all.hide, pattern),
            Filter::Time(time) => return Self { time, ..all },
            Filter::Without(words) => {
                let found = self.each().into_iter().find(|(own, _)| *own == words);
                return found.map_or(all, |(_, rest)| rest);
            }
        };
        list.extend((!list.contains(&pattern)).then_some(pattern));
        all
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Each filter in words, with what would be in force without it.
    pub fn each(&self) -> Vec<(String, Self)> {
        type List = fn(&mut Narrowing) -> &mut Vec<Pattern>;
        let lists: [(&str, List); 3] = [
            ("focus", |all| &mut all.focus),
            ("ignore", |all| &mut all.ignore),
            ("hide", |all| &mut all.hide),
        ];
        let mut each = Vec::new();
        for (verb, list) in lists {
            for index in 0..list(&mut self.clone()).len() {
                let mut rest = self.clone();
                let pattern = list(&mut rest).remove(index);
                each.push((format!("{verb} {}", pattern.title()), rest));
            }
        }
        let untimed = Self {
            time: None,
            ..self.clone()
        };
        each.extend(self.time.map(|time| (format!("time {time}"), untimed)));
        each
    }

    /// Both sides of a comparison, narrowed alike. Fails if nothing is left of either.
    pub fn apply(
        &self,
        whole: &Arc<Placed>,
        metric: usize,
        baseline: Option<&Arc<Placed>>,
    ) -> Result<(Arc<Placed>, Option<Arc<Placed>>)> {
        let unmatched = |patterns: &[Pattern]| -> Result<Vec<String>> {
            let mut notes = Vec::new();
            for pattern in patterns {
                let sides = [whole].into_iter().chain(baseline);
                let matches = sides.map(|side| pattern.matches(side));
                if !matches
                    .collect::<Result<Vec<_>>>()?
                    .concat()
                    .contains(&true)
                {
                    let title = pattern.title();
                    notes.push(format!("no function, file or module matches `{title}`"));
                }
            }
            Ok(notes)
        };
        if let Some(note) = unmatched(&self.focus)?.first() {
            bail!("there is nothing to focus on: {note}");
        }
        let mut placed = self.narrow(whole, metric)?;
        let old = baseline
            .map(|old| self.apply_to_baseline(old, &whole.about.metrics[metric]))
            .transpose()?;
        let is_left = placed.has_cost(metric) || old.as_ref().is_some_and(|old| old.has_any_cost());
        if !self.is_empty() && whole.has_cost(metric) && !is_left {
            let span = whole.samples.times.span.filter(|_| self.time.is_some());
            let lasts = span.map(|[first, last]| {
                format!(
                    "; the samples span {:.3}s, and time spent idle has none",
                    last.abs_diff(first) as f64 / 1e9
                )
            });
            bail!(
                "no cost is left with {}{}",
                placed.narrowing.join(", "),
                lasts.unwrap_or_default()
            );
        }
        for note in [unmatched(&self.ignore)?, unmatched(&self.hide)?].concat() {
            Arc::make_mut(&mut placed)
                .about
                .diagnostics
                .push(Code::BadFilter.warning(note));
        }
        Ok((placed, old))
    }

    fn apply_to_baseline(&self, old: &Arc<Placed>, metric: &Metric) -> Result<Arc<Placed>> {
        let old = with_metric(old, &metric.name).unwrap_or_else(|_| old.clone());
        let default = || Selection::new(&old, None, Vec::new()).map(|all| all.metric);
        let metric = find_metric(&old.about, &metric.name).or_else(|_| default())?;
        (self.narrow(&old, metric)).map_err(|error| error.context("the baseline"))
    }

    fn narrow(&self, whole: &Arc<Placed>, metric: usize) -> Result<Arc<Placed>> {
        if self.is_empty() {
            return Ok(whole.clone());
        }
        let mut placed = Placed::clone(whole);
        placed.narrowing = self.each().into_iter().map(|(words, _)| words).collect();
        // Which call of a group was the longest is not known of a part of it.
        placed.about.peaks.clear();
        if let Some(time) = self.time {
            let About {
                format, metrics, ..
            } = &whole.about;
            ensure!(
                placed.sites.is_empty() && TimeRange::applies_to(&placed.samples, metric),
                "this profile ({format}) has no times for `{}`, so it has no time range; \
                 one run of perf, samply, V8 or JFR has them, and so has a trace",
                metrics[metric].name
            );
            let is_rough;
            (placed.samples, is_rough) = time.cut(&placed.samples, metrics.len());
            if let Some(words) = placed.narrowing.last_mut().filter(|_| is_rough) {
                *words = format!("time ~{time}");
            }
        }
        if !(self.focus.is_empty() && self.ignore.is_empty() && self.hide.is_empty()) {
            if !placed.sites.is_empty() {
                stacks::unfold(&mut placed);
            }
            let is_kept = self.kept_stacks(&placed)?;
            let is_hidden = any_of(&self.hide, &placed)?;
            let selects = !(self.focus.is_empty() && self.ignore.is_empty());
            let broken = stacks::share_of(&placed, metric, &placed.broken_stacks);
            let hidden = stacks::rebuild(&mut placed, metric, &is_kept, &is_hidden);
            let warnings = &mut placed.about.diagnostics;
            if selects && broken >= MANY_BROKEN {
                let warning = Code::BrokenStacks.warning(format!(
                    "{broken:.0}% of the whole has call stacks that break off, \
                     and a filter cannot see the callers that they lack"
                ));
                warnings.push(warning.remedy(&whole.about.remedies.calls));
            }
            if hidden >= NOTEWORTHY {
                warnings.push(Code::BadFilter.warning(format!(
                    "{hidden:.1}% has only hidden frames, and is left out"
                )));
            }
        }
        Ok(Arc::new(placed))
    }

    /// By stack: whether `focus` and `ignore` let its samples count.
    pub fn kept_stacks(&self, placed: &Placed) -> Result<Vec<bool>> {
        let ignored = stacks::having(placed, &any_of(&self.ignore, placed)?);
        let mut is_kept = Vec::from_iter(ignored.iter().map(|is_ignored| !is_ignored));
        for pattern in &self.focus {
            let focused = stacks::having(placed, &pattern.matches(placed)?);
            (is_kept.iter_mut().zip(focused)).for_each(|(is_kept, has)| *is_kept &= has);
        }
        Ok(is_kept)
    }
}

/// By frame.
fn any_of(patterns: &[Pattern], placed: &Placed) -> Result<Vec<bool>> {
    let mut any = vec![false; placed.frames.count()];
    for pattern in patterns {
        (any.iter_mut().zip(pattern.matches(placed)?)).for_each(|(any, one)| *any |= one);
    }
    Ok(any)
}
