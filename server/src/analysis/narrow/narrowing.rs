//! The filters that are in force, and how they are applied.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::stacks;
use super::time::TimeRange;
use crate::analysis::formulas::with_metric;
use crate::analysis::selection::{Selection, find_metric};
use crate::model::{About, Metric, Placed};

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

    /// Fails if nothing is left of the metric.
    pub fn apply(&self, whole: &Arc<Placed>, metric: usize) -> Result<Arc<Placed>> {
        for pattern in &self.focus {
            ensure!(
                pattern.matches(whole)?.contains(&true),
                "there is nothing to focus on: no function, file or module matches `{}`",
                pattern.title()
            );
        }
        let placed = self.narrow(whole, metric)?;
        if !self.is_empty() && whole.has_cost(metric) && !placed.has_cost(metric) {
            let span = whole.samples.times.span.filter(|_| self.time.is_some());
            let lasts = span.map(|[first, last]| {
                format!(
                    "; the samples span {:.3}s",
                    last.abs_diff(first) as f64 / 1e9
                )
            });
            bail!(
                "no cost is left with {}{}",
                placed.narrowing.join(", "),
                lasts.unwrap_or_default()
            );
        }
        Ok(placed)
    }

    /// For the other side of a comparison in `metric`, which may well lack what is in focus.
    pub fn apply_to_baseline(&self, old: &Arc<Placed>, metric: &Metric) -> Result<Arc<Placed>> {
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
            for pattern in self.ignore.iter().chain(&self.hide) {
                if !pattern.matches(&placed)?.contains(&true) {
                    let note = format!("no function, file or module matches `{}`", pattern.title());
                    placed.about.warnings.push(note);
                }
            }
            let (is_kept, is_hidden) = (self.kept_stacks(&placed)?, any_of(&self.hide, &placed)?);
            stacks::rebuild(&mut placed, &is_kept, &is_hidden);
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
