//! Metrics that are made of others: sums, and KCachegrind's estimate of cycles.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::selection::{Selection, find_metric};
use crate::model::recorded::OVERFLOW;
use crate::model::{About, Metric, Placed};

/// The sums that have names, as KCachegrind has them. An event that was not recorded counts as 0.
const NAMED: [(&str, &str); 4] = [
    (
        "CEst",
        "Ir+10*Bcm+10*Bim+10*I1mr+10*D1mr+10*D1mw+100*ILmr+100*DLmr+100*DLmw",
    ),
    ("L1m", "I1mr+D1mr+D1mw"),
    ("LLm", "ILmr+DLmr+DLmw"),
    ("Bm", "Bcm+Bim"),
];

/// Factors, each with a metric.
pub type Terms = Vec<(i64, usize)>;

fn split(formula: &str) -> impl Iterator<Item = (i64, &str)> {
    formula.split('+').map(|term| {
        let scaled = term.split_once('*');
        let scaled = scaled.and_then(|(factor, name)| Some((factor.trim().parse().ok()?, name)));
        let (factor, name) = scaled.unwrap_or((1, term));
        (factor, name.trim())
    })
}

/// `None` unless the profile has at least two of its events.
fn named(about: &About, wanted: &str) -> Option<(&'static str, Terms)> {
    let (name, formula) = NAMED
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
    let index = |name| about.metrics.iter().position(|metric| metric.name == name);
    let terms = split(formula).filter_map(|(factor, name)| Some((factor, index(name)?)));
    Some((*name, Vec::from_iter(terms))).filter(|(_, terms)| terms.len() > 1)
}

/// The named sums that a profile could have, but has not.
pub fn named_sums(about: &About) -> impl Iterator<Item = (&'static str, Terms)> {
    let missing = NAMED
        .iter()
        .filter(|(name, _)| find_metric(about, name).is_err());
    missing.filter_map(|(name, _)| named(about, name))
}

/// What a metric is called, and what it is made of. A recorded one is its own only term.
pub fn terms_of(about: &About, wanted: &str) -> Result<(String, Terms)> {
    let one = |wanted: &str| match find_metric(about, wanted) {
        Ok(index) => Ok((about.metrics[index].name.clone(), vec![(1, index)])),
        Err(error) => match named(about, wanted) {
            Some((name, terms)) => Ok((name.to_owned(), terms)),
            None if wanted.eq_ignore_ascii_case("CEst") => {
                Err(error.context("CEst needs callgrind's `--cache-sim=yes` or `--branch-sim=yes`"))
            }
            None => Err(error),
        },
    };
    if !wanted.contains(['+', '*']) || find_metric(about, wanted).is_ok() {
        return one(wanted);
    }
    let (mut names, mut all) = (Vec::new(), Terms::new());
    for (factor, name) in split(wanted) {
        let (name, terms) = one(name)?;
        names.push(if factor == 1 {
            name
        } else {
            format!("{factor}*{name}")
        });
        for (inner, metric) in terms {
            all.push((inner.checked_mul(factor).context(OVERFLOW)?, metric));
        }
    }
    let metric = |term: usize| &about.metrics[all[term].1];
    if let Some(other) = (1..all.len())
        .map(metric)
        .find(|other| other.unit != metric(0).unit)
    {
        bail!(
            "`{}` and `{}` have different units, and cannot be added",
            metric(0).name,
            other.name
        );
    }
    Ok((names.join("+"), all))
}

/// The profile, with one more metric if `wanted` is a sum. `find_metric` then finds it.
pub fn with_metric(placed: &Arc<Placed>, wanted: &str) -> Result<Arc<Placed>> {
    if find_metric(&placed.about, wanted).is_ok() {
        return Ok(placed.clone());
    }
    let (name, terms) = terms_of(&placed.about, wanted)?;
    let (mut placed, index) = (Placed::clone(placed), placed.about.metrics.len());
    let metrics = &mut placed.about.metrics;
    let first = &metrics[terms[0].1];
    let mut sum = Metric::new(name, first.unit);
    if terms
        .iter()
        .all(|&(_, term)| metrics[term].kind == first.kind)
    {
        sum.kind = first.kind;
    }
    metrics.push(sum);
    placed.samples.widen(index + 1);
    placed.sites.widen(index + 1);
    placed.calls.widen(index + 1);
    placed.samples.derive(index, &terms);
    placed.sites.derive(index, &terms);
    placed.calls.derive(index, &terms);
    let values = (placed.samples.rows().map(|row| row.values))
        .chain(placed.sites.rows().map(|row| row.values));
    let size: i128 = values.map(|values| i128::from(values[index]).abs()).sum();
    let has_overflowed =
        placed.samples.overflowed() || placed.sites.overflowed() || placed.calls.overflowed();
    ensure!(!has_overflowed && size <= i64::MAX.into(), OVERFLOW);
    Ok(Arc::new(placed))
}

/// As `with_metric`, with the selection of that metric.
pub fn select(
    placed: &Arc<Placed>,
    metric: Option<&str>,
    filter: Vec<(String, String)>,
) -> Result<(Arc<Placed>, Selection)> {
    let name = metric
        .map(|wanted| terms_of(&placed.about, wanted))
        .transpose()?
        .map(|(name, _)| name);
    let placed = name
        .as_ref()
        .map_or(Ok(placed.clone()), |name| with_metric(placed, name))?;
    let selection = Selection::new(&placed, name.as_deref(), filter)?;
    Ok((placed, selection))
}
