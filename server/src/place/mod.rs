//! From `Run` to `Placed`: recorded paths become workspace files, and names become definitions.
//!
//! `steps::place` calls the steps in turn. Each has a folder:
//!
//! 1. `paths` decides which workspace file each recorded path is.
//! 2. `definitions` decides which definitions in those files each recorded function may be.
//! 3. `frames` builds the placed profile, and chooses among those definitions frame by frame.
//! 4. `checks` marks what does not fit the source, and says what kept lines from being known.
//!
//! The first two leave their results in `findings`. `repairs` has a pass for each known way in
//! which a compiler or a runtime misreports a place. Steps 2 and 3 apply them.

mod candidates;
mod checks;
mod definitions;
mod findings;
mod frames;
mod paths;
mod repairs;
mod steps;

pub use definitions::has_name;
pub use paths::{has_dependency, locate_scripts};
pub use steps::place;

#[cfg(test)]
mod tests;
