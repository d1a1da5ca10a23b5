//! Runs the stages of resolving in order.

use rustc_hash::FxHashMap;

use super::homes::{Evidence, Finder};
use super::paths::{self, Place};
use super::placer::{FileIds, Placer};
use super::{Files, Options, Placed, Texts, Unplaced, dwarf, source_maps};
use crate::model::recorded::Frame;
use crate::model::{Name, Recorded, StackId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// For a first view: no DWARF, and no search of the workspace where the profile has lines.
    Quick,
    Full,
}

/// The frames, outermost first, that stand in for a recorded one.
pub type Expansions = FxHashMap<Frame, Vec<Frame>>;

/// What the stages before the last have found out about a profile.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub profile: &'a Recorded,
    pub places: &'a FxHashMap<Name, Place>,
    /// By recorded function.
    pub evidence: &'a [Evidence],
    pub expansions: &'a Expansions,
}

fn expanded<'a>(profile: &'a Recorded, expansions: &'a Expansions) -> impl Iterator<Item = &'a Frame> {
    profile.all_frames().flat_map(|frame| expand(frame, expansions))
}

pub fn expand<'a>(frame: &'a Frame, expansions: &'a Expansions) -> &'a [Frame] {
    expansions.get(frame).map_or(std::slice::from_ref(frame), Vec::as_slice)
}

/// The profile gains the names that DWARF and source maps bring. It keeps its costs only if the result
/// is provisional.
pub fn resolve(profile: &mut Recorded, files: &Files, texts: &mut Texts, options: &Options, effort: Effort) -> Placed {
    let mut places = paths::map(profile, profile.all_frames(), files, options);
    let has_lines = places.values().any(|place| matches!(place, Place::Mapped(_)));
    let modules = dwarf::modules(profile, &places, files);
    let mut expansions = source_maps::follow(profile, &places, files);
    let mut remarks = dwarf::Remarks::default();
    if effort == Effort::Full {
        modules
            .iter()
            .for_each(|&module| dwarf::expand(profile, module, files, options, &mut expansions, &mut remarks));
    }
    if !expansions.is_empty() {
        places = paths::map(profile, expanded(profile, &expansions), files, options);
    }
    let may_search = effort == Effort::Full || !has_lines;
    let (evidence, is_search_left) =
        Finder { profile, places: &places, files, texts }.find(expanded(profile, &expansions), may_search);
    let found = Findings { profile, places: &places, evidence: &evidence, expansions: &expansions };
    let (mut placed, keys) = Placer::new(found, FileIds::new(files, texts, options)).place();
    placed.is_provisional = is_search_left || effort == Effort::Quick && !modules.is_empty();
    placed.inclusive =
        !profile.calls.is_empty() || profile.stacks.iter().any(|(_, parent, _)| parent != StackId::EMPTY);
    placed.has_addresses = !modules.is_empty();
    placed.about.warnings.extend(remarks.warnings);
    placed.notes.extend(remarks.notes);
    if let Some(remedy) = profile.about.remedies.lines.as_ref().filter(|_| lacks_lines(profile, &placed)) {
        placed.about.warnings.push(format!("the profile has no line information for your code; {remedy}"));
    }
    let (mut a, mut b, mut c) = (keys.samples.into_iter(), keys.sites.into_iter(), keys.calls.into_iter());
    placed.samples = profile.samples.regroup(|_| a.next().unwrap());
    placed.sites = profile.sites.regroup(|_| b.next().unwrap());
    placed.calls = profile.calls.regroup(|_| c.next().unwrap());
    texts.save(&placed, files);
    placed
}

/// Valgrind gives lines for the C library even where the program itself has none.
fn lacks_lines(profile: &Recorded, placed: &Placed) -> bool {
    let mut frames = placed.frames.keys().iter().filter(|frame| frame.line > 0);
    let has_none = frames.clone().next().is_none() && profile.entries.values().all(|&line| line == 0);
    let has_bare_main = || {
        profile
            .functions
            .keys()
            .iter()
            .any(|function| &*profile.names[function.name] == "main" && profile.names[function.file].is_empty())
    };
    let mut is_own_code_bare = || {
        profile.about.native
            && has_bare_main()
            && !frames.any(|frame| placed[frame.file].unplaced != Some(Unplaced::Library))
    };
    !profile.sites.is_empty() && (has_none || is_own_code_bare())
}
