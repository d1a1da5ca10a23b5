//! What the user is told of the samples and names that a recording lacks.

use super::modules::{Kind, Modules};
use super::survey::Survey;
use super::tally::Tally;
use crate::formats::binaries::Build;
use crate::formats::builder::Builder;
use crate::model::paths::base_name;

/// A warning names so many binaries.
const MAX_NAMED: usize = 3;

pub fn report_losses(survey: &Survey, tally: &Tally, builder: &mut Builder) {
    let lost_end = Some("the names of its events and builds are missing");
    if let Some(sign) = survey.damage.or(lost_end.filter(|_| survey.header.is_cut)) {
        builder.cut_short(sign);
    }
    if tally.damaged > 0 {
        builder.warn(format!("left out {} damaged samples", tally.damaged));
    }
    if let lost @ 1.. = survey.lost[0].max(survey.lost[1]) {
        let share = 100.0 * lost as f64 / (lost as f64 + tally.samples as f64);
        builder.warn(format!(
            "perf lost {lost} samples ({share:.1}%), so costs are too low; \
             record with a lower `--freq` or a larger `--mmap-pages`"
        ));
    }
}

/// A binary that has a build id and is wanted for its lines is reported when those are looked up.
pub fn report_missing_binaries(
    modules: &Modules,
    tally: &Tally,
    is_unwound: bool,
    builder: &mut Builder,
) {
    let mut sampled: Vec<_> = tally.places.keys().iter().map(|at| at.module).collect();
    sampled.sort_unstable();
    sampled.dedup();
    let mut names: Vec<_> = (sampled.into_iter())
        .filter(|&id| modules.may_open_files() && modules.binary(id).is_none())
        .map(|id| modules.get(id))
        .filter(|module| module.kind == Kind::File)
        .filter(|module| is_unwound || !matches!(module.build, Build::Id(_)))
        .map(|module| base_name(&module.path))
        .collect();
    names.dedup();
    let more = match names.len().saturating_sub(MAX_NAMED) {
        _ if names.is_empty() => return,
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    names.truncate(MAX_NAMED);
    let callers = if is_unwound { " or callers" } else { "" };
    builder.warn(format!(
        "code in {}{more} has no names{callers}, as the build that ran was replaced or not found; \
         record again, or name that build in `binaries`",
        names.join(", ")
    ));
}
