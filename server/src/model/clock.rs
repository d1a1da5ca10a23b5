//! What the system measured of a whole run.

use serde::{Deserialize, Serialize};

/// In nanoseconds. It is a part of a run file's header, so a new key needs a default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Clock {
    pub elapsed: u64,
    /// Of all its threads and processes. `None` where the system does not tell.
    pub cpu: Option<u64>,
    /// How long its threads stood ready without a core, all together.
    pub ready: u64,
    /// The part of `elapsed` that it lost because other programs had the cores.
    pub busy: u64,
}

/// What the rounds of `profhint compare` that had no profiler have shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timed {
    /// The typical elapsed time of the user's side, and of the base.
    pub now: i64,
    pub before: i64,
    /// The verdict was `faster` or `slower`.
    pub has_changed: bool,
}

impl Clock {
    /// How long it would have taken on a machine of its own.
    pub fn net(self) -> i64 {
        self.elapsed.saturating_sub(self.busy) as i64
    }

    /// The two times by which to compare it with an earlier run.
    ///
    /// What a busy machine took is overrated for a program that wakes often: it would have spent some
    /// of that time in its waits anyway. So a change counts only as far as the stopwatch bears it out.
    pub fn against(self, before: Self) -> [i64; 2] {
        let pairs = [
            [self.net(), before.net()],
            [self.elapsed as i64, before.elapsed as i64],
        ];
        let [net, raw] = pairs.map(|[now, before]| (now.max(1) as f64 / before.max(1) as f64).ln());
        match net * raw > 0.0 {
            true => pairs[usize::from(raw.abs() < net.abs())],
            false => [self.net(); 2],
        }
    }

    pub fn mean(all: &[Self]) -> Option<Self> {
        let mean = |part: fn(&Self) -> Option<u64>| {
            (all.iter().map(part).sum::<Option<u64>>()?).checked_div(all.len() as u64)
        };
        Some(Self {
            elapsed: mean(|it| Some(it.elapsed))?,
            cpu: mean(|it| it.cpu),
            ready: mean(|it| Some(it.ready))?,
            busy: mean(|it| Some(it.busy))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn a_change_needs_both_the_stopwatch_and_the_time_less_a_busy_machine() {
        let clock = |(elapsed, busy)| Clock {
            elapsed,
            busy,
            ..Clock::default()
        };
        let compare = |now, before| clock(now).against(clock(before));
        assert_eq!(compare((900, 0), (400, 0)), [900, 400]);
        assert_eq!(compare((2000, 1590), (400, 0)), [410, 400]);
        assert_eq!(compare((1530, 0), (1520, 1300)), [1530, 1520]);
        assert_eq!(compare((2000, 1800), (400, 0)), [200, 200]);
    }
}
