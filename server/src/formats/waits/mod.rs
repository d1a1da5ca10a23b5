//! The one model of waiting, for every runtime and every format that has waits.
//!
//! A sampler or a reader notes each wait of each thread in a `Ledger`, with its stack, its cause and
//! its time. Most of those hold nothing up: a pool's threads wait for work all day. `settle` then
//! decides which count, and gives the profile the metrics `wall`, `waiting` and `idle`.

mod background;
mod causes;
mod cut;
mod ledger;
mod rows;
mod sampling;
mod settle;
mod shares;
mod slots;
mod stretches;
#[cfg(test)]
mod tests;

pub use cut::Cut;
pub use ledger::{GOROUTINES, LATER_THREADS, Ledger, NAMED_THREADS, RUNNING, VIRTUAL_THREADS};
pub use sampling::{JFR_CPU_TIME, Sampling};
pub use settle::{Setting, settle};
