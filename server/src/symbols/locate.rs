//! Finds a module's recorded addresses in a binary that is proved to be the right one.
//!
//! A build id is proof. Without one, the binary must agree with nearly all the names and lines that
//! the profile has. Profilers record virtual addresses, offsets into the file, or addresses at run
//! time, so each frame's virtual address is worked out first.

use std::path::Path;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::demangle::demangle;
use crate::binaries::{Binaries, Binary, Lead, Lines, is_same_build};
use crate::languages::{Symbol, identifiers};
use crate::model::recorded::{Frame, Function};
use crate::model::{DebugInfo, Name, Run};

/// With no build id, one frame in this many may disagree with the binary. A profiler that records
/// virtual addresses read the same line tables as we do.
const FRAMES_A_MISMATCH_BY_LINE: usize = 2000;
/// Other profilers may know a function by another of its names.
const FRAMES_A_MISMATCH_BY_NAME: usize = 100;

/// The bits of an address that say where in its page it is.
const PAGE: u64 = 0xfff;

/// Files that were copied together have dates this close, in any order.
const COPYING: Duration = Duration::from_secs(60);

/// What the binary is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Lines,
    Code,
}

/// A module's binary, and where its frames are in it.
pub struct Located<'a> {
    pub binary: &'a Binary,
    pub lines: Lines<'a>,
    /// Each with its virtual address.
    pub frames: Vec<(Frame, u64)>,
    /// The frames that the profiler itself expanded from the addresses of the others.
    pub inlined: Vec<Frame>,
}

/// The first binary that is the recorded one, or else why none is of use.
pub fn locate<'a>(
    run: &Run,
    module: Name,
    need: Need,
    binaries: &'a Binaries,
) -> Result<Located<'a>, DebugInfo> {
    let is_wanted = |frame: &&Frame| {
        (frame.needs_lookup() || need == Need::Code && frame.address != 0)
            && run.function(frame.function).module == module
    };
    let frames: FxHashSet<_> = run
        .recorded()
        .all_frames()
        .filter(is_wanted)
        .copied()
        .collect();
    let (inlined, mut frames): (Vec<_>, Vec<_>) =
        frames.into_iter().partition(|frame| frame.inlined);
    frames.sort_unstable_by_key(|frame| (frame.address, frame.function, frame.file, frame.line));
    let build_id = run.recorded().build_ids.get(&module).map(String::as_str);
    let mut refusal = DebugInfo::NotFound;
    let candidates = binaries.candidates(&run.names[module], build_id);
    for (binary, lead) in candidates.filter(|(binary, _)| binary.has_code || need == Need::Lines) {
        let path = binary.path();
        let check = || {
            let ids = build_id.zip(binary.build_id.as_ref());
            if ids.is_some_and(|(recorded, actual)| !is_same_build(recorded, actual)) {
                return Err(DebugInfo::Rebuilt);
            }
            if ids.is_none() && need == Need::Code && is_newer(run, module, path, lead) {
                return Err(DebugInfo::Rebuilt);
            }
            if !(binary.has_debug_info() || need == Need::Code && ids.is_some()) {
                return Err(DebugInfo::Stripped);
            }
            let lines = Lines::of(binary).ok_or(DebugInfo::Stripped)?;
            let addresses = addresses(run, &frames, binary, &lines, ids.is_some());
            if ids.is_none() {
                check_agreement(run, &frames, &addresses, &lines)?;
            }
            Ok((lines, addresses))
        };
        match check() {
            Ok((lines, addresses)) => {
                let all = frames.into_iter().zip(addresses);
                let frames = all
                    .filter_map(|(frame, address)| Some((frame, address?)))
                    .collect();
                return Ok(Located {
                    binary,
                    lines,
                    frames,
                    inlined,
                });
            }
            Err(reason) => {
                tracing::debug!(binary = ?path, ?reason, "passed over a binary");
                if binary.has_changed() {
                    refusal = DebugInfo::Rebuilt;
                } else if refusal != DebugInfo::Rebuilt {
                    refusal = reason;
                }
            }
        }
    }
    Err(refusal)
}

/// A rebuild can change instructions and keep every address and line, so only the date tells.
fn is_newer(run: &Run, module: Name, path: &Path, lead: Lead) -> bool {
    let is_in_place = dunce::canonicalize(&*run.names[module]).is_ok_and(|real| real == path);
    let leeway = match lead {
        Lead::Guess | Lead::Setting if is_in_place => Duration::ZERO,
        Lead::Guess => COPYING,
        Lead::Setting | Lead::Held => return false,
    };
    let built = path.metadata().and_then(|file| file.modified()).ok();
    (built.zip(run.provenance.recorded_at))
        .is_some_and(|(built, ran)| built.duration_since(ran).is_ok_and(|later| later > leeway))
}

/// The virtual address of each frame, or `None` where the binary has no such function there.
fn addresses(
    run: &Run,
    frames: &[Frame],
    binary: &Binary,
    lines: &Lines,
    is_proved: bool,
) -> Vec<Option<u64>> {
    let (mut words, mut starts) = (FxHashMap::default(), FxHashMap::default());
    let functions = std::cell::LazyCell::new(|| Functions::of(binary));
    let address = |frame: &Frame| {
        let Function { name, start, .. } = run.function(frame.function);
        if run.about().virtual_addresses {
            return Some(frame.address);
        }
        // A mangled name holds the plain one, operators and constructors aside.
        let word: &String = words.entry(name).or_insert_with(|| {
            let base = Symbol::parse(&demangle(&run.names[name])).base;
            identifiers(&base)
                .next()
                .map_or("", |(_, word)| word)
                .trim_start_matches("operator")
                .to_owned()
        });
        let has_name = |symbol: &str| {
            symbol.contains(word.as_str()) || demangle(symbol).contains(word.as_str())
        };
        let by_offset = binary.layout.virtual_address(frame.address);
        if start != 0 {
            let find = || {
                let functions = functions.as_ref()?;
                let is_named = |symbol: &str| symbol == &*run.names[name];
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

/// Where a binary's functions start.
struct Functions<'a> {
    binary: &'a Binary,
    /// By the address within a page, which loading never changes.
    by_page_offset: FxHashMap<u64, Vec<(u64, &'a str)>>,
}

impl<'a> Functions<'a> {
    fn of(binary: &'a Binary) -> Option<Self> {
        let mut by_page_offset = FxHashMap::<_, Vec<_>>::default();
        for (address, name) in binary.functions()? {
            by_page_offset
                .entry(address & PAGE)
                .or_default()
                .push((address, name));
        }
        Some(Self {
            binary,
            by_page_offset,
        })
    }

    /// The virtual address of a function that starts at `start`, a file offset or a run-time
    /// address.
    fn find(&self, start: u64, has_name: impl Fn(&str) -> bool) -> Option<u64> {
        let alike = self.by_page_offset.get(&(start & PAGE))?.iter();
        let named = alike.filter(|(_, name)| has_name(name));
        let mut fitting = Vec::from_iter(named.map(|&(address, _)| address));
        fitting.dedup();
        let exact = [self.binary.layout.virtual_address(start), Some(start)]
            .into_iter()
            .flatten()
            .find(|address| fitting.contains(address));
        exact.or((fitting.len() == 1).then(|| fitting[0]))
    }
}

/// With no build id, a binary must agree with the recorded symbols and lines.
fn check_agreement(
    run: &Run,
    frames: &[Frame],
    addresses: &[Option<u64>],
    lines: &Lines,
) -> Result<(), DebugInfo> {
    let (mut tested, mut failed) = (0, 0);
    for (frame, &address) in frames.iter().zip(addresses) {
        let name = &run.names[run.function(frame.function).name];
        if name.is_empty()
            || name.contains("@plt")
            || run.about().virtual_addresses && frame.line == 0
        {
            continue;
        }
        // perf gives a caller the line of the return address, or of the host of an inline chain.
        let has_line = |address| lines.at(address).iter().any(|at| at.line == frame.line);
        tested += 1;
        failed += usize::from(!address.is_some_and(|address| {
            frame.line == 0
                || has_line(address)
                || !run.about().virtual_addresses && has_line(address.wrapping_add(1))
        }));
    }
    let tolerance = if run.about().virtual_addresses {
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
