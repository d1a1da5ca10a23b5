//! One module a format: recognise the first bytes, then stream into the model.

mod apitrace;
mod block;
mod callgrind;
mod folded;
mod hot_path;
mod input;
mod json;
mod nesting;
mod perf;
mod pipeline;
pub mod pprof;
mod trace;
mod values;
mod vtune;

use anyhow::{Result, anyhow, bail, ensure};

use crate::model::Recorded;
pub use callgrind::run_of as callgrind_run;
pub use input::Stream;
use input::{AtLine, Input};

/// How well the first bytes fit a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    No,
    /// Enough for a file that the user named, but not to pick one unasked.
    Weak,
    Sure,
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Sure } else { Self::No }
    }
}

enum Sniff {
    Bytes(fn(&[u8]) -> Fit),
    Text(fn(&str) -> Fit),
}

pub struct Format {
    pub name: &'static str,
    sniff: Sniff,
    read: fn(&mut Input, &mut Reader) -> Result<()>,
}

/// A `desc:` row of our callgrind exports, whose `calls=` rows must hold some count.
pub const UNCOUNTED: &str = "Calls: not counted, so each call site says 1";
pub const APITRACE: &str = "apitrace";
pub const APITRACE_DUMP: &str = "apitrace dump";

/// In order of testing: binary formats first, the weakest sign last.
const FORMATS: &[Format] = &[
    Format { name: "perf.data", sniff: Sniff::Bytes(perf::sniff_data), read: perf::read_data },
    Format { name: "pprof", sniff: Sniff::Bytes(pprof::sniff), read: pprof::read },
    Format { name: "V8, Chrome trace or speedscope JSON", sniff: Sniff::Text(json::sniff), read: json::read },
    Format { name: "callgrind", sniff: Sniff::Text(callgrind::sniff), read: callgrind::read },
    Format { name: APITRACE, sniff: Sniff::Text(apitrace::sniff), read: apitrace::read },
    Format { name: APITRACE_DUMP, sniff: Sniff::Text(apitrace::sniff_dump), read: apitrace::read_dump },
    Format { name: "enter/exit trace", sniff: Sniff::Text(trace::sniff), read: trace::read },
    Format { name: "hot-path tree", sniff: Sniff::Text(hot_path::sniff), read: hot_path::read },
    Format { name: "VTune", sniff: Sniff::Text(vtune::sniff), read: vtune::read },
    Format { name: "perf script", sniff: Sniff::Text(perf::sniff), read: perf::read },
    Format { name: "folded stacks", sniff: Sniff::Text(folded::sniff), read: folded::read },
];

fn detect(input: &mut Input) -> Result<Option<(&'static Format, Fit)>> {
    let mut text = None;
    for format in FORMATS {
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

fn not_a_profile() -> anyhow::Error {
    let names: Vec<_> = FORMATS.iter().map(|format| format.name).collect();
    anyhow!("this is not a profile in a format that profhint reads: {}", names.join("; "))
}

pub struct Recognised {
    pub format: &'static str,
    pub fit: Fit,
    /// The first bytes, unpacked and decoded.
    pub head: Vec<u8>,
}

/// Tells the format from the first bytes alone.
pub fn recognise(stream: Stream) -> Option<Recognised> {
    let mut input = Input::open(stream, None).ok()?;
    let (format, fit) = detect(&mut input).ok()??;
    Some(Recognised { format: format.name, fit, head: input.head })
}

#[derive(Clone, Default)]
pub struct ReadOptions {
    /// The columns of an apitrace profile to keep as labels.
    pub groups: Vec<String>,
    pub threads: Option<usize>,
}

/// Sums any number of files into one profile.
#[derive(Default)]
pub struct Reader {
    profile: Recorded,
    options: ReadOptions,
    replay: apitrace::Replay,
    names: Vec<String>,
    skipped: Skipped,
}

/// The damaged rows of the current file.
#[derive(Default)]
struct Skipped {
    count: u64,
    first: Option<(u64, &'static str)>,
    last: u64,
}

impl Skipped {
    fn add(&mut self, line: u64, cause: &'static str) {
        self.count += 1;
        self.last = line;
        self.first.get_or_insert((line, cause));
    }
}

impl Reader {
    pub fn new(options: ReadOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Reads one file. `name` is for messages; `path` is for formats that another program opens.
    pub fn read(&mut self, name: &str, stream: Stream, path: Option<&std::path::Path>) -> Result<()> {
        self.names.push(name.to_owned());
        self.read_stream(stream, path).map_err(|error| match error.downcast_ref::<AtLine>() {
            Some(located) => anyhow!("{name}:{located}"),
            None => anyhow!("{name}: {error:#}"),
        })
    }

    fn read_stream(&mut self, stream: Stream, path: Option<&std::path::Path>) -> Result<()> {
        let mut input = Input::open(stream, path.map(Into::into))?;
        input.threads = self.options.threads;
        let detected = detect(&mut input)?;
        ensure!(!input.gzip_is_broken() || detected.is_some(), "the gzip data is damaged; copy the file again");
        let Some((format, _)) = detected else {
            return if input.head.trim_ascii().is_empty() { Ok(()) } else { Err(not_a_profile()) };
        };
        if matches!(self.profile.about.format, "" | APITRACE_DUMP) {
            self.profile.about.format = format.name;
        }
        (format.read)(&mut input, self)?;
        if input.gzip_is_broken() {
            self.cut_short("its gzip data ends early");
        }
        if input.unterminated_line == Some(self.skipped.last) {
            self.cut_short("it ends in the middle of a row");
        }
        if let Skipped { count, first: Some((line, cause)), .. } = std::mem::take(&mut self.skipped) {
            let others = if count > 1 { format!(", and {} more damaged rows", count - 1) } else { String::new() };
            self.warn(format!("line {line}: {cause}{others}"));
        }
        self.profile.check_sums()
    }

    pub fn finish(mut self) -> Result<Recorded> {
        let names = self.names.join(", ");
        if self.profile.about.format.is_empty() {
            bail!("{names}: the file is empty; has the profiler finished?");
        }
        apitrace::finish(&mut self).map_err(|error| anyhow!("{names}: {error}"))?;
        ensure!(!self.profile.about.metrics.is_empty(), "{names}: it holds no costs; has the profiler finished?");
        Ok(self.profile)
    }

    fn warn(&mut self, warning: impl std::fmt::Display) {
        let warning = format!("{}: {warning}", self.names.last().map_or("", String::as_str));
        let warnings = &mut self.profile.about.warnings;
        if warnings.len() < 100 && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn damaged(&mut self, line: u64, cause: &'static str) {
        self.skipped.add(line, cause);
    }

    fn cut_short(&mut self, sign: &str) {
        self.profile.about.cut_short = true;
        self.warn(format!("the file is cut short ({sign}); the figures cover only what is whole"));
    }
}
