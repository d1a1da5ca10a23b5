//! From `Run` to `Placed`: recorded paths become workspace files, and names become definitions.

mod definitions;
mod file_ids;
mod findings;
mod matching;
mod moved;
mod paths;
mod placer;
mod remarks;
mod search;
mod steps;

pub use matching::has_name;
pub use paths::locate_scripts;
pub use steps::place;

#[cfg(test)]
mod tests;
