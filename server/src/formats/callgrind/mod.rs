//! The callgrind family: valgrind's tools, Xdebug, Python's and Ruby's converters, pprof's output.
//!
//! Each block goes through `outliner`, `tally` and `merge`.

mod closures;
mod dialect;
mod ending;
mod faults;
mod header;
mod merge;
mod names;
mod numbers;
mod outline;
mod outliner;
mod tally;

use anyhow::Result;
use dialect::{Dialect, Signs};
pub use header::UNCOUNTED;

use super::builder::{Builder, Skipped};
use super::format::{FileNames, Fit, Format, SiblingKey, Siblings, Sniff, TO_GET_LINES};
use super::input::{self, Input};
use super::pipeline;

/// A guess at how many distinct sites a file has, and the most that room is made for at once.
const BYTES_A_SITE: u64 = 256;
const MAX_RESERVED_SITES: u64 = 400_000;

/// All dialects share the syntax, and `dialect` tells them apart.
pub static FORMAT: Format = Format {
    name: "callgrind",
    sniff: Sniff::Text(sniff),
    read,
    file_names: FileNames {
        starts: &["callgrind", "cachegrind", "xtmemory", "xtleak"],
        extensions: &[
            "callgrind",
            "cachegrind",
            "xdebug",
            "pyprof2calltree",
            "kcg",
            "cgout",
            "out",
        ],
        marks: &["callgrind", "cachegrind"],
        defaults: &["callgrind.out", "cachegrind.out"],
    },
    command: |_, head| command(head),
    siblings: Siblings::SameKey(sibling_key),
    to_get_calls: "`valgrind --tool=callgrind` records calls",
    to_get_lines: Some(TO_GET_LINES),
    to_get_addresses: Some("record with `--dump-instr=yes` and keep the binary"),
    ..Format::DEFAULT
};

/// The rows that say which process, thread and part a file holds are among this many first ones.
const HEADER_ROWS: usize = 40;

fn sniff(head: &str) -> Fit {
    // A command may have line ends in it, as that of `python -c` does.
    let mut has_command = false;
    for row in head.lines().map(str::trim) {
        match header::split(row) {
            Some(("cmd", _)) => has_command = true,
            _ if row.starts_with("# callgrind format") => return Fit::Sure,
            // YAML has `events:` too, but no costs after it.
            Some(("events", names)) if !names.is_empty() => {
                return if head.contains("fn=") || head.contains("cmd:") {
                    Fit::Sure
                } else {
                    Fit::Weak
                };
            }
            None if ["fl=", "fn=", "ob="].iter().any(|key| row.starts_with(key)) => {
                return Fit::Weak;
            }
            None if has_command => {}
            None if !(row.is_empty() || row.starts_with('#') || row.starts_with("====")) => break,
            _ => {}
        }
    }
    Fit::No
}

fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    // Growing a hash table costs more than filling it, and a large file has many distinct sites.
    let size = input
        .path
        .as_ref()
        .and_then(|path| path.metadata().ok())
        .map_or(0, |file| file.len());
    builder
        .profile
        .sites
        .reserve((size / BYTES_A_SITE).min(MAX_RESERVED_SITES) as usize);
    let (mut graph, mut skipped) = (
        merge::Graph::take_from(&mut builder.profile),
        Skipped::default(),
    );
    let (mut outliner, mut cache) = (
        outliner::Outliner::new(builder, header::Header::new(&input::text(&input.head))),
        tally::CostCache::default(),
    );
    pipeline::run(
        input,
        |block,
         Scratch {
             outline, faults, ..
         }| outliner.outline(block, outline, faults),
        move |block,
              Scratch {
                  outline,
                  tally,
                  faults,
              }| tally.sum(block, outline, faults, &mut cache),
        |_,
         Scratch {
             outline,
             tally,
             faults,
         },
         first_line| {
            faults.report(first_line, &mut skipped)?;
            graph.add(outline, tally)
        },
    )?;
    let (header, last) = outliner.finish()?;
    graph.return_to(&mut builder.profile);
    if let Some(last) = last.filter(|_| input.unterminated_line.is_some())
        && let Some(sign) = ending::sign_of_a_cut(header.layout.dialect, last, &builder.profile)
    {
        builder.cut_short(sign);
    }
    builder.skipped = skipped;
    header.derive_events(builder)
}

/// What the stages pass on about one block.
#[derive(Default)]
struct Scratch {
    outline: outline::Outline,
    tally: tally::Tally,
    faults: faults::Faults,
}

/// What the files of one valgrind run share: the process, and the name less `.PART` and `-THREAD`.
fn sibling_key(file_name: &str, head: &[u8]) -> Option<SiblingKey> {
    let head = input::text(head);
    let field = |wanted| {
        head.lines()
            .take(HEADER_ROWS)
            .filter_map(header::split)
            .find(|&(key, _)| key == wanted)
            .map(|(_, value)| value)
    };
    let events: Vec<_> = field("events").unwrap_or("").split_whitespace().collect();
    if field("creator").is_none() && Dialect::of(&Signs::default(), &events) == Dialect::RubyProf {
        let (stem, _) = dialect::split_fiber(file_name)?;
        return Some(SiblingKey {
            stem: stem.to_owned(),
            process: String::new(),
            part: None,
        });
    }
    field("creator").filter(|creator| creator.starts_with("callgrind-"))?;
    let mut stem = file_name.strip_suffix(".gz").unwrap_or(file_name);
    for (key, separator) in [("thread", '-'), ("part", '.')] {
        if let (Some(value), Some((rest, suffix))) = (field(key), stem.rsplit_once(separator))
            && suffix.trim_start_matches('0') == value
            && !(key == "part" && field("pid") == Some(suffix) && rest.ends_with(".out"))
        {
            stem = rest;
        }
    }
    Some(SiblingKey {
        stem: stem.to_owned(),
        process: field("pid")?.to_owned(),
        part: None,
    })
}

fn command(head: &[u8]) -> Option<String> {
    let head = input::text(head);
    let mut fields = head.lines().take(HEADER_ROWS).filter_map(header::split);
    fields
        .find(|&(key, _)| key == "cmd")
        .map(|(_, value)| value.to_owned())
}
