//! `profhint compare`: builds a base and the user's files apart, and runs them in turn.

mod options;
mod other_code;
mod outcome;
mod rounds;
mod runs;
mod setup;

pub use options::{CompareOptions, Stage};
pub use outcome::{Outcome, Output};
pub use setup::Experiment;
