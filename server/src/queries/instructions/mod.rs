//! The instructions behind a line or a function, with their costs.

mod hottest;
mod listing;
mod page;

pub use listing::{Listing, Subject};
pub use page::Row;
