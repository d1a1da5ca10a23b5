//! Answers to what a user asks of a snapshot, as plain values. They know no protocol.
//!
//! Lines count from 1, and are those of the text as it is now.

mod explain;
mod filters;
mod hints;
mod hover;
mod instructions;
mod lenses;
mod lists;
mod metrics;
mod query;
mod runnables;
mod selection;
mod status;
mod summary;
mod table;
mod trees;

pub use explain::{Explanation, explain};
pub use filters::Activity;
pub use hints::Hint;
pub use hover::Markup;
pub use instructions::{Listing, Row as ListingRow, Subject};
pub use lenses::Lens;
pub use lists::{Entry, LIMIT, Neighbours};
pub use query::{CurrentText, CurrentTexts, Location, Query, SavedFiles};
pub use runnables::runnables;
pub use selection::SelectionCost;
pub use status::{Status, age, drift_note};
pub use table::{TableRow, TableShape};
pub use trees::{Branch, Shape};

#[cfg(test)]
mod tests;
