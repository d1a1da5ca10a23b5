//! The result of a comparison: for a terminal, a program, a review, or GitHub's annotations.

mod formats;
mod lines;
mod sentences;

pub use formats::{Format, write, write_json};
pub use sentences::stage;
