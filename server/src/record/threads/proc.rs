//! The counters that Linux keeps for a thread.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::PathBuf;

/// What the scheduler has counted. A running thread's CPU time lags by up to a tick, and the time
/// that one stands ready is added when it gets a core. For a blocked one all are exact.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Schedule {
    /// In nanoseconds.
    pub cpu: u64,
    pub ready: u64,
    /// How often it has got a core.
    pub turns: u64,
}

impl Schedule {
    pub fn of(process: u32, thread: u64) -> Option<Self> {
        Self::read(&mut File::open(folder(process, thread).join("schedstat")).ok()?)
    }

    pub(super) fn read(file: &mut File) -> Option<Self> {
        let mut row = [0; 80];
        file.rewind().ok()?;
        let length = file.read(&mut row).ok()?;
        let mut numbers = str::from_utf8(&row[..length]).ok()?.split_whitespace();
        let mut next = || numbers.next()?.parse().ok();
        Some(Self {
            cpu: next()?,
            ready: next()?,
            turns: next()?,
        })
    }
}

pub fn folder(process: u32, thread: u64) -> PathBuf {
    format!("/proc/{process}/task/{thread}").into()
}

pub fn thread_ids(process: u32) -> Vec<u64> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter();
    let names = entries.flatten().flatten().map(|entry| entry.file_name());
    names.filter_map(|it| it.to_str()?.parse().ok()).collect()
}

/// How often a thread has given up its core of its own accord.
pub fn wait_count(process: u32, thread: u64) -> Option<u64> {
    let status = fs::read_to_string(folder(process, thread).join("status")).ok()?;
    let mut rows = status.lines();
    let row = rows.find_map(|row| row.strip_prefix("voluntary_ctxt_switches:"))?;
    row.trim().parse().ok()
}

/// `R` if a thread has a core or is ready for one, and `S` or `D` if it is blocked.
pub fn state(process: u32, thread: u64) -> Option<char> {
    let row = fs::read_to_string(folder(process, thread).join("stat")).ok()?;
    row.rsplit_once(") ")?.1.chars().next()
}
