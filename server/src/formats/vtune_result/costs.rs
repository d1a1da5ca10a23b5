//! The samples and the waits of a result.

use std::hash::{Hash, Hasher};

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::Xxh3;

use super::call_sites::{CallSites, Purpose};
use super::database::{Database, Key, Unrecognised};
use super::run::{Run, TICKS_A_NANOSECOND, Thread};
use crate::formats::builder::Builder;
use crate::formats::waits::{self, Ledger, Sampling};
use crate::model::waits::{Cause, WAITS, WALL};
use crate::model::{Moment, Recorded, Sample, Unit};

pub const SAMPLES: &str = "cpu_data_agg_data";
const WAIT_TABLE: &str = "wait_data";

// The metrics have the names of VTune's reports. CPU time includes spinning and overhead.
const CPU_TIME: &str = "CPU Time";
const SPIN_TIME: &str = "Spin Time";
const OVERHEAD_TIME: &str = "Overhead Time";
const WAIT_TIME: &str = "Wait Time";

/// Words in the type of what is waited for, in lower case. The first that fits decides.
const CAUSES: [(Cause, &[&str]); 6] = [
    (Cause::Lock, &["mutex", "lock", "critical"]),
    (Cause::Sleep, &["sleep", "timer"]),
    (Cause::Network, &["socket"]),
    (Cause::Disk, &["file", "stream"]),
    (Cause::Process, &["process", "pipe"]),
    (
        Cause::Thread,
        &[
            "thread",
            "condition",
            "barrier",
            "semaphore",
            "futex",
            "event",
            "omp",
            "tbb",
        ],
    ),
];

/// Adds the costs to `profile`. Unless there are none, it returns a hash of them.
///
/// The hash identifies the run. The file's bytes cannot, as VTune adds its caches to the database
/// whenever it shows the result.
pub fn read(
    database: &Database,
    run: &Run,
    call_sites: &mut CallSites,
    profile: &mut Recorded,
) -> Result<Option<u64>> {
    let mut costs = Costs {
        run,
        call_sites,
        profile,
        hash: None,
    };
    costs.read_samples(database)?;
    if database.has(WAIT_TABLE) {
        costs.read_waits(database)?;
    }
    Ok(costs.hash.map(|mut hash| {
        // To finalise a result anew may give it lines.
        (profile.frames.keys(), profile.names.keys()).hash(&mut hash);
        hash.finish()
    }))
}

/// A threading analysis opens on work and waits together, as a recorded run does.
pub fn settle_waits(builder: &mut Builder) -> Result<()> {
    let profile = &mut builder.profile;
    if profile.about.column(WAITS).is_some() && profile.about.column(WALL).is_none() {
        waits::settle(profile, Sampling::of_cpu(CPU_TIME), None)?;
        profile.about.default_metric = profile.about.column(WALL);
    }
    Ok(())
}

fn nanoseconds(ticks: i64) -> i64 {
    ticks.saturating_add(TICKS_A_NANOSECOND / 2) / TICKS_A_NANOSECOND
}

/// When and where a range of samples was taken.
struct Band {
    samples: [Key; 2],
    ticks: [i64; 2],
    thread: Thread,
}

struct Costs<'a> {
    run: &'a Run,
    call_sites: &'a mut CallSites,
    profile: &'a mut Recorded,
    hash: Option<Xxh3>,
}

impl Costs<'_> {
    fn read_samples(&mut self, database: &Database) -> Result<()> {
        let leaves = database.rows("dd_sample", &["callsite"], |row| row.optional(0))?;
        let mut bands = Vec::new();
        let columns = [
            "data_start_rowid",
            "data_end_rowid",
            "start_tsc",
            "end_tsc",
            "__bucket_idx",
        ];
        database.each("cpu_data_agg_band", &columns, |row| {
            bands.push(Band {
                samples: [row.number(0)?, row.number(1)?],
                ticks: [row.number(2)?, row.number(3)?],
                thread: row
                    .follow(4, &self.run.threads)
                    .copied()
                    .unwrap_or_default(),
            });
            Ok(())
        })?;
        bands.sort_unstable_by_key(|band| band.samples);
        let mut bands = bands.into_iter().peekable();
        self.profile.metric(CPU_TIME, Unit::Nanoseconds)?;
        database.each(SAMPLES, &["duration", "count", "attr"], |row| {
            let unknown = |what: &str| Unrecognised(format!("sample {} {what}", row.key));
            ensure!(row.number(1)? == 1, unknown("stands for several"));
            while bands.next_if(|band| band.samples[1] < row.key).is_some() {}
            let band = bands.peek().filter(|band| band.samples[0] <= row.key);
            let band = band.ok_or_else(|| anyhow::anyhow!(unknown("has no time")))?;
            if self.run.is_paused_at(band.ticks[1]) {
                return Ok(());
            }
            let leaf = row.follow(2, &leaves).copied().flatten();
            let sample = Sample {
                stack: self.call_sites.stack(leaf, self.profile)?,
                labels: band.thread.labels,
            };
            let part = match self.call_sites.purpose(leaf) {
                Purpose::Spin => Some(SPIN_TIME),
                Purpose::Overhead => Some(OVERHEAD_TIME),
                Purpose::Work | Purpose::Instrument => None,
            };
            for metric in [CPU_TIME].into_iter().chain(part) {
                self.add(sample, metric, 1, band.ticks, row.number(0)?)?;
            }
            Ok(())
        })
    }

    fn read_waits(&mut self, database: &Database) -> Result<()> {
        let kinds = database.rows("dd_sync_object_type", &["name"], |row| {
            let name = row.text(0).to_lowercase();
            let fits = |words: &[&str]| words.iter().any(|word| name.contains(word));
            CAUSES.iter().find(|it| fits(it.1)).map(|it| it.0)
        })?;
        let objects =
            database.rows("dd_sync_object", &["type"], |row| *row.follow(0, &kinds)?)?;
        let spins = database.rows("dd_thread_state", &["name"], |row| row.text(0) == "%Spin")?;
        let places = database.rows(
            "dd_wait",
            &["wait_cs", "sync_object", "thread_state"],
            |row| {
                let cause = row.follow(1, &objects).copied().flatten();
                (row.optional(0), cause, row.follow(2, &spins) == Some(&true))
            },
        )?;
        database.each(
            WAIT_TABLE,
            &["start_tsc", "end_tsc", "attr", "__bucket_idx"],
            |row| {
                let ticks = [row.number(0)?, row.number(1)?];
                let (leaf, cause, is_spinning) =
                    row.follow(2, &places).copied().unwrap_or_default();
                // A thread that spins is sampled too, and would have that time twice.
                if is_spinning {
                    return Ok(());
                }
                let thread = row
                    .follow(3, &self.run.threads)
                    .copied()
                    .unwrap_or_default();
                let stack = self.call_sites.stack(leaf, self.profile)?;
                for (index, part) in self.run.unpaused(ticks).enumerate() {
                    let (length, count) = (part[1] - part[0], u64::from(index == 0));
                    let mut ledger = Ledger(self.profile);
                    let sample = ledger.row(stack, thread.labels, cause.unwrap_or(Cause::Events));
                    ledger.wait(sample, part.map(nanoseconds), nanoseconds(length), count);
                    if thread.end.is_some_and(|end| part[1] >= end) {
                        ledger.never_came_back(sample);
                    }
                    self.add(sample, WAIT_TIME, 0, part, length)?;
                }
                Ok(())
            },
        )
    }

    /// Adds a cost that arose in `span`. Both are in ticks. A wait is timed, and is no sample.
    fn add(
        &mut self,
        sample: Sample,
        metric: &str,
        samples: u64,
        span: [i64; 2],
        cost: i64,
    ) -> Result<()> {
        (sample, span, cost).hash(self.hash.get_or_insert_default());
        let (metric, cost) = (
            self.profile.metric(metric, Unit::Nanoseconds)?,
            nanoseconds(cost),
        );
        let table = &mut self.profile.samples;
        let row = table.add_samples(sample, samples, metric, cost);
        table
            .times
            .add(Moment::new(row, metric, span.map(nanoseconds), cost));
        Ok(())
    }
}
