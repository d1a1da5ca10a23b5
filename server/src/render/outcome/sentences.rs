//! A comparison's verdict and its progress, in words.

use crate::analysis::{Estimate, Verdict};
use crate::engine::{Outcome, Output, Stage};
use crate::model::Unit;
use crate::render::text::short;

/// From this fraction on, a loss is told as a factor.
const DOUBLE: f64 = 1.0;
/// So many rounds mostly decide a change of a few percent.
const USUAL_ROUNDS: usize = 40;

fn percent(fraction: f64) -> String {
    match 100.0 * fraction {
        size if size.abs() >= 99.95 => format!("{size:.0}"),
        size => format!("{size:.1}"),
    }
}

fn signed(fraction: f64) -> String {
    let sign = if fraction < 0.0 { '−' } else { '+' };
    format!("{sign}{}%", percent(fraction.abs()))
}

/// `−0.4% (−1.2% to +0.5%)`.
fn with_interval(estimate: Estimate) -> String {
    let interval = estimate.interval.filter(|[low, high]| low != high);
    let interval = interval.map(|[low, high]| format!(" ({} to {})", signed(low), signed(high)));
    signed(estimate.change) + &interval.unwrap_or_default()
}

/// `by 5.2% (4.8 to 5.6)`, for a change whose sign is known.
fn by_how_much(estimate: Estimate) -> String {
    let is_factor = estimate.change >= DOUBLE;
    let size = |change: f64| match is_factor {
        true => format!("{:.2}", 1.0 + change),
        false => percent(change.abs()),
    };
    let interval = estimate
        .interval
        .filter(|[low, high]| low != high)
        .map(|[low, high]| {
            let [near, far] = if high < 0.0 { [high, low] } else { [low, high] };
            format!(" ({} to {})", size(near), size(far))
        });
    let (size, interval) = (size(estimate.change), interval.unwrap_or_default());
    match is_factor {
        true => format!("by a factor of {size}{interval}"),
        false => format!("by {size}%{interval}"),
    }
}

/// The verdict, and then what else there is to say. `quote` keeps a name text.
pub fn verdict(outcome: &Outcome, quote: &dyn Fn(&str) -> String) -> (String, Vec<String>) {
    let base = quote(outcome.base.as_deref().unwrap_or_default());
    let Some(estimate) = outcome.estimate else {
        let why = outcome.obstacle.as_deref().unwrap_or("no round was timed");
        return (
            format!("Undecided against {base}, since {why}."),
            Vec::new(),
        );
    };
    let of = outcome
        .measure
        .iter()
        .map(|measure| format!(" for {measure}"));
    let (of, rounds) = (String::from_iter(of), estimate.rounds);
    let how = match estimate.interval {
        Some([low, high]) if low == high && rounds == 1 => "counted exactly".to_owned(),
        _ if rounds == 1 => "in one round".to_owned(),
        _ => format!("in {rounds} rounds"),
    };
    let finding = match estimate.verdict() {
        Verdict::Faster => format!("Faster {}", by_how_much(estimate)),
        Verdict::Slower => format!("Slower {}", by_how_much(estimate)),
        Verdict::Same => format!("The same within 1%: {}", with_interval(estimate)),
        Verdict::Undecided => format!("Undecided: {}", with_interval(estimate)),
    };
    let output = match outcome.output {
        Output::Same => " The output is the same.",
        Output::Different => " The output differs.",
        Output::Nothing | Output::Unknown => "",
    };
    let mut rest = Vec::from_iter(times(outcome));
    if estimate.verdict() == Verdict::Undecided {
        // The warm-up and the profiled rounds take their part.
        let minutes = |rounds| (1.2 * outcome.round.as_secs_f64() * rounds as f64 / 60.0).ceil();
        rest.push(match estimate.rounds_needed() {
            Some(rounds) => format!(
                "About {rounds} rounds would decide it: add --budget {}m.",
                minutes(rounds)
            ),
            None => format!(
                "Those are too few to tell. For {USUAL_ROUNDS}, add --budget {}m.",
                minutes(USUAL_ROUNDS)
            ),
        });
    }
    (
        format!("{finding}{of}, {how} against {base}.{output}"),
        rest,
    )
}

/// `462ms → 438ms elapsed, 455ms → 431ms of CPU.`
fn times(outcome: &Outcome) -> Option<String> {
    let [now, before] = outcome.clocks;
    let (now, before) = now.zip(before).filter(|_| outcome.measure.is_none())?;
    let both = |times: [u64; 2]| {
        times
            .map(|it| short(it as i64, Unit::Nanoseconds))
            .join(" → ")
    };
    let cpu = (before.cpu.zip(now.cpu)).map(|cpu| format!(", {} of CPU", both(cpu.into())));
    let elapsed = both([before.elapsed, now.elapsed]);
    Some(format!("{elapsed} elapsed{}.", cpu.unwrap_or_default()))
}

/// One line, for a terminal.
pub fn stage(stage: Stage) -> String {
    let so_far = |estimate: Option<Estimate>| {
        String::from_iter(estimate.map(|it| format!(": {}", with_interval(it))))
    };
    match stage {
        Stage::Copying => "copying both sides".to_owned(),
        Stage::Building => "building".to_owned(),
        Stage::WarmingUp => "running each side once".to_owned(),
        Stage::Timing(estimate) => {
            let round = estimate.map_or(0, |it| it.rounds) + 1;
            format!("round {round}{}", so_far(estimate))
        }
        Stage::Profiling(estimate) => format!("looking for the lines{}", so_far(estimate)),
    }
}
