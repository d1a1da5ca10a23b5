//! Keeps an editor's folder current: a thread that asks the engine again whenever a file, a setting
//! or a choice of the user's changes, and publishes the result.

mod choices;
mod commands;
mod follower;
mod layers;
mod missing_files;
mod project;
mod publisher;
mod trend;
mod under_way;
mod watcher;

pub use choices::{BaselineChoice, Choice};
pub use follower::Follower;
pub use project::Project;
pub use publisher::{Event, Listener};

#[cfg(test)]
mod tests;
