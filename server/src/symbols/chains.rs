//! Gives addresses their lines and inline chains, from a binary that is proved to be the right one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::additions::Additions;
use super::binary::Binary;
use super::candidates::{candidates, debug_folders};
use super::demangle::demangle;
use super::lines::{DebugFile, Level, Lines};
use super::modules::may_be_in_workspace;
use crate::formats::is_same_build;
use crate::languages::{Symbol, identifiers};
use crate::model::recorded::{Frame, Function};
use crate::model::{DebugInfo, Name, Recorded};
use crate::source::{Files, PlacingOptions};

/// With no build id, one frame in this many may disagree with the binary. A profiler that records
/// virtual addresses read the same line tables as we do.
const FRAMES_A_MISMATCH_BY_LINE: usize = 2000;
/// Others may know a function by another of its names.
const FRAMES_A_MISMATCH_BY_NAME: usize = 100;

/// Adds the inline chains of a module's frames, from the first binary that is the recorded one.
pub fn add_chains(
    additions: &mut Additions,
    module: Name,
    files: &Files,
    options: &PlacingOptions,
) -> DebugInfo {
    let profile = additions.recorded;
    let is_wanted =
        |frame: &&Frame| frame.needs_lookup() && profile.functions[frame.function].module == module;
    let frames: FxHashSet<_> = profile.all_frames().filter(is_wanted).copied().collect();
    let (inlined, mut frames): (Vec<_>, Vec<_>) =
        frames.into_iter().partition(|frame| frame.inlined);
    frames.sort_unstable_by_key(|frame| (frame.address, frame.function, frame.file, frame.line));
    let build_id = profile.build_ids.get(&module).map(String::as_str);
    let folders = debug_folders(files, options);
    let mut refusal = DebugInfo::NotFound;
    for (path, _) in candidates(&profile.names[module], build_id, files, options) {
        let Some(binary) = Binary::open(&path, &folders) else {
            continue;
        };
        let ids = build_id.zip(binary.build_id.as_ref());
        let is_rebuilt = ids.is_some_and(|(recorded, actual)| !is_same_build(recorded, actual));
        let debug_file = (!is_rebuilt).then(|| DebugFile::of(&binary)).flatten();
        let found = match debug_file.as_ref().and_then(DebugFile::lines) {
            None if is_rebuilt => Err(DebugInfo::Rebuilt),
            None => Err(DebugInfo::Stripped),
            Some(lines) => locate(profile, &frames, &binary, &lines, ids.is_some())
                .map(|located| (lines, located)),
        };
        let (lines, located) = match found {
            Ok(found) => found,
            Err(reason) => {
                tracing::debug!(binary = ?path, ?reason, "passed over a binary");
                if refusal != DebugInfo::Rebuilt {
                    refusal = reason;
                }
                continue;
            }
        };
        if !has_source(&located, &lines, files, options) {
            return DebugInfo::Unrelated(path);
        }
        let mut expanded = FxHashSet::default();
        for (frame, address) in located {
            if let Some(chain) = chain(additions, frame, address, &lines) {
                additions.run.chains.insert(*frame, chain);
                expanded.insert(frame.address);
            }
        }
        // The chains hold what the producer had expanded itself.
        let replaced = inlined
            .into_iter()
            .filter(|frame| expanded.contains(&frame.address));
        additions
            .run
            .chains
            .extend(replaced.map(|frame| (frame, Vec::new())));
        return DebugInfo::Read(path);
    }
    refusal
}

/// Frames, each with its virtual address.
type Located<'a> = Vec<(&'a Frame, u64)>;

/// Finds the frames in a binary, or says why it is of no use.
fn locate<'a>(
    profile: &Recorded,
    frames: &'a [Frame],
    binary: &Binary,
    lines: &Lines,
    is_proved: bool,
) -> Result<Located<'a>, DebugInfo> {
    let addresses = addresses(profile, frames, binary, lines, is_proved);
    if !is_proved {
        check_agreement(profile, frames, &addresses, lines)?;
    }
    let located = frames
        .iter()
        .zip(addresses)
        .filter_map(|(frame, address)| Some((frame, address?)));
    Ok(located.collect())
}

/// The virtual address of each frame, or `None` where the binary has no such function there.
fn addresses(
    profile: &Recorded,
    frames: &[Frame],
    binary: &Binary,
    lines: &Lines,
    is_proved: bool,
) -> Vec<Option<u64>> {
    let (mut words, mut starts) = (FxHashMap::default(), FxHashMap::default());
    let functions = std::cell::LazyCell::new(|| binary.functions());
    let address = |frame: &Frame| {
        let Function { name, start, .. } = profile.functions[frame.function];
        if profile.about.virtual_addresses {
            return Some(frame.address);
        }
        // A mangled name holds the plain one, operators and constructors aside.
        let word: &String = words.entry(name).or_insert_with(|| {
            let base = Symbol::parse(&demangle(&profile.names[name])).base;
            identifiers(&base)
                .next()
                .map_or("", |(_, word)| word)
                .trim_start_matches("operator")
                .to_owned()
        });
        let has_name = |symbol: &str| {
            symbol.contains(word.as_str()) || demangle(symbol).contains(word.as_str())
        };
        let by_offset = binary.virtual_address(frame.address);
        if start != 0 {
            let find = || {
                let functions = functions.as_ref()?;
                let is_named = |symbol: &str| symbol == &*profile.names[name];
                (functions.find(start, is_named)).or_else(|| functions.find(start, has_name))
            };
            let function = *starts.entry(frame.function).or_insert_with(find);
            return function
                .map(|function| function.wrapping_add(frame.address.wrapping_sub(start)))
                .or(by_offset.filter(|_| is_proved));
        }
        [by_offset, Some(frame.address)]
            .into_iter()
            .flatten()
            .find(|&address| {
                lines
                    .symbol(address)
                    .map_or(is_proved, |name| has_name(&name))
            })
    };
    frames.iter().map(address).collect()
}

/// With no build id, a binary must agree with the recorded symbols and lines.
fn check_agreement(
    profile: &Recorded,
    frames: &[Frame],
    addresses: &[Option<u64>],
    lines: &Lines,
) -> Result<(), DebugInfo> {
    let (mut tested, mut failed) = (0, 0);
    for (frame, &address) in frames.iter().zip(addresses) {
        let name = &profile.names[profile.functions[frame.function].name];
        if name.is_empty()
            || name.contains("@plt")
            || profile.about.virtual_addresses && frame.line == 0
        {
            continue;
        }
        // perf gives a caller the line of the return address, or of the host of an inline chain.
        let has_line = |address| lines.at(address).iter().any(|at| at.line == frame.line);
        tested += 1;
        failed += usize::from(!address.is_some_and(|address| {
            frame.line == 0
                || has_line(address)
                || !profile.about.virtual_addresses && has_line(address.wrapping_add(1))
        }));
    }
    let tolerance = if profile.about.virtual_addresses {
        FRAMES_A_MISMATCH_BY_LINE
    } else {
        FRAMES_A_MISMATCH_BY_NAME
    };
    match tested {
        0 => Err(DebugInfo::Unproved),
        _ if failed * tolerance > tested => Err(DebugInfo::Rebuilt),
        _ => Ok(()),
    }
}

/// Whether any line at these addresses may be in the workspace.
fn has_source(located: &Located, lines: &Lines, files: &Files, options: &PlacingOptions) -> bool {
    let mut seen = FxHashSet::default();
    let levels = located.iter().flat_map(|&(_, address)| lines.at(address));
    (levels.map(|level| level.file))
        .filter(|path| !path.is_empty() && seen.insert(path.clone()))
        .any(|path| may_be_in_workspace(&path, false, files, options))
}

/// The frames at an address, outermost first.
fn chain(
    additions: &mut Additions,
    recorded: &Frame,
    address: u64,
    lines: &Lines,
) -> Option<Vec<Frame>> {
    let found = lines.at(address);
    let host = additions.recorded.functions[recorded.function];
    let convert = |(depth, level): (usize, &Level)| {
        let (file, line) = (additions.run.names.name(&level.file), level.line);
        let function = if depth == 0 && host.name != Name::UNKNOWN {
            recorded.function
        } else {
            let name = additions.run.names.name(&level.function);
            additions.function(Function {
                name,
                file,
                module: host.module,
                ..Function::default()
            })
        };
        Frame {
            function,
            file,
            line,
            ..Frame::default()
        }
    };
    Some(found.iter().rev().enumerate().map(convert).collect())
        .filter(|chain: &Vec<_>| !chain.is_empty())
}
