//! The rows of a hover that give a cost in each metric, as rates where there are any.

use super::words::Words;
use crate::analysis::view::{Measure, MetricCost};
use crate::analysis::{Change, IPC, Rate};
use crate::model::Unit;
use crate::model::waits::{IDLE, WAITING, WAITS, WALL};
use crate::render::text::{amount, marked, percent, short};

impl Words {
    /// `code` keeps a name as text.
    pub(super) fn metric_rows(
        &self,
        measure: &Measure,
        code: &dyn Fn(&str) -> String,
    ) -> Vec<String> {
        let (view, rates) = (&self.view, self.view.rates(measure));
        let (mut rows, mut zeros) = (Vec::new(), Vec::new());
        for (index, (metric, cost)) in view
            .placed
            .about
            .metrics
            .iter()
            .zip(&measure.metrics)
            .enumerate()
        {
            let is_in_a_rate = rates.iter().any(|rate| rate.metrics.contains(&index));
            // The list of waits has said these.
            let is_of_waits = view.placed.about.column(WALL).is_some()
                && (metric.name == WAITS
                    || [WAITING, IDLE].contains(&&*metric.name) && cost.total == 0);
            if (is_in_a_rate || is_of_waits) && index != view.selection.metric {
                continue;
            }
            let MetricCost {
                self_cost,
                total,
                estimated,
            } = *cost;
            let name = code(metric.title());
            let own = amount(self_cost, metric.unit);
            let share = percent(total, view.bases[index]);
            match total {
                0 if self_cost == 0 => zeros.push(name),
                _ if total == self_cost => rows.push(format!("{name}: {own} ({share}) self")),
                _ => rows.push(format!(
                    "{name}: {} ({share}) total, {own} self",
                    marked(estimated, amount(total, metric.unit))
                )),
            }
        }
        rows.extend(
            rates
                .iter()
                .filter(|rate| rate.whole != 0)
                .filter_map(describe),
        );
        let has_none = |rate: &Rate| rate.part == 0 && rate.whole != 0;
        let faultless = !rates.is_empty()
            && rates.iter().all(|rate| rate.part == 0)
            && rates.iter().any(has_none);
        rows.extend(faultless.then(|| "No misses".to_owned()));
        rows.extend((!zeros.is_empty()).then(|| format!("{}: 0", zeros.join(", "))));
        rows.extend(self.baseline_row(measure));
        rows
    }

    fn baseline_row(&self, measure: &Measure) -> Option<String> {
        let view = &self.view;
        let before = measure.before?;
        let part = |change: Change, estimated, kind| {
            if self.noise().shares_of.is_some() {
                let [now, before] = [change.now, change.before].map(|it| self.share(it, estimated));
                return format!("{before} {kind} (now {now})");
            }
            let now = match self.change(change, estimated) {
                sign if sign == "≈" => format!("≈ {}, within noise", self.growth(change)),
                text => text,
            };
            let before = marked(estimated, amount(change.before, view.metric().unit));
            format!("{before} {kind} (now {now})")
        };
        let whole = measure.total_change().filter(|_| view.placed.inclusive);
        let total = whole.map(|change| part(change, before.estimated, "total"));
        let self_cost = measure
            .self_change()
            // It is told apart only where it says something else than the total.
            .filter(|own| whole.is_none_or(|it| own.is_significant && own.growth() != it.growth()))
            .map(|change| part(change, false, "self"));
        let parts: Vec<_> = total.into_iter().chain(self_cost).collect();
        Some(format!("Baseline: {}", parts.join(", ")))
    }
}

/// `None` where nothing was missed.
fn describe(
    &Rate {
        name,
        part,
        whole,
        estimated,
        ..
    }: &Rate,
) -> Option<String> {
    let [misses, of] = [part, whole].map(|count| short(count, Unit::Count));
    (part != 0).then(|| match name {
        IPC => format!(
            "{name}: {}",
            marked(estimated, format!("{:.2}", part as f64 / whole as f64))
        ),
        _ => format!(
            "{name}: {} ({misses} of {of})",
            marked(estimated, percent(part, whole))
        ),
    })
}
