//! Threads, processes and other labels, as the user chooses among them.

use std::collections::{BTreeMap, BTreeSet};

use super::words::Words;
use crate::analysis::ValueTitles;
use crate::model::{About, label_in};

impl Words {
    pub fn value_titles(&self) -> ValueTitles<'_> {
        ValueTitles::new(&self.view.placed.about)
    }

    /// Each label that varies, with its values and their costs. A process of one thread would be
    /// that thread a second time, so it is left out unless it is in force.
    pub fn label_choices(&self) -> Vec<(&str, Vec<(&str, i64)>)> {
        let mut listed = BTreeSet::new();
        let choices = |label| {
            let mut threads = threads_by_value(&self.view.placed.about, label);
            let mut values = self.view.costs_by_label(label);
            values.retain(|&(value, _)| {
                let is_new = threads.remove(value).is_none_or(|it| listed.insert(it));
                is_new || self.view.selection.has(label, value)
            });
            (label, values)
        };
        self.view
            .varying_labels()
            .into_iter()
            .map(choices)
            .collect()
    }
}

/// The threads that each value stands for, if the label is one of threads or of their owners.
fn threads_by_value<'a>(about: &'a About, label: &str) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let mut threads = BTreeMap::<_, BTreeSet<_>>::new();
    if ["thread", "process", "pid"].contains(&label) {
        for set in about.labels.keys() {
            if let Some((value, thread)) = label_in(set, label).zip(label_in(set, "thread")) {
                threads.entry(value).or_default().insert(thread);
            }
        }
    }
    threads
}
