//! Finds out, for each row of a profile, which thread it is of and whether it is work or a wait.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::background::{Background, Origin};
use super::causes::Causes;
use super::ledger::{ACTIVE, GOROUTINES, LATER_THREADS, UNFINISHED, VIRTUAL_THREADS};
use super::sampling::Sampling;
use super::shares::{Item, Kind, Role};
use super::stretches::{Stretch, stretches};
use crate::languages::is_library;
use crate::model::paths::normalise;
use crate::model::waits::{Cause, WAITING, WAITS};
use crate::model::{Id, Interner, LabelsId, Recorded, Sample, label_in};

fn label<'a>(profile: &'a Recorded, labels: LabelsId, key: &str) -> &'a str {
    label_in(&profile.about.labels[labels], key).unwrap_or_default()
}

/// By stack: whether it has a frame of the workspace. If none has, all pass for that.
fn own_stacks(profile: &Recorded, root: Option<&Path>) -> Vec<bool> {
    let root = root.map(|root| normalise(&root.to_string_lossy()) + "/");
    let is_own = |name: &str| {
        let path = root
            .as_ref()
            .filter(|_| name.contains(['/', '\\']))
            .map(|root| (root, normalise(name)));
        path.is_some_and(|(root, path)| path.starts_with(root) && !is_library(&path))
    };
    let names = Vec::from_iter(profile.names.keys().iter().map(|name| is_own(name)));
    let mut stacks = vec![false; profile.stacks.count()];
    for (stack, parent, frame) in profile.stacks.iter() {
        let function = profile.functions[profile.frames[frame].function];
        stacks[stack.index()] = stacks[parent.index()]
            || names[function.file.index()]
            || names[function.module.index()];
    }
    match stacks.contains(&true) {
        true => stacks,
        false => vec![true; stacks.len()],
    }
}

/// The processes that have any of the own `stacks`, each with when it was first seen.
fn own_processes<'a>(profile: &'a Recorded, stacks: &[bool]) -> FxHashMap<&'a str, i64> {
    let (keys, process) = (profile.samples.keys(), |key: &Sample| {
        label(profile, key.labels, "pid")
    });
    let own = keys.iter().filter(|key| stacks[key.stack.index()]);
    let mut firsts = FxHashMap::from_iter(own.map(|key| (process(key), i64::MAX)));
    for moment in profile.samples.times.moments() {
        if let Some(first) = firsts.get_mut(process(&keys[moment.row as usize])) {
            *first = moment.start.min(*first);
        }
    }
    firsts
}

/// By set of labels: a number for its thread, and that thread's role.
fn threads(profile: &Recorded, own: &FxHashMap<&str, i64>) -> Vec<(usize, Role)> {
    let first = own.iter().map(|(&process, &time)| (time, process)).min();
    let mut numbers = Interner::<usize, _>::default();
    let describe = |(labels, _)| {
        let [process, thread] = ["pid", "thread"].map(|key| label(profile, labels, key));
        let is_main = ["", "0", "main", process].contains(&thread)
            || thread.ends_with("\"MainThread\"")
            || thread
                .split([' ', '(', ')'])
                .any(|word| word == process && !word.is_empty());
        let role = match is_main {
            _ if !own.contains_key(process) => Role::Foreign,
            true if first.is_some_and(|first| first.1 == process) => Role::Main,
            true => Role::ChildsMain,
            false => Role::Worker,
        };
        (numbers.intern((process, thread)), role)
    };
    profile.about.labels.iter().map(describe).collect()
}

/// What is known of each row before anything is decided.
pub struct Rows {
    /// Each with the index of its row. One row may have both work and waits.
    pub items: Vec<Item>,
    pub origins: Vec<usize>,
    pub active: Vec<Item>,
    pub kind: Kind,
}

impl Rows {
    pub fn of(
        profile: &Recorded,
        sampling: Sampling,
        root: Option<&Path>,
        background: Option<Background>,
        run: [i64; 2],
    ) -> Self {
        let (about, samples) = (&profile.about, &profile.samples);
        let period = sampling.period.map_or(1.0, |it| it.as_nanos() as f64);
        let [work, waits, active] = [(sampling.metric, period), (WAITING, 1.0), (ACTIVE, 1.0)]
            .map(|(name, period)| stretches(samples, about.column(name), period, run));
        let stacks = own_stacks(profile, root);
        let own = own_processes(profile, &stacks);
        let (threads, mut causes) = (threads(profile, &own), Causes::new(profile));
        let mut rows = Self {
            items: Vec::new(),
            origins: Vec::new(),
            active: Vec::new(),
            kind: Kind {
                has_children: own.len() > 1,
                is_service: background.iter().any(|it| it.cut.is_service),
            },
        };
        let (unfinished, parts) = (
            about.column(UNFINISHED),
            work.into_iter().zip(waits).zip(active),
        );
        for (index, (row, ((work, waits), active))) in samples.rows().zip(parts).enumerate() {
            let Sample { stack, labels } = *row.key;
            let (thread, role) = threads[labels.index()];
            let item = |cause, stretches: Vec<Stretch>| {
                (!stretches.is_empty()).then(|| Item {
                    thread,
                    role,
                    is_of_many: [LATER_THREADS, GOROUTINES, VIRTUAL_THREADS]
                        .contains(&label(profile, labels, "thread")),
                    cause,
                    never_came_back: unfinished.is_some_and(|at| row.values[at] > 0),
                    has_own_code: stacks[stack.index()],
                    is_timed: stretches[0].span != run,
                    stretches,
                    counted: Vec::new(),
                })
            };
            let blocked = sampling.is_by_wall_clock.then(|| causes.of_sample(stack));
            let noted = Cause::among(&about.labels[labels]).map(|it| causes.of_wait(stack, it));
            let blocked = blocked.flatten().map(|cause| match cause {
                Cause::Events if rows.kind.is_service => Cause::Request,
                cause => cause,
            });
            rows.items.extend(item(blocked, work));
            rows.items.extend(item(noted, waits));
            rows.origins.resize(rows.items.len(), index);
            rows.active.extend(item(None, active));
        }
        if let Some(background) = background {
            let (all, counts) = (Vec::from_iter(samples.rows()), about.column(WAITS));
            let origins = rows.origins.iter().map(|&index| Origin {
                stack: all[index].key.stack,
                count: counts.map_or(0, |at| all[index].values[at]),
                caller: causes.caller(all[index].key.stack, &stacks),
            });
            background.mark(&mut rows.items, origins, run);
        }
        rows
    }
}
