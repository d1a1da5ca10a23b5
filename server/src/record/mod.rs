//! Runs a command under a profiler that suits it. docs/recording.md says what users can rely on.
//!
//! profhint starts the command itself, so its streams, signals and exit status stay its own. A
//! process that needs a sampler first stops at the `gate`, until that is ready. Whatever a profiler
//! produces is summed while the program runs, by a `Feed`.

// What to run.
mod address;
mod binary;
mod cargo;
mod command_line;
mod environment;
mod go;
mod plan;
mod processes;
mod request;
mod runtime;
mod work;

// Keeping the program as it is.
mod afterwards;
mod family;
mod input;
mod signals;
mod streams;
#[cfg(unix)]
mod witness;

// Reaching its processes.
mod gate;
mod hooks;
mod launcher;
mod profilers;
mod scratch;

// Collecting their costs.
mod benchmarks;
mod capture;
mod class_path;
mod cpu_time;
mod feed;
mod hook_waits;
mod losses;
mod repeat;
mod stopwatch;
mod sums;
mod threads;

// Services: recording a part of a life.
mod bounding;
mod load;
mod sockets;
mod stint;
mod stopping;
mod visit;

// Comparing two copies.
mod bare;
mod copied;
mod runner;

// Driving all that.
mod choice;
mod onlooker;
mod session;
mod supervisor;

use std::ffi::OsString;
use std::process::ExitCode;

pub use binary::is_binary;
pub use capture::Capture;
pub use command_line::{CommandLine, split};
pub use copied::Copied;
pub use onlooker::Onlooker;
pub use plan::Plan;
pub use processes::{Processes, Running};
pub use profilers::{measures_memory, profiler_for, profiler_names};
pub use request::{Request, Target};
pub use runner::{Failure, Interrupted, Printed, Runner};
pub use session::Session;
pub use signals::exit_like;
pub use supervisor::Tell;

/// A recording starts profhint again for a few small jobs. `None` if this process is for none.
pub fn run_hidden_command(arguments: &[OsString]) -> Option<anyhow::Result<ExitCode>> {
    match arguments {
        [_, verb, folder, words @ ..] if verb == gate::LAUNCH => {
            Some(launcher::launch(folder.as_ref(), words))
        }
        [_, verb, report, words @ ..] if verb == launcher::LAUNCH_BELOW => {
            Some(launcher::launch_below(report.as_ref(), words))
        }
        [_, verb, folder, words @ ..] if verb == bare::STOPWATCH => {
            Some(bare::time(folder.as_ref(), words))
        }
        [_, verb, words @ ..] if verb == afterwards::AFTERWARDS && !words.is_empty() => {
            Some(afterwards::serve(words))
        }
        #[cfg(unix)]
        [_, verb] if verb == witness::WITNESS => Some(witness::serve()),
        _ => None,
    }
}
