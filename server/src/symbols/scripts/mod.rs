//! JavaScript that was generated: from the positions that ran to what the programmer wrote.

mod follow;
mod inlined;
mod lineless;
mod mapped;
mod names;
mod source_map;
mod text;
mod transpilers;
mod urls;
mod verdict;

pub use follow::{Scripts, follow};
pub use lineless::{Cause, lineless_scripts, transpiled_functions};

#[cfg(test)]
mod tests;
