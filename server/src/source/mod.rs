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
mod read;
mod taken;
mod texts;

pub use cache::{Cache, cache_folder};
pub use edits::{CurrentLine, LineMap, lines};
pub use files::Files;
pub use git::{common_git_folder, find_commit, repository_top, text_at_head};
pub use ignored::Private;
pub use index::CROWD;
pub use listing::{is_never_searched, is_searched};
pub use options::{Effort, PlacingOptions, globs};
pub use parsed::{DefinitionRef, ParsedText, parse_all};
pub use read::{read_text, size_problem};
pub use taken::take_texts;
pub use texts::{Texts, moved_in_at};
