//! Makes one profile of several runs of one command: their mean, with each one's part labelled.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxHashMap;

use crate::model::recorded::{Frame, FunctionId, Sites};
use crate::model::{Call, Id, LabelsId, REPEAT, Recorded, Sample, Table};

/// The costs of one run.
pub struct Repeat {
    samples: Table<Sample>,
    sites: Sites,
    calls: Table<Call<Frame, FunctionId>>,
}

impl Repeat {
    /// Leaves the profile with its names and stacks, and no cost.
    pub fn take_from(profile: &mut Recorded) -> Self {
        let width = profile.about.metrics.len();
        Self {
            samples: std::mem::replace(&mut profile.samples, Table::new(width)),
            sites: std::mem::replace(&mut profile.sites, Table::new(width)),
            calls: std::mem::replace(&mut profile.calls, Table::new(width)),
        }
    }
}

/// Sample counts are summed, since they say how sure the mean is.
pub fn add_mean(repeats: &[Repeat], profile: &mut Recorded) {
    let sets = profile.about.labels.keys().to_vec();
    let mut relabel = |labels: LabelsId, number: usize| {
        let mut set = sets[labels.index()].clone();
        set.push((REPEAT.to_owned(), number.to_string()));
        profile.about.labels.intern(set)
    };
    let samples: Vec<_> = repeats.iter().map(|repeat| &repeat.samples).collect();
    mean(
        &samples,
        &mut profile.samples,
        |key| &mut key.labels,
        &mut relabel,
    );
    let sites: Vec<_> = repeats.iter().map(|repeat| &repeat.sites).collect();
    mean(
        &sites,
        &mut profile.sites,
        |key| &mut key.labels,
        &mut relabel,
    );
    let calls: Vec<_> = repeats.iter().map(|repeat| &repeat.calls).collect();
    mean(
        &calls,
        &mut profile.calls,
        |key| &mut key.site.labels,
        &mut relabel,
    );
    profile
        .about
        .descriptions
        .push(format!("The mean of {} repeats", repeats.len()));
}

fn mean<K: Copy + Hash + Eq, S: BuildHasher + Default>(
    tables: &[&Table<K, S>],
    result: &mut Table<K, S>,
    labels_of: fn(&mut K) -> &mut LabelsId,
    relabel: &mut impl FnMut(LabelsId, usize) -> LabelsId,
) {
    let count = tables.len() as i128;
    // What division leaves over goes to the next row of the same place, so one call stays one.
    let mut left = FxHashMap::<(K, Option<usize>), i128>::default();
    for (number, table) in (1..).zip(tables) {
        for row in table.rows() {
            let (mut key, mut place) = (*row.key, *row.key);
            *labels_of(&mut key) = relabel(std::mem::take(labels_of(&mut place)), number);
            let mut part = |metric, value: i128| {
                let rest = left.entry((place, metric)).or_insert(count / 2);
                let sum = *rest + value;
                *rest = sum.rem_euclid(count);
                sum.div_euclid(count)
            };
            result.add(key, part(None, row.calls.into()) as u64, &[]);
            for (metric, &value) in row.values.iter().enumerate() {
                let value = part(Some(metric), value.into()) as i64;
                result.add_samples(key, row.sample_count(metric), metric, value);
            }
        }
    }
}
