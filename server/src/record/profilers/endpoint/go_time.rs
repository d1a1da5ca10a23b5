//! The time of a Go service: its CPU profile, a second at a time, and its waits beside that.
//!
//! Go answers only when the time that was asked for is over. Short slices let a recording end with its
//! load or at Ctrl-C, give the editor something to follow, and stay below a server's write timeout.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::answers::fetch;
use super::goroutines::Goroutines;
use crate::formats::Reader;
use crate::record::address::Address;
use crate::record::feed::{Feed, Stop};
use crate::record::sums::Sums;
use crate::record::threads::now;

const SLICE: Duration = Duration::from_secs(1);
/// A slice stands for the gap up to the next one too, but for no more than so many times itself.
const MAX_SCALE: f64 = 1.5;

/// A slice's costs are spread evenly over its time if it `is_timed`. Under a load they all are the
/// load's, wherever in the slice that began or ended.
pub fn start(folder: Address, is_timed: bool, sums: Arc<Sums>) -> Result<Feed> {
    let mut goroutines = Goroutines::new(folder.beside("goroutine", &[]), &sums);
    goroutines.look(&sums)?;
    Ok(Feed::start(move |stop| {
        let failed = Stop::default();
        let (slices, waits) = std::thread::scope(|scope| {
            let waits = scope.spawn(|| goroutines.follow(&sums, &failed));
            let slices = take_slices(&folder, is_timed, &sums, stop);
            failed.set();
            (
                slices,
                waits
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        slices.and(waits)
    }))
}

fn take_slices(folder: &Address, is_timed: bool, sums: &Sums, stop: &Stop) -> Result<()> {
    let address = folder.beside("profile", &[("seconds", &SLICE.as_secs().to_string())]);
    while !stop.has_come() {
        let start = now();
        let mut slice = fetch(&address, sums)?;
        let span = [start, now()];
        let length = Duration::from_nanos(span[1].abs_diff(start));
        let scale = length.div_duration_f64(SLICE).clamp(1.0, MAX_SCALE);
        let cpu = slice.about.column("cpu");
        slice
            .samples
            .scale(|_, metric| if Some(metric) == cpu { scale } else { 1.0 });
        let rows = slice.samples.rows().filter(|_| is_timed);
        for (key, values) in Vec::from_iter(rows.map(|row| (*row.key, row.values.to_vec()))) {
            (values.into_iter().enumerate())
                .for_each(|(metric, value)| slice.samples.add_time(key, metric, span, value));
        }
        slice.about.descriptions.clear();
        sums.add(Reader::of(slice))?;
        // A server that is not Go's may answer at once.
        stop.comes_within(SLICE.saturating_sub(length));
    }
    Ok(())
}
