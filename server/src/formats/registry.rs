//! The list of formats, and what they say together of a file's name and first bytes.

use std::path::{Path, PathBuf};

use std::io;

use super::format::{FileNames, Fit, Format, Sniff};
use super::input::{self, Input, Stream};
use super::{
    apitrace, callgrind, firefox, folded, heap, hot_path, jfr, json, perf, pprof, python,
    stackprof, trace, unread, vtune,
};

/// In order of testing: binary formats first, the weakest sign last.
pub(super) static FORMATS: &[&Format] = &[
    &perf::DATA,
    &jfr::FORMAT,
    &python::pstats::FORMAT,
    &python::line_profiler::FORMAT,
    &pprof::FORMAT,
    &python::scalene::FORMAT,
    &python::pyinstrument::FORMAT,
    &stackprof::FORMAT,
    &heap::dhat::FORMAT,
    &firefox::FORMAT,
    &json::FORMAT,
    &heap::heaptrack::FORMAT,
    &heap::massif::FORMAT,
    &callgrind::FORMAT,
    &apitrace::REPLAY,
    &apitrace::DUMP,
    &trace::FORMAT,
    &hot_path::FORMAT,
    &vtune::FORMAT,
    &perf::SCRIPT,
    &folded::FORMAT,
];

/// Words that people put in the name of a profile of any format.
const COMMON_WORDS: [&str; 2] = ["prof", "trace"];

/// Those that we only name come first, as some would pass for JSON or for folded stacks.
fn known() -> impl Iterator<Item = &'static Format> {
    unread::FORMATS.iter().chain(FORMATS.iter().copied())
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

/// The file that stands for a recording. `perf record --threads` and Instruments write folders.
pub fn main_file(recording: &Path) -> PathBuf {
    let inside = [perf::MAIN_FILE, unread::INSTRUMENTS_FILE].map(|name| recording.join(name));
    (inside.into_iter().find(|file| file.is_file())).unwrap_or_else(|| recording.to_owned())
}
