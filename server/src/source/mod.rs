//! The workspace's source: its files, their texts as profiled, and the edits since.

mod cache;
mod definition_cache;
mod edits;
mod files;
mod git;
mod ignored;
mod index;
mod listing;
mod mentions;
mod options;
mod parsed;
mod taken;
mod texts;

pub use cache::{Cache, cache_folder};
pub use edits::{CurrentLine, LineMap, lines};
pub use files::{Files, read_text, size_problem};
pub use git::find_commit;
pub use index::CROWD;
pub use listing::{is_never_searched, is_searched};
pub use options::{Effort, PlacingOptions, globs};
pub use parsed::{DefinitionRef, ParsedText, parse_all};
pub use taken::take_texts;
pub use texts::Texts;
