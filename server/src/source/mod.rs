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
use std::sync::atomic::{AtomicUsize, Ordering};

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

/// Maps `items` on all cores, keeping their order.
fn parallel_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let run = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(run)).collect();
        let mut results = run();
        results.extend(
            helpers
                .into_iter()
                .flat_map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
