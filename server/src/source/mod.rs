//! From recorded paths, names and addresses to workspace lines, and on through edits.

mod binary;
pub mod cache;
mod definitions;
mod dwarf;
mod edits;
mod files;
mod git;
mod homes;
mod languages;
mod matching;
mod mentions;
mod moved;
mod paths;
mod placed;
mod placer;
pub mod recorded;
mod resolve;
mod search;
mod source_maps;
mod texts;

use std::path::PathBuf;

pub use edits::{LineMap, Now, lines};
pub use files::{Files, is_never_searched, read_text};
pub use placed::{File, FileId, Frame, FrameId, Function, FunctionId, Placed, Source, Unplaced};
pub use resolve::{Effort, resolve};
pub use texts::Texts;

/// The settings that bear on placing a profile.
#[derive(Clone, Default)]
pub struct Options {
    /// Recorded prefixes and their replacements.
    pub path_map: Vec<(String, String)>,
    pub binaries: Vec<PathBuf>,
    pub external: globset::GlobSet,
}
