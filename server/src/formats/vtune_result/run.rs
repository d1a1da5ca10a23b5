//! What a result says of its run: the threads, the pauses and the date.

use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::database::{Database, Rows};
use crate::model::{LabelsId, Recorded};

/// VTune's times are in tenths of a nanosecond.
pub const TICKS_A_NANOSECOND: i64 = 10;

#[derive(Clone, Copy, Default)]
pub struct Thread {
    pub labels: LabelsId,
    /// In ticks.
    pub end: Option<i64>,
}

pub struct Run {
    /// By band, which is what samples and waits refer to.
    pub threads: Rows<Thread>,
    /// The first and the last tick of each. They are in order, and do not overlap.
    pauses: Vec<[i64; 2]>,
    pub date: Option<SystemTime>,
}

impl Run {
    pub fn read(database: &Database, profile: &mut Recorded) -> Result<Self> {
        let processes = database.rows("dd_process", &["name", "pid"], |row| {
            let pid = row.optional(1).map(|pid| pid.to_string());
            (row.text(0), pid.unwrap_or_default())
        })?;
        let threads = database.rows("dd_thread", &["name", "process", "close_tsc"], |row| {
            let (process, pid) = row
                .follow(1, &processes)
                .map_or(("", ""), |it| (&it.0, &it.1));
            let labels = [("process", process), ("pid", pid), ("thread", &row.text(0))];
            Thread {
                labels: profile.labels(&labels),
                end: row.optional(2),
            }
        })?;
        let threads = database.rows("dd_band", &["dd_thread"], |row| {
            row.follow(0, &threads).copied().unwrap_or_default()
        })?;
        let dates = database.rows_if_any("dd_marker_info", &["utc_time"], |row| {
            let nanoseconds = u64::try_from(row.optional(0)?).ok()?.checked_mul(100)?;
            Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds))
        })?;
        Ok(Self {
            threads,
            pauses: pauses(database)?,
            date: dates.into_values().flatten().max(),
        })
    }

    pub fn is_paused_at(&self, tick: i64) -> bool {
        let next = self.pauses.partition_point(|&[_, end]| end < tick);
        self.pauses
            .get(next)
            .is_some_and(|&[start, _]| start <= tick)
    }

    /// The parts of a span that are in no pause.
    pub fn unpaused(&self, [mut start, end]: [i64; 2]) -> impl Iterator<Item = [i64; 2]> {
        let first = self.pauses.partition_point(|&[_, last]| last < start);
        let within = self.pauses[first..]
            .iter()
            .take_while(move |it| it[0] < end);
        let parts = within
            .copied()
            .chain([[end, end]])
            .map(move |[pause, resume]| [std::mem::replace(&mut start, resume), pause]);
        parts.filter(|[start, end]| start < end)
    }
}

/// Each process has pauses of its own in the table, so they overlap.
fn pauses(database: &Database) -> Result<Vec<[i64; 2]>> {
    let rows = database.rows_if_any("dd_paused_range", &["start_tsc", "end_tsc"], |row| {
        Ok([row.number(0)?, row.number(1)?])
    })?;
    let mut pauses = rows.into_values().collect::<Result<Vec<_>>>()?;
    pauses.retain(|[start, end]| start <= end);
    pauses.sort_unstable();
    pauses.dedup_by(|next, earlier| {
        let overlaps = next[0] <= earlier[1];
        if overlaps {
            earlier[1] = earlier[1].max(next[1]);
        }
        overlaps
    });
    Ok(pauses)
}
