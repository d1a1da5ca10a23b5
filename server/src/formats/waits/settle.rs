//! Turns a profile with a ledger into one with `wall`, `cpu`, `waiting` and `idle`.

use std::path::Path;

use anyhow::Result;

use super::background::Background;
use super::cut::{Cut, crop};
use super::ledger::{Ledger, RUNNING, is_of_ledger};
use super::rows::Rows;
use super::sampling::Sampling;
use super::shares::{Item, share};
use super::stretches::Stretch;
use crate::model::waits::{CAUSE, Cause, IDLE, UNSEEN_WAIT, UNSEEN_WORK, WAITING, WAITS, WALL};
use crate::model::{Clock, LabelsId, MetricKind, Moment, Recorded, Sample, StackId, Table, Unit};

const CPU: &str = "cpu";
/// Less than this part of a run is what slots round away.
const NEGLIGIBLE: f64 = 0.01;
/// On a busy machine we may see a program's start and its end so many nanoseconds late.
const LATENESS: f64 = 30e6;
/// A wait is taken to be as sure as the samples of work, if their period is within these nanoseconds.
const LEAST_PERIOD: f64 = 1e6;
const MOST_PERIOD: f64 = 5e6;
/// The waits of goroutines and of short-lived threads are known only from looks about so far apart.
const ROUGH_PERIOD: f64 = 25e6;

/// What only `record` knows of a run.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub clock: Clock,
    pub root: &'a Path,
    pub cut: Option<Cut>,
}

/// The columns that are written.
struct Columns {
    /// `None` if the profiler's own metric is CPU time already.
    cpu: Option<usize>,
    wall: usize,
    waiting: usize,
    waits: usize,
    idle: usize,
}

impl Columns {
    /// Leaves the profile with its lasting metrics and these. Returns the old table.
    fn start(profile: &mut Recorded, sampling: Sampling) -> Result<(Self, Table<Sample>)> {
        let about = &mut profile.about;
        let default = about
            .default_metric
            .map(|at| about.metrics[at].name.clone());
        let mut lasting =
            Vec::from_iter(std::mem::take(&mut about.metrics).into_iter().enumerate());
        lasting.retain(|(_, metric)| !is_of_ledger(&metric.name));
        let (kept, metrics): (Vec<_>, _) = lasting.into_iter().unzip();
        about.metrics = metrics;
        about.default_metric = default.and_then(|name| about.column(&name));
        let old = std::mem::take(&mut profile.samples);
        profile.samples = old.only_metrics(&kept);
        let mut add = |name, unit, kind| {
            let column = profile.metric(name, unit)?;
            profile.about.metrics[column].kind = kind;
            anyhow::Ok(column)
        };
        let is_cpu_time = !sampling.is_by_wall_clock && sampling.period.is_none();
        let name = if is_cpu_time { sampling.metric } else { CPU };
        let cpu = add(name, Unit::Nanoseconds, MetricKind::Cpu)?;
        let columns = Self {
            cpu: (!is_cpu_time).then_some(cpu),
            wall: add(WALL, Unit::Nanoseconds, MetricKind::Wall)?,
            waiting: add(WAITING, Unit::Nanoseconds, MetricKind::Waiting)?,
            waits: add(WAITS, Unit::Count, MetricKind::Count)?,
            idle: add(IDLE, Unit::Nanoseconds, MetricKind::Waiting)?,
        };
        Ok((columns, old))
    }
}

/// Adds to a metric of a row, with its times.
fn add(
    profile: &mut Recorded,
    (key, metric): (Sample, usize),
    parts: impl Iterator<Item = Stretch> + Clone,
    period: f64,
    is_timed: bool,
) {
    let time: f64 = parts.clone().map(|part| part.time).sum();
    if time >= 1.0 {
        let count = (time / period).round().max(1.0) as u64;
        let row = profile.samples.add_samples(key, count, metric, time as i64);
        for part in parts.filter(|_| is_timed) {
            (profile.samples.times).add(Moment::new(row, metric, part.span, part.time as i64));
        }
    }
}

/// The part of a sample by the wall clock for which its thread had a core.
fn part_with_a_core(sampling: Sampling, clock: Clock, work: f64) -> f64 {
    // A sampler that counts follows one thread, and wakes it too often for its ready time to tell.
    if sampling.period.is_some() {
        return clock
            .cpu
            .map_or(1.0, |cpu| (cpu as f64 / work.max(1.0)).min(1.0));
    }
    let cpu = clock.cpu.unwrap_or(0) as f64;
    let of_all_threads = cpu / (cpu + clock.ready as f64).max(1.0);
    (1.0 - clock.busy as f64 / work.max(1.0)).max(of_all_threads)
}

/// The part of a busy machine's toll that fell in time which no look or sample covers, such as a
/// program's start. `watched` is how long its threads were seen with a core or ready for one.
fn lost_unwatched(clock: Clock, watched: f64) -> f64 {
    let active = (clock.cpu.unwrap_or(0) + clock.ready).max(1) as f64;
    clock.busy as f64 * (1.0 - watched / active).max(0.0)
}

/// While a child that is not watched stands ready, it seems that only its parent's wait explains the
/// time. So that much is taken off such waits.
fn relieve_parents(items: &mut [Item], lost: f64) {
    let waits = items
        .iter_mut()
        .filter(|item| item.cause == Some(Cause::Process));
    let times = Vec::from_iter(waits.flat_map(|item| &mut item.counted));
    let whole: f64 = times.iter().map(|time| **time).sum();
    let left = 1.0 - (lost / whole.max(1.0)).clamp(0.0, 1.0);
    times.into_iter().for_each(|time| *time *= left);
}

fn time_of<'a>(items: impl IntoIterator<Item = &'a Item>) -> f64 {
    let stretches = items.into_iter().flat_map(|item| &item.stretches);
    stretches.map(|it| it.time).sum()
}

/// With a `setting`, the profile opens on `wall`, and has a row for the time that nothing explains.
pub fn settle(profile: &mut Recorded, sampling: Sampling, setting: Option<Setting>) -> Result<()> {
    let clock = setting.map(|it| it.clock).unwrap_or_default();
    let cut = setting.and_then(|it| it.cut);
    let background = cut.map(|cut| Background::new(cut, profile));
    if let Some(span) = cut.and_then(|cut| cut.span_in(profile)) {
        crop(profile, span);
    }
    let is_service = cut.is_some_and(|it| it.is_service);
    let seen = profile.samples.times.span;
    let run = seen.unwrap_or([0, clock.elapsed as i64]);
    let mut rows = Rows::of(
        profile,
        sampling,
        setting.map(|it| it.root),
        background,
        run,
    );
    let covered = share(&mut rows.items, &rows.active, run, rows.kind);

    let works = rows.items.iter().filter(|item| item.cause.is_none());
    let work = time_of(works);
    let with_core = if sampling.is_by_wall_clock {
        part_with_a_core(sampling, clock, work)
    } else {
        1.0
    };
    let watched = match rows.active.is_empty() {
        true if sampling.is_by_wall_clock => work,
        _ => time_of(&rows.active),
    };
    let lost = lost_unwatched(clock, watched);
    // In other runs the loss is a runtime's helper threads', and the wait for a child is a true one.
    if rows.kind.has_children && !sampling.is_by_wall_clock && !is_service {
        let gap = (clock.elapsed as f64 - covered.covered()).max(0.0);
        relieve_parents(&mut rows.items, lost - gap);
    }
    let [own, waits] = [sampling.metric, WAITS].map(|name| profile.about.column(name));
    let (columns, old) = Columns::start(profile, sampling)?;
    let count: u64 = old
        .rows()
        .flat_map(|row| Some(row.sample_count(own?)))
        .sum();
    let period = match count {
        0 => 2.0 * LEAST_PERIOD,
        count => work * with_core / count as f64,
    };
    let (old, wait_period) = (
        Vec::from_iter(old.rows()),
        period.clamp(LEAST_PERIOD, MOST_PERIOD),
    );
    for (item, &origin) in rows.items.iter().zip(&rows.origins) {
        let (row, mut key) = (&old[origin], *old[origin].key);
        let parts = |time: fn(f64, f64) -> f64, factor: f64| {
            let counted = item.counted.iter().chain(std::iter::repeat(&0.0));
            (item.stretches.iter().zip(counted)).map(move |(whole, &counted)| Stretch {
                time: time(whole.time, counted) * factor,
                ..*whole
            })
        };
        let Some(cause) = item.cause else {
            let period = period.max(1.0);
            add(
                profile,
                (key, columns.wall),
                parts(|_, it| it, with_core),
                period,
                seen.is_some(),
            );
            if let Some(cpu) = columns.cpu {
                add(
                    profile,
                    (key, cpu),
                    parts(|it, _| it, with_core),
                    period,
                    seen.is_some(),
                );
            }
            continue;
        };
        let wait_period = if item.is_of_many {
            ROUGH_PERIOD
        } else {
            wait_period
        };
        let mut thread = profile.about.labels[key.labels].clone();
        thread.retain(|(name, _)| name != CAUSE);
        let thread = profile.about.labels.intern(thread);
        key = Ledger(profile).row(key.stack, thread, cause);
        for metric in [columns.wall, columns.waiting] {
            add(
                profile,
                (key, metric),
                parts(|_, it| it, 1.0),
                wait_period,
                seen.is_some(),
            );
        }
        let rest = parts(|whole, counted| whole - counted, 1.0);
        add(
            profile,
            (key, columns.idle),
            rest,
            wait_period,
            seen.is_some(),
        );
        if let Some(waits) = waits.filter(|_| item.counted.iter().any(|&time| time >= 1.0)) {
            (profile.samples).add_samples(key, 0, columns.waits, row.values[waits]);
        }
    }
    if setting.is_none() {
        return Ok(());
    }

    // JFR takes most of a second to start and to end, which is none of the program's time.
    let length = seen.map_or(0, |[first, last]| last.abs_diff(first)) as f64;
    let elapsed = if sampling.metric == RUNNING {
        covered.extent()
    } else if cut.is_some_and(|it| it.is_under_way) {
        length
    } else {
        clock.elapsed as f64
    };
    let unseen = elapsed - covered.covered() - lost;
    let unsampled = clock.cpu.map_or(0.0, |cpu| cpu as f64 - work * with_core);
    let unseen_work = match is_service {
        true => 0.0,
        // Each of several processes has a start and an exit, in the middle of the run.
        false if rows.kind.has_children => unseen.min(unsampled).max(0.0),
        false => unseen.min(elapsed - length).min(unsampled).max(0.0),
    };
    let of_waits = match is_service {
        true => &[columns.idle][..],
        false => &[columns.wall, columns.waiting],
    };
    let rest = [
        (UNSEEN_WORK, unseen_work, &[columns.wall][..]),
        (
            UNSEEN_WAIT,
            Some(unseen - unseen_work)
                .filter(|&time| time > LATENESS)
                .unwrap_or(0.0),
            of_waits,
        ),
    ];
    for (name, time, metrics) in rest.into_iter().filter(|it| it.1 > NEGLIGIBLE * elapsed) {
        let function = profile.function(name, "", "");
        let frame = profile.frame(function, 0);
        let stack = profile.stacks.push(StackId::EMPTY, frame);
        let labels = match name {
            UNSEEN_WAIT => profile.labels(&[(CAUSE, name)]),
            _ => LabelsId::default(),
        };
        for &metric in metrics {
            let whole = [Stretch { span: run, time }].into_iter();
            add(
                profile,
                (Sample { stack, labels }, metric),
                whole,
                wait_period,
                seen.is_some(),
            );
        }
    }
    profile.about.default_metric = Some(columns.wall);
    Ok(())
}
