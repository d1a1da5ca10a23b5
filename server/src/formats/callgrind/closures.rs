//! Parts the closures of one Rust function. Their symbols differ only in a hash, which valgrind
//! drops, so it records them as one function that is entered on several lines.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::recorded::{Frame, Function, FunctionId};
use crate::model::{Call, Recorded, Site, Table};

/// The calls to closures, each with the line that it enters, or 0.
pub type ClosureCalls = Table<(Call<Frame, FunctionId>, u32)>;

/// Whether other functions of the same file may have this name.
pub fn is_closure(name: &[u8]) -> bool {
    name.ends_with(b"{{closure}}")
}

/// A recorded function's parts, by the line on which each is entered.
type Parts = FxHashMap<(FunctionId, u32), FunctionId>;

/// Adds `calls` to the profile, with a function for each line on which a closure is entered.
pub fn add(calls: &ClosureCalls, profile: &mut Recorded) {
    let parts = parts(calls, profile);
    for row in calls.rows() {
        let (mut call, entry) = *row.key;
        if let Some(&part) = parts.get(&(call.callee, entry)) {
            (call.callee, call.callee_nested) = (part, false);
        }
        profile.calls.add(call, row.calls, row.values);
    }
    if !parts.is_empty() {
        share_out(&parts, profile);
    }
}

fn parts(calls: &ClosureCalls, profile: &mut Recorded) -> Parts {
    let entries = calls.keys().iter().filter(|(_, entry)| *entry > 0);
    let entries: BTreeSet<_> = entries.map(|&(call, entry)| (call.callee, entry)).collect();
    let entries = Vec::from_iter(entries);
    let shared = entries.chunk_by(|a, b| a.0 == b.0);
    let part = |&(whole, entry): &(FunctionId, u32)| {
        let part = profile.functions.intern(Function {
            start: entry.into(),
            ..profile.functions[whole]
        });
        profile.entries.insert(part, entry);
        ((whole, entry), part)
    };
    let shared = shared.filter(|entries| entries.len() > 1);
    shared.flatten().map(part).collect()
}

/// valgrind writes sites in the order of their addresses, so each is of the part entered last.
/// A closure that calls its sibling looks recursive, so the depth of a part is not known.
fn share_out(parts: &Parts, profile: &mut Recorded) {
    let (mut current, mut moved) = (FxHashMap::default(), FxHashMap::default());
    for site in profile.sites.keys() {
        let whole = site.at.function;
        if site.at.file == profile.functions[whole].file
            && let Some(&part) = parts.get(&(whole, site.at.line))
        {
            current.insert(whole, part);
        }
        if let Some(&function) = current.get(&whole) {
            let part = Site {
                at: Frame {
                    function,
                    ..site.at
                },
                nested: false,
                ..*site
            };
            moved.insert(*site, part);
        }
    }
    let site = |site: &Site<Frame>| *moved.get(site).unwrap_or(site);
    let call = |call: &Call<_, _>| Call {
        site: site(&call.site),
        ..*call
    };
    profile.sites = profile.sites.regroup(profile.sites.keys().iter().map(site));
    profile.calls = profile.calls.regroup(profile.calls.keys().iter().map(call));
}
