//! Gives addresses their lines and inline chains, from a binary that is proved to be the recorded one.

use addr2line::Loader;
use rustc_hash::{FxHashMap, FxHashSet};

use super::binary::{self, Binary};
use super::paths::Place;
use super::recorded::{base_name, is_library, is_system_module, normalise};
use super::resolve::Expansions;
use super::search::identifiers;
use super::{Files, Options};
use crate::model::symbol::{Symbol, demangle};
use crate::model::recorded::{Frame, Function};
use crate::model::{Name, Recorded};

#[derive(Default)]
pub struct Remarks {
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// The modules that have addresses and may have source in the workspace.
pub fn modules(profile: &Recorded, places: &FxHashMap<Name, Place>, files: &Files) -> Vec<Name> {
    let mut uses = FxHashSet::default();
    let mut last = None;
    for frame in profile.all_frames().filter(|frame| {
        frame.address != 0 && !frame.is_resolved && last.replace((frame.function, frame.file)) != Some((frame.function, frame.file))
    }) {
        uses.insert((profile.functions[frame.function].module, frame.file));
    }
    // Valgrind has read the debug information already: a file that it does not know, we would not.
    let may_be_ours = |&(module, file): &(Name, Name)| match places.get(&file) {
        Some(place) => matches!(place, Place::Mapped(_)),
        None => {
            !profile.about.virtual_addresses
                && !is_system_module(&profile.names[module])
                && files.sources().next().is_some()
        }
    };
    let mut modules: Vec<_> = uses
        .into_iter()
        .filter(may_be_ours)
        .map(|(module, _)| module)
        .filter(|&module| module != Name::UNKNOWN)
        .collect();
    modules.sort_unstable();
    modules.dedup();
    modules
}

pub fn expand(
    profile: &mut Recorded,
    module: Name,
    files: &Files,
    options: &Options,
    expansions: &mut Expansions,
    remarks: &mut Remarks,
) {
    let path = profile.names[module].to_string();
    let frames: FxHashSet<_> = profile
        .all_frames()
        .filter(|frame| frame.address != 0 && !frame.is_resolved && profile.functions[frame.function].module == module)
        .copied()
        .collect();
    let (inlined, mut frames): (Vec<_>, Vec<_>) = frames.into_iter().partition(|frame| frame.inlined);
    frames.sort_unstable_by_key(|frame| (frame.address, frame.function, frame.file, frame.line));
    let build_id = profile.build_ids.get(&module);
    let folders: Vec<_> = options.binaries.iter().map(|path| files.root().join(path)).collect();
    let mut problem = None;
    for binary in binary::candidates(&path, build_id.is_some(), files, options)
        .iter()
        .filter_map(|path| Binary::open(path, &folders))
    {
        // perf pads a short id with zeros.
        let has_build_id =
            build_id.zip(binary.build_id.as_ref()).map(|(recorded, actual)| recorded.starts_with(actual));
        let Some(loader) =
            binary.debug_file.as_ref().and_then(|path| Loader::new(path).ok()).filter(|_| has_build_id != Some(false))
        else {
            problem.get_or_insert(if has_build_id == Some(false) {
                Problem::Rebuilt
            } else {
                Problem::NoDebugInformation
            });
            continue;
        };
        let addresses = addresses(profile, &frames, &binary, &loader, has_build_id.is_some());
        if has_build_id.is_none() && !agrees(profile, &frames, &addresses, &loader) {
            problem = Some(Problem::Rebuilt);
            continue;
        }
        let located: Vec<_> =
            frames.iter().zip(addresses).filter_map(|(frame, address)| Some((frame, address?))).collect();
        if has_source(&located, &loader, files) {
            let mut expanded = FxHashSet::default();
            for (frame, address) in located {
                if let Some(chain) = chain(profile, frame, address, &loader) {
                    expansions.insert(*frame, chain);
                    expanded.insert(frame.address);
                }
            }
            // The chains hold what the producer had expanded itself.
            expansions.extend(
                inlined.into_iter().filter(|frame| expanded.contains(&frame.address)).map(|frame| (frame, Vec::new())),
            );
        }
        return;
    }
    match problem {
        Some(Problem::Rebuilt) => remarks.warnings.push(format!(
            "{path} was rebuilt since the recording, so it is not used for lines; \
             record again, or name the old build in `binaries`"
        )),
        Some(Problem::NoDebugInformation) => remarks
            .notes
            .push(format!("{path} has no debug information; if it is yours, build with `-g` (Cargo: `debug = true`)")),
        None if path.ends_with(".map") || !path.starts_with('/') || path.starts_with("//") => {}
        None => remarks.notes.push(format!(
            "{path} was not found, so its addresses give no lines or inlined calls; name it in `binaries`"
        )),
    }
}

enum Problem {
    Rebuilt,
    NoDebugInformation,
}

/// The virtual address of each frame, or `None` where the binary has no such function there.
fn addresses(
    profile: &Recorded,
    frames: &[Frame],
    binary: &Binary,
    loader: &Loader,
    is_proved: bool,
) -> Vec<Option<u64>> {
    let (mut words, mut starts) = (FxHashMap::default(), FxHashMap::default());
    let address = |frame: &Frame| {
        let Function { name, start, .. } = profile.functions[frame.function];
        if profile.about.virtual_addresses {
            return Some(frame.address);
        }
        // A mangled name holds the plain one, operators and constructors aside.
        let word: &String = words.entry(name).or_insert_with(|| {
            let base = Symbol::parse(&demangle(&profile.names[name])).base;
            identifiers(&base).next().map_or("", |(_, word)| word).trim_start_matches("operator").to_owned()
        });
        let has_name = |symbol: &str| symbol.contains(word.as_str()) || demangle(symbol).contains(word.as_str());
        let by_offset = binary.virtual_address(frame.address);
        if start != 0 {
            let function = *starts.entry(frame.function).or_insert_with(|| binary.function(start, has_name));
            return function
                .map(|function| function.wrapping_add(frame.address.wrapping_sub(start)))
                .or(by_offset.filter(|_| is_proved));
        }
        [by_offset, Some(frame.address)]
            .into_iter()
            .flatten()
            .find(|&address| loader.find_symbol(address).map_or(is_proved, has_name))
    };
    frames.iter().map(address).collect()
}

/// With no build id, a binary must agree with the recorded symbols and lines.
fn agrees(profile: &Recorded, frames: &[Frame], addresses: &[Option<u64>], loader: &Loader) -> bool {
    let (mut tested, mut failed) = (0, 0);
    for (frame, &address) in frames.iter().zip(addresses) {
        let name = &profile.names[profile.functions[frame.function].name];
        if name.is_empty() || name.contains("@plt") || profile.about.virtual_addresses && frame.line == 0 {
            continue;
        }
        // perf gives a caller the line of the return address, or of the host of an inline chain.
        let has_line = |address| lines_at(address, loader).contains(&frame.line);
        tested += 1;
        failed += usize::from(!address.is_some_and(|address| {
            frame.line == 0
                || has_line(address)
                || !profile.about.virtual_addresses && has_line(address.wrapping_add(1))
        }));
    }
    // Valgrind and we read the same tables. perf may know a function by another of its names.
    tested > 0 && failed * if profile.about.virtual_addresses { 2000 } else { 100 } <= tested
}

fn lines_at(address: u64, loader: &Loader) -> Vec<u32> {
    let Ok(mut frames) = loader.find_frames(address) else { return Vec::new() };
    std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| frame.location?.line).collect()
}

fn has_source(located: &[(&Frame, u64)], loader: &Loader, files: &Files) -> bool {
    let mut seen = FxHashSet::default();
    let paths = located.iter().flat_map(|&(_, address)| {
        let mut frames = loader.find_frames(address).ok();
        std::iter::from_fn(move || frames.as_mut()?.next().ok()?).filter_map(|frame| frame.location?.file)
    });
    paths.filter(|&path| seen.insert(path)).any(|path| {
        files.inside(path).is_some() || !is_library(&normalise(path)) && !files.named(base_name(path)).is_empty()
    })
}

/// The frames at an address, outermost first.
fn chain(profile: &mut Recorded, recorded: &Frame, address: u64, loader: &Loader) -> Option<Vec<Frame>> {
    let mut frames = loader.find_frames(address).ok()?;
    let found: Vec<_> = std::iter::from_fn(|| frames.next().ok()?).collect();
    let host = profile.functions[recorded.function];
    let convert = |(depth, frame): (usize, &addr2line::Frame<_>)| {
        let file = profile.names.name(frame.location.as_ref().and_then(|location| location.file).unwrap_or(""));
        let line = frame.location.as_ref().and_then(|location| location.line).unwrap_or(0);
        let function = if depth == 0 && host.name != Name::UNKNOWN {
            recorded.function
        } else {
            let name = frame.function.as_ref().and_then(|function| function.raw_name().ok()).unwrap_or_default();
            let name = profile.names.name(&name);
            profile.functions.intern(Function { name, file, module: host.module, ..Function::default() })
        };
        Frame { function, file, line, ..Frame::default() }
    };
    Some(found.iter().rev().enumerate().map(convert).collect()).filter(|chain: &Vec<_>| !chain.is_empty())
}
