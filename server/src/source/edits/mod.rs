//! Follows edits. A cost belongs to the text that was profiled, and to its function there.
//!
//! A line diff goes first. Where it has kept a function in one piece, it stands (`intact`). The
//! other functions are parsed (`reparse`), matched (`matching`) and compared one by one. Where
//! that takes long, a keystroke (`typing`) only shifts the last result.

mod comparison;
mod diff;
mod functions;
mod intact;
mod map;
mod matching;
mod outline;
mod outlines;
mod reflow;
mod reparse;
mod text;
mod typing;

pub use map::{CurrentLine, LineMap};
pub use text::lines;

#[cfg(test)]
mod tests;
