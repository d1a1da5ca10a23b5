//! Step 3: builds the placed profile. Each recorded frame becomes one or more placed frames.
//!
//! The result may depend on the caller: of two static functions of one name, the one in the
//! caller's file is meant. So `placer` goes through the stacks from their roots. `file_ids` and
//! `function_ids` add a file or a function to the profile when a frame first needs it.

mod file_ids;
mod function_ids;
mod placer;

pub use file_ids::FileIds;
pub use placer::Placer;
