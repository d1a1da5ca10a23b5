//! Tells of the events that have a stack and a cost, and are not read.

use std::collections::BTreeMap;

use super::chunk::Value;
use super::types::Type;
use crate::formats::builder::Builder;
use crate::model::Code;

/// A field of one of these names is a cost.
const COSTS: [&str; 7] = [
    "duration",
    "size",
    "allocationSize",
    "objectSize",
    "weight",
    "samples",
    "samplingPeriod",
];
/// So many kinds are named.
const LISTED: usize = 5;

/// By name: how many there are.
#[derive(Default)]
pub struct Unread(BTreeMap<String, u64>);

impl Unread {
    pub fn note(&mut self, of: &Type, event: Value) {
        let has_cost =
            || of.name.ends_with("Sample") || COSTS.iter().any(|at| event.number(at) > Some(0));
        if event.get("stackTrace").is_some() && has_cost() {
            *self.0.entry(of.name.clone()).or_default() += 1;
        }
    }

    /// The most frequent of those that are meant, each with its count.
    pub fn list(&self, is_meant: impl Fn(&str) -> bool) -> Option<String> {
        let mut all = Vec::from_iter(self.0.iter().filter(|it| is_meant(it.0)));
        all.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut words = Vec::from_iter(
            all.iter()
                .take(LISTED)
                .map(|(name, count)| format!("{name} ({count})")),
        );
        words
            .extend((all.len() > LISTED).then(|| format!("and {} more kinds", all.len() - LISTED)));
        (!words.is_empty()).then(|| words.join(", "))
    }

    /// Each of the JDK's usual recordings has some of its minor events, so only `info` lists those.
    pub fn report(&self, builder: &mut Builder) {
        let is_minor = |name: &str| {
            name == "jdk.OldObjectSample"
                || name.starts_with("jdk.")
                    && !name.ends_with("Sample")
                    && name != "jdk.MethodTrace"
        };
        if let Some(list) = self.list(|name| !is_minor(name)) {
            let message = format!("these events have a cost that profhint does not read: {list}");
            builder.report(
                Code::FlawedProfile
                    .warning(message)
                    .remedy("`jfr print --events NAME` shows them"),
            );
        }
        let minor = self.list(is_minor).map(|list| format!("Not read: {list}"));
        builder.profile.about.descriptions.extend(minor);
    }
}
