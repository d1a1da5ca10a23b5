//! The one place that knows which profile, baseline, metric and filters the user means.
//!
//! A front end turns flags or messages into a `RunSource` and a `Request`. `Engine::load` takes the
//! source through the stages, once, and `Engine::open` applies the request to it. The result is a
//! `Snapshot`, of which `queries` answers every question. A command does that once. For an editor,
//! `live` does it again whenever a file, a setting or a choice changes.

// Settings, and what is asked for.
mod config;
mod enclosing;
mod request;
mod settings;

// From a source to a placed run.
mod broadcast;
mod load;
mod loader;
mod placed_run;
mod previous;
mod recorder;
mod sources;
mod stopped_early;

// From a placed run to a snapshot.
mod comparison;
mod open;
mod scaling;
mod snapshot;

// Timing two revisions.
mod experiment;

// What is asked before a recording, and what an export may hold.
mod build_offer;
mod sharing;

pub mod live;

pub use build_offer::BuildOffer;
pub use config::WorkspaceConfig;
pub use enclosing::workspace_with_runs;
pub use experiment::{CompareOptions, Experiment, Outcome, Output, Stage};
pub use load::{LoadOptions, Recording};
pub use loader::Progress;
pub use placed_run::PlacedRun;
pub use recorder::{RecordOptions, Recorder, Subject};
pub use request::{BaselineRequest, Request, RunSource};
pub use settings::{Display, FILE_NAME, RelativeTo, Settings};
pub use sharing::Sharing;
pub use snapshot::{FolderState, HotInstructions, Snapshot};
pub use sources::Engine;
