//! The instructions behind a line or a function, with their costs.

mod hottest;
mod listing;

pub use listing::{Instruction, Level, ListedFunction, Listing, Subject};
