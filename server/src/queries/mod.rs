//! Answers to what a user asks of a snapshot, as numbers and ids. `render` puts them into words.
//!
//! A `Query` looks up what the snapshot's view has ready, for one file. A `Breakdown` takes a pass
//! over the whole profile, for a table or a tree. Both give lines as they are in the text now,
//! counted from 1.

mod activity;
mod breakdown;
mod current;
mod diagnostics;
mod hints;
mod instructions;
mod lenses;
mod names;
mod order;
mod query;
mod runnables;
mod selection;
mod table;
mod tree;

pub use activity::Activity;
pub use breakdown::Breakdown;
pub use current::{CurrentText, CurrentTexts, Location, ProfiledTexts, SavedFiles};
pub use diagnostics::{after_comparing, after_recording, busy_machine, drift};
pub use hints::{HintedLine, heat};
pub use instructions::{Instruction, Level, ListedFunction, Listing, Subject};
pub use lenses::FunctionLens;
pub use query::{Doubt, Query};
pub use runnables::{differs_from_head, runnables};
pub use selection::SelectedCost;
pub use table::{Search, Sort, Table, TableShape};
pub use tree::{Root, Tree, TreeShape};
