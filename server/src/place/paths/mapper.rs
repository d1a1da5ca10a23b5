//! Decides among the workspace files that a recorded one may be.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::look_alikes::Likeness;
use super::proposals::Proposal;
use super::recorded_files::RecordedFile;
use crate::languages::{is_library, is_vendored, may_be_standard_library, standard_library_root};
use crate::model::paths::{apply_map, is_absolute};
use crate::model::{MappedBy, Missing, Names};
use crate::place::findings::PathMatch;
use crate::source::{Files, Texts, parse_all};

/// The decisions so far, and what they imply for the paths that are left.
pub struct Mapper<'a> {
    recorded: &'a [RecordedFile],
    /// The profile has bare file names, which may lie in any folder.
    base_names: bool,
    /// By recorded file.
    matches: Vec<Option<PathMatch>>,
    /// The files that a recorded root accounts for. No other recorded file may take them.
    claimed: FxHashSet<PathBuf>,
    /// The recorded roots that are known to stand for a workspace folder.
    learned: FxHashSet<String>,
    has_mapped: bool,
}

/// How much speaks for a root.
#[derive(Clone, Copy, Default)]
struct Support {
    score: usize,
    files: usize,
}

impl<'a> Mapper<'a> {
    pub fn new(recorded: &'a [RecordedFile], base_names: bool) -> Self {
        Self {
            recorded,
            base_names,
            matches: vec![None; recorded.len()],
            claimed: FxHashSet::default(),
            learned: FxHashSet::default(),
            has_mapped: false,
        }
    }

    pub fn has_mapped(&self) -> bool {
        self.has_mapped
    }

    /// Decides the paths that need no guess, and returns the indexes of the others.
    pub fn map_directly(
        &mut self,
        files: &Files,
        path_map: &[(String, String)],
        import_paths: &[(String, String)],
    ) -> Vec<usize> {
        let prefixes = [import_paths, path_map].concat();
        for (index, file) in self.recorded.iter().enumerate() {
            let path = &file.path;
            let replaced = apply_map(path, &prefixes);
            let is_trusted = is_absolute(path) || !(self.base_names || file.is_system());
            let (found, by) = match &replaced {
                Some(new) if replaced == apply_map(path, path_map) => {
                    (files.inside(new), MappedBy::Setting)
                }
                Some(new) => (files.inside(new), MappedBy::Manifest),
                None => (
                    files.inside(path).filter(|_| is_trusted),
                    MappedBy::SamePath,
                ),
            };
            self.matches[index] = match (found, replaced) {
                (Some(found), replaced) => {
                    if replaced.is_some() || is_absolute(path) {
                        self.claimed.insert(found.clone());
                    }
                    self.has_mapped = true;
                    Some(PathMatch::Mapped(found, by))
                }
                _ if is_library(path) => Some(PathMatch::Library),
                (_, Some(new)) if by == MappedBy::Setting => {
                    Some(PathMatch::Missing(Missing::MappedAway(new)))
                }
                (_, replaced) => (replaced.is_some() || Path::new(path).starts_with(files.root()))
                    .then_some(PathMatch::Missing(Missing::Deleted)),
            };
        }
        (0..self.matches.len())
            .filter(|&index| self.matches[index].is_none())
            .collect()
    }

    /// Decides the paths that the others show to be a library's, and returns those that are left.
    pub fn set_libraries_aside(
        &mut self,
        mut undecided: Vec<usize>,
        names: &Names,
        texts: &mut Texts,
    ) -> Vec<usize> {
        let roots = self.recorded.iter().filter_map(|file| {
            let mut functions = file.functions.iter();
            functions.find_map(|&(name, _)| standard_library_root(&file.path, &names[name]))
        });
        let roots: FxHashSet<_> = roots.collect();
        // Where the user's own paths start with an import path, those that do not are not theirs.
        let has_import_paths = self
            .matches
            .iter()
            .any(|found| matches!(found, Some(PathMatch::Mapped(_, MappedBy::Manifest))));
        let to_check = (self.recorded.iter().zip(&self.matches))
            .filter(|(file, _)| file.may_be_shortened())
            .filter_map(|(_, found)| found.as_ref()?.file());
        parse_all(to_check.map(|path| texts.get(path)).collect());
        for (index, file) in self.recorded.iter().enumerate() {
            let is_unqualified =
                has_import_paths && file.may_be_shortened() && may_be_standard_library(&file.path);
            match &self.matches[index] {
                None if is_unqualified || roots.iter().any(|root| file.path.starts_with(root)) => {}
                Some(PathMatch::Mapped(_, MappedBy::SamePath)) if is_unqualified => {}
                Some(PathMatch::Mapped(target, MappedBy::SamePath))
                    if file.may_be_shortened()
                        && Likeness::new(file, target, names, texts).rules_out_same_path() =>
                {
                    self.matches[index] = None;
                    undecided.push(index);
                    continue;
                }
                _ => continue,
            }
            self.matches[index] = Some(PathMatch::Library);
        }
        undecided.retain(|&index| self.matches[index].is_none());
        undecided
    }

    pub fn leave(&mut self, recorded: usize, why: Missing) {
        self.matches[recorded] = Some(PathMatch::Missing(why));
    }

    /// Accepts proposals root by root, the best supported first.
    pub fn accept_best(&mut self, proposals: &[Proposal]) {
        let mut by_root = FxHashMap::<_, Support>::default();
        for proposal in proposals.iter().filter(|proposal| !proposal.contradicted) {
            let support = by_root.entry(&proposal.root).or_default();
            support.score += proposal.score();
            support.files += 1;
        }
        let support_of = |proposal: &Proposal| match proposal.root.recorded.as_str() {
            // Bare names share no root, so one says nothing of the folder of another.
            "" if self.base_names => Support {
                score: proposal.score(),
                files: 1,
            },
            _ => by_root.get(&proposal.root).copied().unwrap_or_default(),
        };
        let mut ranked: Vec<_> = proposals
            .iter()
            .map(|proposal| (support_of(proposal), proposal))
            .collect();
        ranked.retain(|(support, _)| support.score > 0);
        ranked.sort_by_key(|(support, _)| std::cmp::Reverse(support.score));
        for equals in ranked.chunk_by(|(a, _), (b, _)| a.score == b.score) {
            let admitted = equals
                .iter()
                .filter(|(support, proposal)| self.admits(proposal, *support));
            self.accept(&admitted.map(|&(_, proposal)| proposal).collect::<Vec<_>>());
        }
    }

    fn admits(&self, proposal: &Proposal, support: Support) -> bool {
        let prefix = &proposal.root.recorded;
        let mut folders = prefix.match_indices('/').map(|(at, _)| &prefix[..=at]);
        let is_under_learned_root = folders.any(|folder| self.learned.contains(folder));
        let is_strong = if is_under_learned_root {
            proposal.suffix > 1 && proposal.covers_target
        } else {
            proposal.suffix > 1 || support.files > 1 || !self.has_mapped
        };
        // A relative path that fits whole may be a second spelling of a claimed file.
        self.matches[proposal.recorded].is_none()
            && (prefix.is_empty() || is_strong && !self.claimed.contains(proposal.target))
    }

    /// Takes equally supported proposals. Those that compete for a path or a file are ambiguous.
    fn accept(&mut self, equals: &[&Proposal]) {
        let mut targets = FxHashMap::<_, Vec<_>>::default();
        let mut claims = FxHashMap::<_, usize>::default();
        for proposal in equals {
            targets
                .entry(proposal.recorded)
                .or_default()
                .push(proposal.target.to_owned());
            *claims.entry(proposal.target).or_default() +=
                usize::from(!proposal.root.recorded.is_empty());
        }
        for proposal in equals {
            let (candidates, prefix) = (&targets[&proposal.recorded], &proposal.root.recorded);
            let is_sole =
                candidates.len() == 1 && (prefix.is_empty() || claims[proposal.target] == 1);
            self.matches[proposal.recorded].get_or_insert_with(|| match is_sole {
                true => PathMatch::Mapped(candidates[0].clone(), MappedBy::Suffix(prefix.clone())),
                false => PathMatch::Ambiguous(candidates.clone()),
            });
            self.has_mapped |= is_sole;
            if !prefix.is_empty() {
                self.claimed.insert(proposal.target.to_owned());
                self.learned.extend(is_sole.then(|| prefix.clone()));
            }
        }
    }

    /// The match of each recorded file. `proposals` say why those that are left have none.
    pub fn finish<'p>(self, proposals: impl Iterator<Item = &'p Proposal<'p>>) -> Vec<PathMatch> {
        let mut reasons = vec![Missing::NoSuchName; self.recorded.len()];
        for proposal in proposals {
            let reason = &mut reasons[proposal.recorded];
            if *reason != Missing::OtherFolder {
                *reason = if proposal.contradicted {
                    Missing::LacksFunctions
                } else {
                    Missing::OtherFolder
                };
            }
        }
        let outcome = |((file, decided), reason): ((&RecordedFile, Option<PathMatch>), Missing)| {
            let is_library =
                file.is_system() || may_be_standard_library(&file.path) || is_vendored(&file.path);
            decided.unwrap_or(if is_library {
                PathMatch::Library
            } else {
                PathMatch::Missing(reason)
            })
        };
        self.recorded
            .iter()
            .zip(self.matches)
            .zip(reasons)
            .map(outcome)
            .collect()
    }
}
