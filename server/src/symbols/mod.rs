//! From `Recorded` to `Run`: what binaries and source maps know of a recording's frames.

mod additions;
mod binary;
mod candidates;
mod chains;
mod debug_file;
mod decode;
mod demangle;
mod disassembly;
mod inode;
mod lines;
mod locate;
mod modules;
mod resolve;
mod scripts;

pub use candidates::find_binary;
pub use demangle::demangle;
pub use disassembly::{Disassembled, Inlined, Instruction, disassemble};
pub use modules::build_dates;
pub use resolve::resolve;
pub use scripts::{Cause, Scripts, lineless_scripts, transpiled_functions};

#[cfg(test)]
mod tests;
