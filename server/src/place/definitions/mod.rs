//! Step 2: decides where each recorded function is defined.
//!
//! A function is sought in the file that the profile gives for it, then in the other files in which
//! it has lines, and last in those that a `search` of the workspace finds for its name. Within a
//! file, a `shortlist` of definitions is scored by `matching`, and the best stay. Code with no name
//! is found by its lines (`closures`). Where several definitions fit equally, all are kept, and
//! each frame's line or caller chooses later.

mod closures;
mod finder;
mod matching;
mod search;
mod shortlist;

pub use finder::Finder;
pub use matching::{has_name, is_of_another_type};
