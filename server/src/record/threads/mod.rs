//! Sees from outside when a thread waits, and for what. It reads what Linux says of each thread, and
//! stops none. On other systems nothing here has an answer.

mod calls;
mod clients;
#[cfg(target_os = "linux")]
pub mod native;
mod proc;
mod tally;
mod watch;

pub use calls::{Call, now};
pub use clients::Clients;
pub use proc::{Schedule, state, thread_ids};
pub use tally::Tally;
pub use watch::{State, Watch};
