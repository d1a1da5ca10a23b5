//! Tells the user's file from a library's, where a profiler shortened the library's path.

use std::path::Path;

use super::proposals::{MAX_COMPETING, Proposal};
use super::recorded_files::RecordedFile;
use crate::languages::{Symbol, language_of};
use crate::model::Names;
use crate::place::definitions::{has_name, is_of_another_type};
use crate::source::Texts;

/// A function is about where it was recorded if it is within this many lines. Edits move it.
const NEAR: u32 = 40;

/// What a workspace file has of a recorded file's named functions.
#[derive(Default)]
pub struct Likeness {
    recorded: usize,
    defined: usize,
    near: usize,
}

impl Likeness {
    pub fn new(file: &RecordedFile, target: &Path, names: &Names, texts: &mut Texts) -> Self {
        let (text, mut likeness) = (texts.get(target), Self::default());
        let Some(language) = text.language else {
            return likeness;
        };
        for &(name, line) in &file.functions {
            let symbol = Symbol::of(&names[name], language);
            let symbol = symbol.outer().unwrap_or(symbol);
            let same_named = text.definitions().iter().filter(|definition| {
                // A line may fall in a function of that name by chance, but a method is always in some type.
                let is_method_or_free = !symbol.is_in_a_type() || !definition.scopes.is_empty();
                has_name(&symbol, definition, language)
                    && (definition.lines.contains(&line) && is_method_or_free
                        || !is_of_another_type(&symbol, definition))
            });
            let distances = same_named.map(|definition| match line {
                0 => 0,
                _ => line.abs_diff(line.clamp(*definition.lines.start(), *definition.lines.end())),
            });
            let distance = distances.min();
            likeness.recorded += usize::from(!symbol.base.is_empty());
            likeness.defined += usize::from(distance.is_some());
            likeness.near += usize::from(distance.is_some_and(|distance| distance <= NEAR));
        }
        likeness
    }

    fn is_proof(&self) -> bool {
        self.near > 0 && 2 * self.defined > self.recorded
            || self.defined > 2 && self.defined == self.recorded
    }

    /// For a file that the path leads to as it is. Much may have changed in it.
    pub fn rules_out_same_path(&self) -> bool {
        self.near == 0 && 2 * self.defined < self.recorded
    }
}

/// Contradicts the proposals whose file does not define the recorded functions about there.
pub fn refute(proposals: &mut [Proposal], file: &RecordedFile, names: &Names, texts: &mut Texts) {
    let is_standard =
        language_of(&file.path).is_some_and(|language| language.is_standard_module(&file.path));
    for proposal in proposals
        .iter_mut()
        .take(MAX_COMPETING)
        .filter(|proposal| !proposal.contradicted)
    {
        let likeness = Likeness::new(file, proposal.target, names, texts);
        // A module may have run nothing but its top level. Then only the path can tell.
        let fits_whole =
            proposal.root.recorded.is_empty() || proposal.covers_target && proposal.suffix > 1;
        let is_plausible = likeness.recorded == 0 && fits_whole && !is_standard;
        proposal.contradicted = !(likeness.is_proof() || is_plausible);
    }
}
