//! Makes a smaller `Placed` of a larger one: some of its samples, less some of their frames.
//! Files, functions and frames keep their ids, and all later steps need not know.

mod narrowing;
mod pattern;
mod stacks;
mod time;

pub use narrowing::{Filter, Narrowing};
pub use pattern::Pattern;
pub use time::TimeRange;

#[cfg(test)]
mod tests;
