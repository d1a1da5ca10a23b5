//! A pass for each known way in which a compiler or a runtime misreports where code is.

pub mod gcc;
pub mod inclusive_lines;
pub mod optimiser;
pub mod transpiler;
pub mod v8;
