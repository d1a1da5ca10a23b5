//! What the user is told of the samples and names that a recording lacks.

use super::modules::{Kind, Modules};
use super::place::ModuleId;

use super::tally::Tally;
use crate::formats::builder::Builder;
use crate::model::paths::base_name;
use crate::model::{Code, Id};

/// A warning names at most this many binaries.
const MAX_NAMED: usize = 3;
/// Code with no names is reported from this share of the samples up, in percent.
const NOTABLE_SHARE: f64 = 5.0;
/// And lost samples are a problem from this one. A program that fills all cores costs perf fewer.
const NOTABLE_LOSS: f64 = 2.0;

pub fn report_losses(lost: u64, remedy: &str, tally: &Tally, builder: &mut Builder) {
    if tally.damaged > 0 {
        builder.warn(format!("left out {} damaged samples", tally.damaged));
    }

    let share = 100.0 * lost as f64 / (lost as f64 + tally.samples as f64);
    // Less would not show in any figure.
    if share >= 0.1 {
        let message = format!("perf lost {lost} samples ({share:.1}%), so costs are too low");
        builder.report(match share >= NOTABLE_LOSS {
            true => Code::FlawedProfile.warning(message).remedy(remedy),
            false => Code::FlawedProfile.note(message),
        });
    }
}

/// A binary that has a build id and is wanted for its lines is reported when those are looked up.
pub fn report_binaries(modules: &Modules, tally: &Tally, is_unwound: bool, builder: &mut Builder) {
    let mut is_sampled = vec![false; modules.count()];
    for place in tally.places.keys() {
        is_sampled[place.module.index()] = true;
    }
    let (mut missing, mut unchecked) = (Vec::new(), Vec::new());
    for (index, module) in modules.all().enumerate() {
        if !is_sampled[index] || module.kind != Kind::File {
            continue;
        }
        let name = base_name(&module.path);
        match modules.found(ModuleId::new(index)) {
            None if is_unwound || module.build.id().is_none() => missing.push(name),
            Some(found) if !found.is_checked => unchecked.push(name),
            _ => {}
        }
    }
    if let Some(names) = listed(missing) {
        let callers = if is_unwound { " or callers" } else { "" };
        let message = format!(
            "code in {names} has no names{callers}, as the build that ran was replaced or not found"
        );
        let remedy = "record again, or name that build in `binaries`, under the same file name";
        builder.report(Code::UnusableBinary.warning(message).remedy(remedy));
    }
    if let Some(names) = listed(unchecked) {
        builder.report(Code::UnusableBinary.warning(format!(
            "the recording has no build id for {names}, so the file in `binaries` is taken \
             unchecked; if it is another build, names and lines are wrong"
        )));
    }
}

fn listed(mut names: Vec<&str>) -> Option<String> {
    names.dedup();
    let shown = names[..names.len().min(MAX_NAMED)].join(", ");
    match names.len().saturating_sub(MAX_NAMED) {
        _ if names.is_empty() => None,
        0 => Some(shown),
        more => Some(format!("{shown} and {more} more")),
    }
}

/// Says why much of the code that is in no file has no names.
pub fn report_nameless(
    modules: &Modules,
    tally: &Tally,
    knows_kernel: bool,
    builder: &mut Builder,
) {
    let counts = tally.samples_by_module();
    let mut report = |is_meant: &dyn Fn(ModuleId) -> bool, cause: &str, remedy: Option<&str>| {
        let meant = counts.iter().filter(|(id, _)| is_meant(**id));
        let count: u64 = meant.map(|(_, count)| count).sum();
        let share = 100.0 * count as f64 / counts.values().sum::<u64>() as f64;
        if share >= NOTABLE_SHARE {
            let mut warning =
                Code::FlawedProfile.warning(format!("{share:.0}% of the samples are {cause}"));
            warning.remedy = remedy.map(str::to_owned);
            builder.report(warning);
        }
    };
    report(
        &|id| id == ModuleId::default(),
        "in no mapping that perf recorded, so they have no names; perf leaves mappings out when \
         it loses records, and with `--synth=no` or `--overwrite`",
        None,
    );
    report(
        &|id| modules.get(id).kind == Kind::Generated && modules.jit_map(id).is_none(),
        "in generated code, whose names are in a `perf-PID.map` that is neither beside the \
         recording nor in /tmp",
        Some("Node writes it with `--perf-basic-prof`"),
    );
    report(
        &|id| modules.get(id).kind == Kind::Kernel && !knows_kernel,
        "in the kernel, whose names are given only for a whole recording, on the machine that \
         made it, to a user who may read the addresses in /proc/kallsyms",
        None,
    );
}
