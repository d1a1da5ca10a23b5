//! Decides among the workspace files that a recorded one may be.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Place, Proposal, RecordedFile};
use crate::source::Files;
use crate::source::recorded::{apply_map, is_absolute, is_library};

pub struct Mapper {
    /// By recorded file.
    pub places: Vec<Option<Place>>,
    /// The files that a recorded root accounts for. No other recorded file may take them.
    claimed: FxHashSet<PathBuf>,
    learned: Vec<String>,
    pub has_mapped: bool,
}

impl Mapper {
    pub fn new(count: usize) -> Self {
        Self { places: vec![None; count], claimed: FxHashSet::default(), learned: Vec::new(), has_mapped: false }
    }

    pub fn place_directly(
        &mut self,
        file: &RecordedFile,
        files: &Files,
        path_map: &[(String, String)],
        base_names: bool,
    ) -> Option<Place> {
        let path = &file.path;
        let by_setting = apply_map(path, path_map);
        let is_trusted = is_absolute(path) || !(base_names || file.is_system());
        let found = match &by_setting {
            Some(mapped) => files.inside(mapped),
            None => files.inside(path).filter(|_| is_trusted),
        };
        let Some(found) = found else {
            let is_settled = by_setting.is_some() || Path::new(path).starts_with(files.root());
            return if is_library(path) { Some(Place::Library) } else { is_settled.then_some(Place::Missing) };
        };
        if by_setting.is_some() || is_absolute(path) {
            self.claimed.insert(found.clone());
        }
        self.has_mapped = true;
        Some(Place::Mapped(found))
    }

    /// Accepts proposals root by root, the best supported first. Equal rivals are ambiguous.
    pub fn settle(&mut self, proposals: &[Proposal], base_names: bool) {
        let mut support = FxHashMap::<_, (usize, usize)>::default();
        for proposal in proposals.iter().filter(|proposal| !proposal.contradicted) {
            let (score, votes) = support.entry(&proposal.root).or_default();
            (*score, *votes) = (*score + proposal.score(), *votes + 1);
        }
        let support_of = |proposal: &Proposal| match proposal.root.0.as_str() {
            // Bare names share no root, so one says nothing of the folder of another.
            "" if base_names => (proposal.score(), 1),
            _ => support.get(&proposal.root).copied().unwrap_or_default(),
        };
        let mut ranked: Vec<_> = proposals
            .iter()
            .map(|proposal| (support_of(proposal), proposal))
            .filter(|((score, _), _)| *score > 0)
            .collect();
        ranked.sort_by_key(|&((score, _), _)| std::cmp::Reverse(score));
        for equals in ranked.chunk_by(|a, b| a.0.0 == b.0.0) {
            let eligible: Vec<_> = equals
                .iter()
                .filter(|&&((_, votes), proposal)| self.admits(proposal, votes))
                .map(|&(_, proposal)| proposal)
                .collect();
            let (mut targets, mut suitors) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, usize>::default());
            for proposal in &eligible {
                targets.entry(proposal.recorded).or_default().push(proposal.target.to_owned());
                *suitors.entry(proposal.target).or_default() += usize::from(!proposal.root.0.is_empty());
            }
            for proposal in eligible {
                let (candidates, prefix) = (&targets[&proposal.recorded], &proposal.root.0);
                let is_sole = candidates.len() == 1 && (prefix.is_empty() || suitors[proposal.target] == 1);
                self.places[proposal.recorded] = Some(if is_sole {
                    Place::Mapped(candidates[0].clone())
                } else {
                    Place::Ambiguous(candidates.clone())
                });
                self.has_mapped |= is_sole;
                if !prefix.is_empty() {
                    self.claimed.insert(proposal.target.to_owned());
                    self.learned.extend((is_sole && !self.learned.contains(prefix)).then(|| prefix.clone()));
                }
            }
        }
    }

    fn admits(&self, proposal: &Proposal, votes: usize) -> bool {
        let prefix = &proposal.root.0;
        let is_under_learned_root = self.learned.iter().any(|root| prefix.starts_with(root));
        let is_strong = if is_under_learned_root {
            proposal.suffix > 1 && proposal.covers_target
        } else {
            proposal.suffix > 1 || votes > 1 || !self.has_mapped
        };
        // A relative path that fits whole may be a second spelling of a claimed file.
        self.places[proposal.recorded].is_none()
            && (prefix.is_empty() || is_strong && !self.claimed.contains(proposal.target))
    }
}
