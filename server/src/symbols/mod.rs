//! From `Recorded` to `Run`: what binaries and source maps know of a recording's frames.

mod additions;
mod binary;
mod candidates;
mod demangle;
mod dwarf;
mod inode;
mod modules;
mod resolve;
mod scripts;

pub use candidates::find_binary;
pub use demangle::demangle;
pub use modules::{build_dates, is_system_module};
pub use resolve::resolve;
pub use scripts::{Cause, Scripts, lineless_scripts, transpiled_functions};

#[cfg(test)]
mod tests;
