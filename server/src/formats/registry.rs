//! The list of formats, and what they say together of a file's name and first bytes.

use std::path::{Path, PathBuf};

use std::io;

use super::format::{FileNames, Fit, Format, Sniff};
use super::input::{self, Input, Stream};
use super::{
    apitrace, callgrind, firefox, folded, heap, hot_path, jfr, json, perf, pprof, python,
    stackprof, trace, unread, vtune, vtune_result,
};

/// In order of testing: binary formats first, the weakest sign last.
///
/// Each has an id, which run files hold. A name may change, but an id never does.
pub(super) static FORMATS: &[(&str, &Format)] = &[
    ("perf-data", &perf::DATA),
    ("jfr", &jfr::FORMAT),
    ("vtune-result", &vtune_result::FORMAT),
    ("samply-or-firefox", &firefox::SLABS),
    ("cprofile", &python::pstats::FORMAT),
    ("line-profiler", &python::line_profiler::FORMAT),
    ("pprof", &pprof::FORMAT),
    ("scalene", &python::scalene::FORMAT),
    ("pyinstrument", &python::pyinstrument::FORMAT),
    ("stackprof", &stackprof::FORMAT),
    ("dhat", &heap::dhat::FORMAT),
    ("samply-or-firefox", &firefox::FORMAT),
    ("json", &json::FORMAT),
    ("heaptrack", &heap::heaptrack::FORMAT),
    ("massif", &heap::massif::FORMAT),
    ("callgrind", &callgrind::FORMAT),
    ("apitrace", &apitrace::REPLAY),
    ("apitrace-dump", &apitrace::DUMP),
    ("enter-exit-trace", &trace::FORMAT),
    ("hot-path-tree", &hot_path::FORMAT),
    ("vtune", &vtune::FORMAT),
    ("perf-script", &perf::SCRIPT),
    ("folded-stacks", &folded::FORMAT),
];

/// Words that people put in the name of a profile of any format.
const COMMON_WORDS: [&str; 2] = ["prof", "trace"];

/// The formats that we recognise but do not read come first, as some would pass for JSON or for
/// folded stacks.
fn known() -> impl Iterator<Item = &'static Format> {
    unread::FORMATS
        .iter()
        .chain(FORMATS.iter().map(|&(_, format)| format))
}

/// It is empty for a format that is not read.
pub(super) fn id_of(format: &Format) -> &'static str {
    let entry = FORMATS.iter().find(|(_, own)| std::ptr::eq(*own, format));
    entry.map_or("", |(id, _)| id)
}

/// The first format that fits. Text is decoded on the way, for its reader too.
pub(super) fn detect(input: &mut Input) -> io::Result<Option<(&'static Format, Fit)>> {
    let mut text = None;
    for format in known() {
        let fit = match format.sniff {
            Sniff::Bytes(sniff) => sniff(&input.head),
            Sniff::Text(sniff) => {
                if text.is_none() {
                    input.decode()?;
                    text = Some(input::text(&input.head).into_owned());
                }
                text.as_deref().map_or(Fit::No, sniff)
            }
        };
        if fit != Fit::No {
            return Ok(Some((format, fit)));
        }
    }
    Ok(None)
}

/// The format of a file, by its first bytes.
pub struct Recognised {
    pub format: &'static Format,
    pub fit: Fit,
    /// The first bytes, unpacked and decoded.
    pub head: Vec<u8>,
}

/// Tells the format from the first bytes alone.
pub fn recognise(stream: Stream) -> Option<Recognised> {
    let mut input = Input::open(stream, None).ok()?;
    let (format, fit) = detect(&mut input).ok()??;
    Some(Recognised {
        format,
        fit,
        head: input.head,
    })
}

fn declared(list: fn(&FileNames) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    known()
        .flat_map(move |format| list(&format.file_names))
        .copied()
}

/// Whether a file of this name, given in lower case, is worth opening.
pub fn may_name_a_profile(name: &str) -> bool {
    let is_extension = |part: &str| {
        let part = part.trim_end_matches(|last: char| last.is_ascii_digit() || last == '-');
        declared(|names| names.extensions).any(|extension| extension == part)
    };
    declared(|names| names.starts).any(|start| name.starts_with(start))
        || name.split('.').skip(1).any(is_extension)
        || COMMON_WORDS.iter().any(|word| name.contains(word))
}

/// Whether the name is evidence enough for a file whose content fits only weakly.
pub fn surely_names_a_profile(name: &str) -> bool {
    declared(|names| names.marks).any(|mark| name.contains(mark))
}

/// What profilers call their output unless told otherwise, before any process id.
pub fn default_file_names() -> impl Iterator<Item = &'static str> {
    declared(|names| names.defaults)
}

/// The file that stands for a recording. VTune, `perf record --threads` and Instruments write
/// folders.
pub fn main_file(recording: &Path) -> PathBuf {
    let inside = [perf::MAIN_FILE, unread::INSTRUMENTS_FILE].map(|name| recording.join(name));
    (inside.into_iter().find(|file| file.is_file()))
        .or_else(|| vtune_result::main_file(recording))
        .unwrap_or_else(|| recording.to_owned())
}

/// The path by which the user knows the recording that a file is, or is a part of.
pub fn recording_of(file: &Path) -> &Path {
    let folder = vtune_result::result_folder(file);
    folder
        .filter(|folder| folder.file_name().is_some())
        .unwrap_or(file)
}
