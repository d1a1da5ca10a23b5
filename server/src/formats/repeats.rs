//! Makes one profile of several runs of one command: their mean, with each one's part labelled.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxHashMap;

use crate::model::recorded::{Frame, FunctionId, Sites};
use crate::model::{Call, Id, LabelsId, REPEAT, Recorded, Sample, Table, label_in};

type Labels = Vec<(String, String)>;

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

    /// Those of `all` that it has, in their order.
    fn label_sets<'a>(&self, all: &'a [Labels]) -> Vec<&'a Labels> {
        let samples = self.samples.keys().iter().map(|key| key.labels);
        let sites = self.sites.keys().iter().map(|key| key.labels);
        let ids = BTreeSet::from_iter(samples.chain(sites).map(Id::index));
        ids.into_iter().map(|index| &all[index]).collect()
    }
}

/// By the id of a process or thread: that of its counterpart in the first repeat which has one.
///
/// The system gives each repeat new ids, so a program of one thread would seem to have as many threads
/// as repeats. Counterparts have one name, and were started in the same order among their namesakes.
/// An id that several repeats have, such as a worker's number, already tells its counterparts.
fn first_ids<'a>(label: &str, repeats: &[Vec<&'a Labels>]) -> FxHashMap<&'a str, &'a str> {
    // A process is born with the name of its parent, so the last name is its own.
    let names_in = |sets: &Vec<&'a Labels>| {
        let named = |set: &&'a Labels| Some((label_in(set, label)?, label_in(set, "process")));
        FxHashMap::from_iter(sets.iter().filter_map(named))
    };
    let names = Vec::from_iter(repeats.iter().map(names_in));
    let (mut firsts, mut by_order) = (FxHashMap::default(), FxHashMap::default());
    for own in &names {
        let mut namesakes = FxHashMap::<_, Vec<_>>::default();
        for (&id, &name) in own {
            let rest = id.trim_start_matches(|it: char| !it.is_ascii_digit());
            let after = rest.trim_start_matches(|it: char| it.is_ascii_digit());
            let is_new = names.iter().filter(|it| it.contains_key(id)).count() == 1;
            if is_new && !rest.is_empty() {
                let before = &id[..id.len() - rest.len()];
                (namesakes.entry((name, before, after)).or_default()).push(id);
            }
        }
        for (name, mut ids) in namesakes {
            ids.sort_unstable_by_key(|&id| (id.len(), id));
            for (order, id) in ids.into_iter().enumerate() {
                firsts.insert(id, *by_order.entry((name, order)).or_insert(id));
            }
        }
    }
    firsts
}

/// Sample counts are summed, since they say how sure the mean is.
pub fn add_mean(repeats: &[Repeat], profile: &mut Recorded) {
    let sets = profile.about.labels.keys().to_vec();
    let used = Vec::from_iter(repeats.iter().map(|it| it.label_sets(&sets)));
    let ids = ["pid", "thread"].map(|label| (label, first_ids(label, &used)));
    let mut relabel = |labels: LabelsId, number: usize| {
        let mut set = sets[labels.index()].clone();
        for (label, value) in &mut set {
            let firsts = ids.iter().find(|(name, _)| name == label);
            if let Some(&first) = firsts.and_then(|(_, firsts)| firsts.get(value.as_str())) {
                *value = first.to_owned();
            }
        }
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_thread_has_the_id_of_its_counterpart_in_the_first_repeat() {
        let repeats = [
            &[
                ("app", "98"),
                ("app", "99"),
                ("", "0"),
                ("", "Thread 7 \"main\""),
            ][..],
            &[
                ("cc", "100"),
                ("app", "1000"),
                ("app", "999"),
                ("", "0"),
                ("", "1"),
            ],
            &[
                ("cc", "2000"),
                ("", "Thread 9 \"main\""),
                ("", "Thread 8 \"pool\""),
            ],
        ];
        let set = |&(name, id): &(&str, &str)| -> Labels {
            vec![
                ("process".into(), name.into()),
                ("thread".into(), id.into()),
            ]
        };
        let sets = repeats.map(|all| Vec::from_iter(all.iter().map(set)));
        let used = Vec::from_iter(sets.iter().map(Vec::from_iter));
        let mut changed = BTreeMap::from_iter(first_ids("thread", &used));
        changed.retain(|id, first| id != first);
        let python = ("Thread 9 \"main\"", "Thread 7 \"main\"");
        assert_eq!(
            Vec::from_iter(changed),
            [("1000", "99"), ("2000", "100"), ("999", "98"), python]
        );
    }
}
