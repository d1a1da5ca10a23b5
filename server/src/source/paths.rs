//! Maps recorded paths onto workspace files. Better no file than a look-alike.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::recorded::{apply_map, base_name, has_drive, is_absolute, is_library, normalise};
use super::search::identifiers;
use super::{Files, Options, read_text};
use crate::profile::symbol::Symbol;
use crate::profile::{Frame, Name, Profile};

/// With more files of one name than this, only those with the longest suffixes compete.
const MAX_RIVALS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Mapped(PathBuf),
    Ambiguous(Vec<PathBuf>),
    Missing,
    Library,
}

/// A recorded file, under all its spellings.
#[derive(Default)]
struct Recorded {
    path: String,
    /// Some functions that the profile says are in it.
    functions: Vec<Name>,
    in_system_module: bool,
    in_other_module: bool,
}

impl Recorded {
    fn is_system(&self) -> bool {
        self.in_system_module && !self.in_other_module
    }

    /// What it is if no workspace file fits.
    fn place_outside(&self) -> Place {
        // Go's standard library is under GOROOT, or under `-trimpath` has no host in its path.
        let first = self.path.split('/').next().unwrap_or("");
        let is_go_library = self.path.ends_with(".go")
            && (self.path.contains("/go/src/") && !self.path.contains(".com/")
                || !first.is_empty() && !first.contains(['.', ':']));
        if self.is_system() || is_go_library { Place::Library } else { Place::Missing }
    }
}

/// That a recorded file is a workspace file, since they end alike.
struct Proposal<'a> {
    recorded: usize,
    target: &'a Path,
    /// The number of components that agree.
    suffix: usize,
    /// What is left of each path: the recorded root, and the folder that it stands for.
    root: (String, &'a Path),
    covers_target: bool,
    /// Only the names agree, and the target holds none of the recorded functions.
    contradicted: bool,
}

/// The place of each file that `frames` and their functions name.
pub fn map<'a>(
    profile: &Profile,
    frames: impl Iterator<Item = &'a Frame>,
    files: &Files,
    options: &Options,
) -> FxHashMap<Name, Place> {
    let (recorded, spellings) = gather(profile, frames);
    let mut path_map = go_modules(&recorded, files);
    path_map.extend(options.path_map.iter().cloned());
    let mut mapper = Mapper {
        places: vec![None; recorded.len()],
        claimed: FxHashSet::default(),
        learned: Vec::new(),
        has_mapped: false,
    };
    for (index, file) in recorded.iter().enumerate() {
        mapper.places[index] = mapper.place_directly(file, files, &path_map, profile.about.base_names);
    }
    let proposals = recorded.iter().enumerate().filter(|&(index, _)| mapper.places[index].is_none());
    let proposals = proposals.flat_map(|(index, file)| propose(index, file, files, profile));
    // Another folder of the editor competes only if the profile's own has none of its source.
    let (own, foreign): (Vec<_>, Vec<_>) = proposals.partition(|proposal| proposal.target.starts_with(files.root()));
    mapper.settle(&own, profile.about.base_names);
    if !mapper.has_mapped {
        mapper.settle(&foreign, profile.about.base_names);
    }
    spellings
        .into_iter()
        .map(|(name, index)| (name, mapper.places[index].clone().unwrap_or_else(|| recorded[index].place_outside())))
        .collect()
}

fn gather<'a>(profile: &Profile, frames: impl Iterator<Item = &'a Frame>) -> (Vec<Recorded>, FxHashMap<Name, usize>) {
    let mut uses = FxHashSet::default();
    let mut last = None;
    for frame in frames.filter(|frame| last.replace((frame.function, frame.file)) != Some((frame.function, frame.file)))
    {
        uses.insert((frame.file, profile.functions[frame.function].module, Name::UNKNOWN));
    }
    uses.extend(profile.functions.keys().iter().map(|function| (function.file, function.module, function.name)));
    let mut uses: Vec<_> = uses.into_iter().filter(|&(file, ..)| file != Name::UNKNOWN).collect();
    uses.sort_unstable();
    let (mut recorded, mut by_path, mut spellings) =
        (Vec::<Recorded>::new(), FxHashMap::default(), FxHashMap::default());
    let mut system = FxHashMap::default();
    for (file, module, function) in uses {
        let index = *spellings.entry(file).or_insert_with(|| {
            *by_path.entry(normalise(&profile.names[file])).or_insert_with_key(|path| {
                recorded.push(Recorded { path: path.clone(), ..Recorded::default() });
                recorded.len() - 1
            })
        });
        let (is_glibc, file) = (super::recorded::is_glibc_source(&profile.names[file]), &mut recorded[index]);
        let is_system =
            *system.entry(module).or_insert_with(|| super::recorded::is_system_module(&profile.names[module]));
        file.in_system_module |= is_system || is_glibc;
        file.in_other_module |= !is_system && !is_glibc && module != Name::UNKNOWN;
        file.functions.extend((function != Name::UNKNOWN && file.functions.len() < 32).then_some(function));
    }
    (recorded, spellings)
}

/// Go may record `module path/file.go`.
fn go_modules(recorded: &[Recorded], files: &Files) -> Vec<(String, String)> {
    if !recorded.iter().any(|file| file.path.ends_with(".go") && !is_absolute(&file.path)) {
        return Vec::new();
    }
    let module = |manifest: &PathBuf| {
        let name = read_text(manifest)?.lines().find_map(|row| {
            Some(row.strip_prefix("module")?.split_whitespace().next()?.trim_matches('"').to_owned())
        })?;
        Some((name, manifest.parent()?.to_string_lossy().into_owned()))
    };
    files.named("go.mod").iter().filter_map(module).collect()
}

fn propose<'a>(recorded: usize, file: &Recorded, files: &'a Files, profile: &Profile) -> Vec<Proposal<'a>> {
    let parts: Vec<_> = file.path.split('/').filter(|&part| part != "..").collect();
    let is_system = file.is_system();
    let proposal = |target: &'a PathBuf| {
        let relative = files.relative(target);
        let same = |(ours, theirs): &(&str, &&str)| {
            ours == *theirs || has_drive(&file.path) && ours.eq_ignore_ascii_case(theirs)
        };
        let suffix = relative.rsplit('/').zip(parts.iter().rev()).take_while(same).count();
        let mut prefix = parts[..parts.len() - suffix].join("/");
        prefix.extend((suffix < parts.len()).then_some('/'));
        let root = (prefix, target.ancestors().nth(suffix)?);
        // glibc records paths such as `./malloc/malloc.c`, which many a project would match.
        let is_plausible = suffix > usize::from(is_system) && (is_absolute(&file.path) || !is_system);
        is_plausible.then(|| Proposal {
            recorded,
            target,
            suffix,
            root,
            covers_target: suffix == relative.split('/').count(),
            contradicted: false,
        })
    };
    let mut proposals: Vec<_> = files.named(base_name(&file.path)).iter().filter_map(proposal).collect();
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.suffix));
    if let Some(cut) =
        proposals.get(MAX_RIVALS).map(|proposal| proposal.suffix).filter(|&cut| cut < proposals[0].suffix)
    {
        proposals.retain(|proposal| proposal.suffix > cut);
    }
    if proposals.len() <= MAX_RIVALS && proposals.iter().any(|proposal| proposal.suffix == 1) {
        let bases = file
            .functions
            .iter()
            .map(|&name| Symbol::parse(&crate::profile::symbol::demangle(&profile.names[name])).base);
        let names: FxHashSet<_> = bases
            .filter(|base| identifiers(base).map(|(_, word)| word).eq([&**base]))
            .flat_map(|base| super::matching::spellings(&base))
            .map(|name| name.to_lowercase())
            .collect();
        for proposal in proposals.iter_mut().filter(|proposal| proposal.suffix == 1 && !names.is_empty()) {
            let text = read_text(proposal.target).unwrap_or_default().to_lowercase();
            proposal.contradicted = !identifiers(&text).any(|(_, word)| names.contains(word));
        }
    }
    proposals
}

struct Mapper {
    places: Vec<Option<Place>>,
    /// The files that a recorded root accounts for. No other recorded file may take them.
    claimed: FxHashSet<PathBuf>,
    learned: Vec<String>,
    has_mapped: bool,
}

impl Mapper {
    fn place_directly(
        &mut self,
        file: &Recorded,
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
    fn settle(&mut self, proposals: &[Proposal], base_names: bool) {
        let mut support = FxHashMap::<_, (usize, usize)>::default();
        for proposal in proposals.iter().filter(|proposal| !proposal.contradicted) {
            let (score, votes) = support.entry(&proposal.root).or_default();
            (*score, *votes) = (*score + 2 * proposal.suffix + 1, *votes + 1);
        }
        let support_of = |proposal: &Proposal| match proposal.root.0.as_str() {
            // Bare names share no root, so one says nothing of the folder of another.
            "" if base_names => ((2 * proposal.suffix + 1) * usize::from(!proposal.contradicted), 1),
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
