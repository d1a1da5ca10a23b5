//! The two private copies of a repository that a comparison builds and runs: the user's files as they
//! are, and those of a base revision. Nothing here writes to the user's files or to their `.git`.

mod base;
mod dependencies;
mod files;
mod git;
mod home;
mod pair;
mod relocation;
mod survey;

pub use base::Base;
pub use pair::{BASE, Copies, NEW};
pub use relocation::Relocation;
pub use survey::Exceptions;
