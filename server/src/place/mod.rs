//! From `Run` to `Placed`: recorded paths become workspace files, and names become definitions.

mod broken;
mod closures;
mod definitions;
mod dependencies;
mod evidence;
mod file_ids;
mod findings;
mod functions;
mod matching;
mod moved;
mod namesakes;
mod paths;
mod placer;
mod preludes;
mod remarks;
mod renames;
mod rivals;
mod search;
mod steps;

pub use dependencies::has_dependency;
pub use matching::has_name;
pub use paths::locate_scripts;
pub use steps::place;

#[cfg(test)]
mod tests;
