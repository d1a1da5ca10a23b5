//! Settings, discovery, watching, loading, and the current snapshot of a workspace folder.

mod discovery;
pub mod exports;
mod keeper;
mod load;
mod project;
mod scanner;
mod settings;

pub use discovery::{Discovery, Found};
pub use keeper::{BaselineChoice, Choice, Keeper};
pub use load::{Loading, Site};
pub use project::{Event, Listener, Project, Snapshot};
pub use settings::{Display, FILE_NAME, RelativeTo, Settings};
