//! Puts answers into words and files: hints, lenses and hovers, tables, trees, and exports.
//!
//! Text from a profile or a source file stays text in each of them.

pub mod annotate;
mod columns;
mod explain;
pub mod export;
mod hints;
mod hover;
pub mod info;
mod instructions;
mod labels;
mod lenses;
mod lists;
mod metrics;
pub mod names;
pub mod outcome;
pub mod panes;
mod status;
mod summary;
pub mod table;
pub mod text;
pub mod tree;
mod words;

pub use explain::{Explanation, explain};
pub use hints::{Hint, SelectionCost};
pub use hover::Markup;
pub use instructions::ListingRow;
pub use lenses::Lens;
pub use lists::{Entry, LIMIT, Neighbours};
pub use status::Status;
pub use words::Words;

#[cfg(test)]
mod tests;
