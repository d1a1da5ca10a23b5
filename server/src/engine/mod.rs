//! One workspace folder: its settings, the user's choices, and the snapshot that requests read.

mod awaited;
mod baseline;
mod choices;
mod config;
mod dependencies;
mod earlier;
mod history;
mod layers;
mod load;
mod loader;
mod placed_run;
mod project;
mod reading;
mod settings;
mod snapshot;
mod trend;
mod watcher;

pub use choices::{BaselineChoice, Choice};
pub use config::WorkspaceConfig;
pub use earlier::{files_of, previous, run_name};
pub use load::{LoadOptions, Recording};
pub use loader::ProfileLoader;
pub use placed_run::PlacedRun;
pub use project::Project;
pub use settings::{Display, FILE_NAME, RelativeTo, Settings};
pub use snapshot::{Event, HotInstructions, Listener, Snapshot};
