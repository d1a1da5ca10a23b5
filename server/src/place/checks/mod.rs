//! Step 4: holds the placed profile against the source, and marks what cannot be trusted.

pub mod broken_stacks;
mod evidence;
pub mod moved;
pub mod remarks;
pub mod texts;
