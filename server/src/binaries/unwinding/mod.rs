//! Steps from a frame to its caller, by a binary's call frame information.
//!
//! The usual frame needs only the stack pointer and the frame pointer, and `Hopper` takes that step
//! quickly. `FrameRules` takes any step, with all the registers.

mod frame_rules;
mod hopper;
mod machine;
mod tables;

pub use frame_rules::FrameRules;
pub use hopper::{HopCache, Hopper};
pub use machine::{ADDRESS_BITS, Architecture, LINK, REGISTERS, Registers, StackCopy};
pub use tables::BinaryTables;
