//! Formats that we know but do not read. Each is refused by name, with a way to a profile that we
//! do read. A reader for one replaces its row.

use memchr::memmem;

use super::format::{Fit, Format, Sniff};
use super::json;

/// A signature lies within this many first bytes.
const START: usize = 128;

/// Each of its `.trace` folders holds this property list.
pub const INSTRUMENTS_FILE: &str = "form.template";

/// The formats, each with its name, its sign and its remedy.
pub static FORMATS: &[Format] = &[
    unread(
        "a memray capture",
        // It is usually packed with LZ4, which leaves the first bytes as they are.
        |head| starts_near(head, "memray\0").into(),
        "convert its peak with `memray transform speedscope FILE -o app.speedscope.json`",
    )
    .called(&["memray-"], &[]),
    unread(
        "Austin's MOJO format",
        |head| matches!(head, [b'M', b'O', b'J', ..b'\t', ..]).into(),
        "convert it with `mojo2austin FILE app.austin`, from austin-python",
    )
    .called(&[], &["mojo"]),
    unread(
        "a .NET trace",
        |head| head.starts_with(b"Nettrace").into(),
        "convert it with `dotnet-trace convert FILE --format speedscope`",
    ),
    unread(
        "a stackprof dump",
        |head| (head.starts_with(b"\x04\x08{") && starts_near(head, "missed_samples")).into(),
        "convert it with `stackprof FILE --json > stackprof.json`",
    )
    .called(&[], &["dump"]),
    unread(
        "rbspy's raw data",
        |head| head.starts_with(b"rbspy0").into(),
        "convert it with `rbspy report --format collapsed --input FILE --output app.folded`",
    ),
    unread(
        "Firefox's unprocessed profile",
        is_gecko,
        "open it in the Firefox profiler, and save it from there",
    ),
    unread(
        "a flame graph",
        is_flame_graph,
        "it is a picture, with no conversion; use the folded stacks that it was drawn from",
    ),
    unread(
        "Instruments' data",
        is_instruments,
        "we know no conversion, so record with `samply record --save-only`",
    ),
    unread(
        "a V8 tick log",
        |head| head.starts_with(b"v8-version,").into(),
        "record with `node --cpu-prof`",
    ),
    unread(
        "gperftools' legacy format",
        is_gperftools,
        "convert it with `pprof -proto BINARY FILE > cpu.pb.gz`",
    ),
    unread(
        "gprof's data",
        |head| head.starts_with(b"gmon\x01\0").into(),
        "record with `valgrind --tool=callgrind`",
    ),
];

const fn unread(name: &'static str, sniff: fn(&[u8]) -> Fit, remedy: &'static str) -> Format {
    Format {
        name,
        sniff: Sniff::Bytes(sniff),
        instead: Some(remedy),
        ..Format::DEFAULT
    }
}

impl Format {
    /// Adds the file names that no other format has us open.
    const fn called(
        mut self,
        starts: &'static [&'static str],
        extensions: &'static [&'static str],
    ) -> Self {
        (self.file_names.starts, self.file_names.extensions) = (starts, extensions);
        self
    }
}

fn starts_near(head: &[u8], text: &str) -> bool {
    memmem::find(&head[..head.len().min(START)], text.as_bytes()).is_some()
}

fn is_gecko(head: &[u8]) -> Fit {
    // Each file passes here, so only JSON is decoded.
    if !head.trim_ascii_start().starts_with(b"{") {
        return Fit::No;
    }
    let head = String::from_utf8_lossy(head);
    match head.contains("\"preprocessedProfileVersion\"") {
        true => Fit::No,
        false => json::has_keys(&head, &["meta", "stackwalk"]),
    }
}

/// It starts with the machine words 0, 3, 0.
fn is_gperftools(head: &[u8]) -> Fit {
    let has_words_of = |size: usize| {
        let mut bytes = head.iter().take(3 * size).enumerate();
        head.len() > 3 * size && bytes.all(|(at, &byte)| byte == if at == size { 3 } else { 0 })
    };
    [4, 8].into_iter().any(has_words_of).into()
}

/// flamegraph.pl and inferno both say so in a comment.
fn is_flame_graph(head: &[u8]) -> Fit {
    let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    match head.starts_with(b"<?xml") && has("<svg") && has("Flame graph stack vis") {
        true => Fit::Weak,
        false => Fit::No,
    }
}

/// The property list in a trace, or the XML of `xctrace export`.
fn is_instruments(head: &[u8]) -> Fit {
    let is_archive = head.starts_with(b"bplist00") && starts_near(head, "$archiver");
    (is_archive || head.starts_with(b"<?xml") && starts_near(head, "<trace-query-result")).into()
}
