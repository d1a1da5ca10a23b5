//! From `Recorded` to `Run`: what binaries and source maps know of a recording's frames.

mod additions;
mod chains;
mod decode;
mod demangle;
mod disassembly;
mod locate;
mod modules;
mod resolve;
mod scripts;
mod workspace;

pub use demangle::demangle;
pub use disassembly::{Disassembled, Inlined, Instruction, disassemble};
pub use modules::build_dates;
pub use resolve::resolve;
pub use scripts::{Cause, Scripts, lineless_scripts, transpiled_functions};
pub use workspace::binaries_in;

#[cfg(test)]
mod tests;
