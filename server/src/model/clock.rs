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

impl Clock {
    /// How long it would have taken on a machine of its own.
    pub fn net(self) -> i64 {
        self.elapsed.saturating_sub(self.busy) as i64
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
