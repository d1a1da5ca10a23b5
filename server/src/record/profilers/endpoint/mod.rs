//! Profiles that come from an address: those of Go's `/debug/pprof`, and any other.

mod answers;
mod go_time;
mod goroutines;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use self::answers::fetch;
use super::profiler::{Measure, Profiler};
use crate::formats::Reader;
use crate::formats::waits::Sampling;
use crate::model::{Recorded, Table};
use crate::record::address::Address;
use crate::record::feed::Feed;
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// As for `go tool pprof`.
const DEFAULT_TIME: Duration = Duration::from_secs(30);
/// Go's profiles that count from the start of the program.
const CUMULATIVE: [&str; 4] = ["heap", "allocs", "block", "mutex"];
/// The metrics among those that say what is there at one moment.
const OF_THE_MOMENT: &str = "inuse_";

/// It is in no list, since only `--url` chooses it.
struct Endpoint {
    is_gos_time: bool,
}

impl Profiler for Endpoint {
    fn name(&self) -> &'static str {
        "http"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[]
    }

    fn sampling(&self, _: Measure) -> Option<Sampling> {
        self.is_gos_time.then_some(Sampling::of_cpu("cpu"))
    }

    fn sees(&self) -> &'static str {
        "what the address answers with"
    }
}

fn is_gos_time(address: &Address) -> bool {
    matches!(address.go_profile(), Some("" | "profile"))
}

/// The profiler, the address that it will ask, and for how long unless the user says.
pub fn choose(
    typed: &Address,
    measure: Measure,
) -> Result<(&'static dyn Profiler, Address, Option<Duration>)> {
    let (name, seconds) = (typed.go_profile(), typed.seconds());
    let snapshot = &Endpoint { is_gos_time: false };
    Ok(match name {
        Some("" | "profile") if measure == Measure::Time => (
            &Endpoint { is_gos_time: true },
            typed.beside("", &[]),
            seconds.or(Some(DEFAULT_TIME)),
        ),
        Some("" | "profile") => (snapshot, typed.beside("heap", &[]), seconds),
        Some(name) if CUMULATIVE.contains(&name) => (snapshot, typed.beside(name, &[]), seconds),
        _ if measure == Measure::Memory => {
            bail!("--memory needs Go's /debug/pprof; any other address gives what it has")
        }
        _ => (snapshot, typed.clone(), None),
    })
}

/// What a recording from an address covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    /// Whatever it answers with at once.
    Moment,
    Time,
    Load,
}

/// Returns once the address has answered. The feed finishes by itself only if it fails.
pub fn start(address: Address, cover: Cover, sums: Arc<Sums>) -> Result<Feed> {
    if is_gos_time(&address) {
        return go_time::start(address, cover != Cover::Load, sums);
    }
    let name = address
        .go_profile()
        .filter(|name| CUMULATIVE.contains(name));
    let is_cumulative = name.is_some();
    // Go brings its heap profile up to date only as it collects.
    let address = match name {
        Some(name @ ("heap" | "allocs")) => address.beside(name, &[("gc", "1")]),
        _ => address,
    };
    let first = fetch(&address, &sums)?;
    Ok(Feed::start(move |stop| {
        while !stop.comes_within(DEFAULT_TIME) {}
        let costs = match cover {
            Cover::Moment => first,
            _ if is_cumulative => since(first, fetch(&address, &sums)?)?,
            _ => fetch(&address, &sums)?,
        };
        sums.add(Reader::of(costs))
    }))
}

/// What has been added to a cumulative profile.
fn since(mut before: Recorded, mut now: Recorded) -> Result<Recorded> {
    let metrics = before.about.metrics.clone();
    let factor = |metric: usize| {
        if metrics[metric].name.starts_with(OF_THE_MOMENT) {
            0.0
        } else {
            -1.0
        }
    };
    before.samples.scale(|_, metric| factor(metric));
    now.about.default_metric = now.about.column("alloc_space").or(now.about.default_metric);
    let mut all = Reader::of(now);
    all.absorb(Reader::of(before))?;
    let mut all = all.into_sums()?;
    // The counts of samples are those of both, and so of no use.
    let mut added = Table::new(all.about.metrics.len());
    let rows = all
        .samples
        .rows()
        .filter(|row| row.values.iter().any(|&it| it != 0));
    rows.for_each(|row| added.add(*row.key, 0, row.values));
    all.samples = added;
    Ok(all)
}
