//! Formats that we know but do not read. Each is refused by name, with a way to a profile that we
//! do read. A reader for one replaces its row.

use memchr::memmem;

use super::format::{FileNames, Fit, Format, Sniff};

/// A signature lies within this many first bytes.
const START: usize = 128;

/// The formats, each with its name, its sign and its remedy.
pub static FORMATS: &[Format] = &[
    unread(
        "cProfile's output",
        is_pstats,
        "convert it with `pyprof2calltree -i FILE -o callgrind.out.py`",
    )
    .called(&[], &["pstats", "pstat"]),
    unread(
        "line_profiler's output",
        |head| (head.starts_with(b"\x80") && starts_near(head, "LineStats")).into(),
        WITH_PY_SPY,
    ),
    unread(
        "Scalene's output",
        |head| has_keys(head, &["alloc_samples"]),
        WITH_PY_SPY,
    ),
    unread(
        "pyinstrument's own JSON",
        |head| {
            has_keys(
                head,
                &["start_time", "duration", "sample_count", "cpu_time"],
            )
        },
        "record with `pyinstrument -r speedscope -o app.speedscope.json`, \
         and add `--load FILE` to convert a saved session",
    )
    .called(&[], &["pyisession"]),
    unread(
        "a memray capture",
        // It is usually packed with LZ4, which leaves the first bytes as they are.
        |head| starts_near(head, "memray\0").into(),
        "convert it with `memray transform speedscope FILE -o app.speedscope.json`",
    )
    .called(&["memray-"], &[]),
    unread(
        "Austin's MOJO format",
        |head| matches!(head, [b'M', b'O', b'J', ..b'\t', ..]).into(),
        "convert it with `mojo2austin FILE app.austin`, from austin-python",
    )
    .called(&[], &["mojo"]),
    unread(
        "a Java Flight Recorder file",
        |head| head.starts_with(b"FLR\0").into(),
        "convert it with async-profiler's `jfrconv --lines FILE app.collapsed`",
    )
    .called(&[], &["jfr"]),
    unread(
        "a .NET trace",
        |head| head.starts_with(b"Nettrace").into(),
        "convert it with `dotnet-trace convert FILE --format speedscope`",
    ),
    unread(
        "a stackprof dump",
        is_stackprof,
        "record with `raw: true`, then run `stackprof FILE --stackcollapse > app.folded`",
    )
    .called(&[], &["dump"]),
    unread(
        "rbspy's raw data",
        |head| head.starts_with(b"rbspy0").into(),
        "convert it with `rbspy report --format collapsed --input FILE --output app.folded`",
    ),
    unread(
        "a samply or Firefox profile",
        is_firefox,
        "record with `perf record --call-graph dwarf`",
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
    unread("massif's output", is_massif, WITH_XTREE).called(&["massif."], &[]),
    unread(
        "DHAT's output",
        |head| has_keys(head, &["dhatFileVersion"]),
        WITH_XTREE,
    )
    .called(&["dhat."], &[]),
    unread(
        "heaptrack's output",
        |head| (head.starts_with(b"v ") && starts_near(head, "\nX ")).into(),
        "convert it with `heaptrack_print FILE -F app.folded`",
    ),
    Format {
        file_names: FileNames {
            starts: &["heaptrack."],
            marks: &["heaptrack."],
            ..FileNames::NONE
        },
        ..unread(
            "a zstd archive",
            is_zstd,
            "if heaptrack wrote it, convert it with `heaptrack_print FILE -F app.folded`; \
             else unpack it with `zstd -d FILE`",
        )
    },
];

const WITH_PY_SPY: &str = "record with `py-spy record --format raw -o app.folded -- python app.py`";
const WITH_XTREE: &str = "record with `valgrind --xtree-memory=full ./app`";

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

/// Whether it is a JSON object with all these keys, and none of a format that we read. Those may
/// hold any key in an event's arguments.
fn has_keys(head: &[u8], keys: &[&str]) -> Fit {
    let has = |key: &&str| memmem::find(head, format!("\"{key}\":").as_bytes()).is_some();
    let is_read = || {
        ["traceEvents", "ph", "callFrame", "$schema"]
            .iter()
            .any(has)
    };
    (head.trim_ascii_start().starts_with(b"{") && keys.iter().all(has) && !is_read()).into()
}

fn either(first: Fit, second: Fit) -> Fit {
    if first == Fit::No { second } else { first }
}

/// A marshalled dictionary whose first key is a tuple of three. A type's top bit is a flag.
fn is_pstats(head: &[u8]) -> Fit {
    matches!(
        head,
        [b'{' | 0xfb, b')' | 0xa9, 3, ..] | [b'{' | 0xfb, b'(' | 0xa8, 3, 0, 0, 0, ..]
    )
    .into()
}

/// A hash in Ruby's Marshal, or the same as JSON.
fn is_stackprof(head: &[u8]) -> Fit {
    let is_marshal = head.starts_with(b"\x04\x08{") && starts_near(head, "missed_samples");
    either(is_marshal.into(), has_keys(head, &["missed_samples"]))
}

/// As the viewer saves it, or as the browser does.
fn is_firefox(head: &[u8]) -> Fit {
    either(
        has_keys(head, &["preprocessedProfileVersion"]),
        has_keys(head, &["meta", "stackwalk"]),
    )
}

/// It starts with the machine words 0, 3, 0.
fn is_gperftools(head: &[u8]) -> Fit {
    let has_words_of = |size: usize| {
        let mut bytes = head.iter().take(3 * size).enumerate();
        head.len() > 3 * size && bytes.all(|(at, &byte)| byte == if at == size { 3 } else { 0 })
    };
    [4, 8].into_iter().any(has_words_of).into()
}

fn is_massif(head: &[u8]) -> Fit {
    (head.starts_with(b"desc: ") && memmem::find(head, b"\ntime_unit: ").is_some()).into()
}

/// Anything may be inside, so only its name can make it a profile.
fn is_zstd(head: &[u8]) -> Fit {
    match head {
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Fit::Weak,
        _ => Fit::No,
    }
}
