//! Which metric, and which samples.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use crate::formats::{is_other_name, short_event_name};
use crate::model::{About, Metric, MetricKind, Placed, Unit, label_in};

/// A message lists at most this many of a label's values.
const LISTED: usize = 20;

/// The part of a profile that figures are about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub metric: usize,
    /// Labels and values. A sample needs one of the values of each label.
    pub filter: Vec<(String, String)>,
    /// A label and its exact value, which is empty for the samples that lack the label.
    pub group: Option<(String, String)>,
}

impl Selection {
    pub fn new(
        placed: &Placed,
        metric: Option<&str>,
        filter: Vec<(String, String)>,
    ) -> Result<Self> {
        for (label, value) in &filter {
            let values = label_values(&placed.about, label)?;
            let listed = values
                .iter()
                .take(LISTED)
                .copied()
                .collect::<Vec<_>>()
                .join(", ");
            ensure!(
                values.iter().any(|known| fits(known, value)),
                "no sample has the {label} `{value}`; choose from: {listed}"
            );
        }
        let metric = metric.map_or_else(
            || Ok(default_metric(placed)),
            |name| find_metric(&placed.about, name),
        )?;
        Ok(Self {
            metric,
            filter,
            ..Self::default()
        })
    }

    /// Whether it is narrowed to this value of a label.
    pub fn has(&self, label: &str, value: &str) -> bool {
        self.filter
            .iter()
            .any(|it| (&*it.0, &*it.1) == (label, value))
    }

    pub fn with_metric(&self, metric: usize) -> Self {
        Self {
            metric,
            ..self.clone()
        }
    }

    /// For each set of labels, whether its samples count.
    pub fn kept_labels(&self, about: &About) -> Vec<bool> {
        let has = |set: &[(String, String)], label: &str| {
            let mut wanted = self.filter.iter().filter(|(key, _)| key == label);
            wanted.any(|(_, wanted)| {
                set.iter()
                    .any(|(key, value)| key == label && fits(value, wanted))
            })
        };
        let is_in_group = |set: &[(String, String)]| {
            self.group
                .as_ref()
                .is_none_or(|(label, value)| label_in(set, label).unwrap_or_default() == value)
        };
        let is_kept =
            |set: &Vec<_>| is_in_group(set) && self.filter.iter().all(|(label, _)| has(set, label));
        about.labels.keys().iter().map(is_kept).collect()
    }

    /// The same as `in_force`, for people: a thread has its name.
    pub fn titles(&self, placed: &Placed) -> Vec<String> {
        let titled = |(label, value): &(String, String)| {
            (
                label.clone(),
                ValueTitles::new(&placed.about).of(label, value),
            )
        };
        let mut with_titles = self.clone();
        with_titles.filter = self.filter.iter().map(titled).collect();
        with_titles.in_force(placed)
    }

    /// Each thing that keeps a figure from being of the whole profile, in words.
    pub fn in_force(&self, placed: &Placed) -> Vec<String> {
        let labels = (self.filter.iter()).map(|(label, value)| format!("{label} {value}"));
        let estimate = placed
            .is_apportioned
            .then(|| "~ estimated from a call graph".to_owned());
        labels
            .chain(placed.narrowing.clone())
            .chain(estimate)
            .collect()
    }
}

/// The values of labels for people: a thread is `name (number)`. py-spy puts the number first. perf
/// knows a thread by its number, and has its name in `process`.
pub struct ValueTitles<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> ValueTitles<'a> {
    pub fn new(about: &'a About) -> Self {
        // A thread is born with the name of its parent, so the last name is its own.
        let sets = about.labels.keys().iter();
        let named = sets.filter_map(|set| label_in(set, "thread").zip(label_in(set, "process")));
        Self(named.collect())
    }

    pub fn of(&self, label: &str, value: &str) -> String {
        let of_python = || {
            let rest = value.strip_prefix("Thread ")?.strip_suffix('"')?;
            rest.split_once(" \"")
        };
        if let Some((number, name)) = of_python().filter(|(_, name)| !name.is_empty()) {
            return format!("{name} ({number})");
        }
        let is_number = |text: &str| text.parse::<u64>().is_ok();
        match self.0.get(value) {
            Some(name) if label == "thread" && is_number(value) && !is_number(name) => {
                format!("{name} ({value})")
            }
            _ => value.to_owned(),
        }
    }
}

/// A thread called `Main (7)` answers to `Main` and to `7`.
fn fits(value: &str, wanted: &str) -> bool {
    value == wanted
        || value
            .strip_suffix(')')
            .and_then(|value| value.rsplit_once(" ("))
            .is_some_and(|(name, id)| name == wanted || id == wanted)
}

pub fn label_names(about: &About) -> Vec<&str> {
    let mut names: Vec<_> = about
        .labels
        .keys()
        .iter()
        .flatten()
        .map(|(key, _)| key.as_str())
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub fn label_values<'a>(about: &'a About, label: &str) -> Result<Vec<&'a str>> {
    let mut values: Vec<_> = about
        .labels
        .keys()
        .iter()
        .flatten()
        .filter(|(key, _)| key == label)
        .map(|(_, value)| value.as_str())
        .collect();
    values.sort_unstable();
    values.dedup();
    let known = label_names(about);
    ensure!(
        !values.is_empty(),
        "the profile has no label `{label}`; it has {}",
        if known.is_empty() {
            "none".to_owned()
        } else {
            known.join(", ")
        }
    );
    Ok(values)
}

/// The first that has data, starting with the one that the profile declares.
fn default_metric(placed: &Placed) -> usize {
    let declared = placed.about.default_metric;
    let mut candidates = declared.into_iter().chain(0..placed.about.metrics.len());
    candidates
        .find(|&metric| placed.has_cost(metric))
        .or(declared)
        .unwrap_or(0)
}

/// By its name, in any letter case, or by its name less a VTune prefix, an Xdebug unit or perf's
/// modifiers. If no metric is called `cpu`, `wall` or `waiting`, those words find one by its kind.
pub fn find_metric(about: &About, wanted: &str) -> Result<usize> {
    let names: Vec<_> = about
        .metrics
        .iter()
        .map(|metric| metric.name.as_str())
        .collect();
    let is_short_for = |name: &str| {
        name.rsplit(':').next() == Some(wanted)
            || name
                .split('(')
                .next()
                .is_some_and(|stem| stem.trim_end_matches('_').eq_ignore_ascii_case(wanted))
    };
    let tests: [&dyn Fn(&str) -> bool; 5] = [
        &|name| name == wanted,
        &|name| name.eq_ignore_ascii_case(wanted.trim_end_matches(":Self")),
        &is_short_for,
        &|name| {
            // perf's modifiers and terms follow an event's name.
            name.strip_prefix(wanted)
                .is_some_and(|rest| rest.starts_with([':', '/']))
        },
        &|name| short_event_name(name) == short_event_name(wanted) || is_other_name(about, wanted),
    ];
    let by_name = |test: &&dyn Fn(&str) -> bool| names.iter().position(|name| test(name));
    match (tests.iter().find_map(by_name), wanted.parse()) {
        (Some(metric), _) => Ok(metric),
        (None, Ok(kind @ (MetricKind::Cpu | MetricKind::Wall | MetricKind::Waiting))) => {
            metric_of_kind(about, kind)
        }
        (None, _) => bail!(
            "the profile has no metric `{wanted}`; choose from: {}",
            names.join(", ")
        ),
    }
}

/// Of several, a time comes before a count, and then the one that the profile opens on.
fn metric_of_kind(about: &About, kind: MetricKind) -> Result<usize> {
    let metrics = &about.metrics;
    let fitting = (0..metrics.len()).filter(|&index| metrics[index].kind == kind);
    let rank = |&index: &usize| {
        let is_count = metrics[index].unit != Unit::Nanoseconds;
        (is_count, about.default_metric != Some(index))
    };
    fitting.min_by_key(rank).with_context(|| {
        let describe = |metric: &Metric| format!("{} ({})", metric.name, metric.kind);
        format!(
            "the profile has no metric `{kind}`, by name or by kind; choose from: {}",
            Vec::from_iter(metrics.iter().map(describe)).join(", ")
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    #[test]
    fn a_default_metric_with_no_data_gives_way() {
        let shown = |cpu_time: u32| {
            let report = format!("Function,Wait Time,CPU Time\nf,1,{cpu_time}\n");
            let placed = Folder::with(&[]).place(&report);
            placed.about.metrics[default_metric(&placed)].name.clone()
        };
        assert_eq!([shown(1), shown(0)], ["CPU Time", "Wait Time"]);
    }
}
