//! Maps recorded paths onto workspace files. Better no file than a look-alike.

mod mapper;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::spellings;
use super::recorded::{base_name, has_drive, is_absolute, is_glibc_source, is_go_library, is_system_module, normalise};
use super::search::identifiers;
use super::{Files, Options, read_text};
use crate::model::symbol::{Symbol, demangle};
use crate::model::recorded::Frame;
use crate::model::{Name, Recorded};
use mapper::Mapper;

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
struct RecordedFile {
    path: String,
    /// Some functions that the profile says are in it.
    functions: Vec<Name>,
    in_system_module: bool,
    in_other_module: bool,
}

impl RecordedFile {
    fn is_system(&self) -> bool {
        self.in_system_module && !self.in_other_module
    }

    /// What it is if no workspace file fits.
    fn place_outside(&self) -> Place {
        if self.is_system() || is_go_library(&self.path) { Place::Library } else { Place::Missing }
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

impl Proposal<'_> {
    fn score(&self) -> usize {
        if self.contradicted { 0 } else { 2 * self.suffix + 1 }
    }
}

/// The place of each file that `frames` and their functions name.
pub fn map<'a>(
    profile: &Recorded,
    frames: impl Iterator<Item = &'a Frame>,
    files: &Files,
    options: &Options,
) -> FxHashMap<Name, Place> {
    let (recorded, spellings) = gather(profile, frames);
    let mut path_map = go_modules(&recorded, files);
    path_map.extend(options.path_map.iter().cloned());
    let mut mapper = Mapper::new(recorded.len());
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

fn gather<'a>(profile: &Recorded, frames: impl Iterator<Item = &'a Frame>) -> (Vec<RecordedFile>, FxHashMap<Name, usize>) {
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
        (Vec::<RecordedFile>::new(), FxHashMap::default(), FxHashMap::default());
    let mut system = FxHashMap::default();
    for (file, module, function) in uses {
        let index = *spellings.entry(file).or_insert_with(|| {
            *by_path.entry(normalise(&profile.names[file])).or_insert_with_key(|path| {
                recorded.push(RecordedFile { path: path.clone(), ..RecordedFile::default() });
                recorded.len() - 1
            })
        });
        let (is_glibc, file) = (is_glibc_source(&profile.names[file]), &mut recorded[index]);
        let is_system = *system.entry(module).or_insert_with(|| is_system_module(&profile.names[module]));
        file.in_system_module |= is_system || is_glibc;
        file.in_other_module |= !is_system && !is_glibc && module != Name::UNKNOWN;
        file.functions.extend((function != Name::UNKNOWN && file.functions.len() < 32).then_some(function));
    }
    (recorded, spellings)
}

/// Go may record `module path/file.go`.
fn go_modules(recorded: &[RecordedFile], files: &Files) -> Vec<(String, String)> {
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

fn propose<'a>(recorded: usize, file: &RecordedFile, files: &'a Files, profile: &Recorded) -> Vec<Proposal<'a>> {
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
        let bases = file.functions.iter().map(|&name| Symbol::parse(&demangle(&profile.names[name])).base);
        let names: FxHashSet<_> = bases
            .filter(|base| identifiers(base).map(|(_, word)| word).eq([&**base]))
            .flat_map(|base| spellings(&base))
            .map(|name| name.to_lowercase())
            .collect();
        for proposal in proposals.iter_mut().filter(|proposal| proposal.suffix == 1 && !names.is_empty()) {
            let text = read_text(proposal.target).unwrap_or_default().to_lowercase();
            proposal.contradicted = !identifiers(&text).any(|(_, word)| names.contains(word));
        }
    }
    proposals
}
