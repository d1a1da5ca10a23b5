//! Runs a command under a profiler that suits it. docs/recording.md says what users can rely on.
//!
//! profhint starts the command itself, so its streams, signals and exit status stay its own. Each
//! process that is to be profiled first stops at the `gate`, until its profiler is ready.

mod binary;
mod capture;
mod cargo;
mod command_line;
mod gate;
mod go;
mod plan;
mod profilers;
mod request;
mod session;
mod signals;

pub use capture::Capture;
pub use command_line::{CommandLine, split};
pub use gate::{LAUNCH, launch};
pub use plan::Plan;
pub use profilers::{profiler_for, profiler_names};
pub use request::Request;
pub use session::{Session, Tell};
pub use signals::exit_like;
