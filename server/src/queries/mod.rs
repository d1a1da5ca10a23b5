//! Answers to what a user asks of a snapshot, as plain values. They know no protocol.
//!
//! Lines count from 1, and are those of the text as it is now.

mod explain;
mod hints;
mod hover;
mod instructions;
mod lenses;
mod lists;
mod query;
mod runnables;
mod selection;
mod status;
mod summary;
mod trees;

pub use explain::{Explanation, explain};
pub use hints::Hint;
pub use hover::Markup;
pub use instructions::{Listing, Row as ListingRow, Subject};
pub use lenses::Lens;
pub use lists::{Entry, LIMIT, Neighbours};
pub use query::{CurrentText, CurrentTexts, Location, Query, SavedFiles};
pub use runnables::runnables;
pub use selection::SelectionCost;
pub use status::{Status, age, drift_note};
pub use trees::Branch;

#[cfg(test)]
mod tests;
