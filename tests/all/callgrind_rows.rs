//! Holds the callgrind reader, with its fast path and its blocks, against plain sums of what was
//! written.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Read;

use profhint::formats::{ReadOptions, Reader};
use profhint::model::Recorded;
use profhint::model::recorded::Frame;
use proptest::prelude::*;

use crate::support::seeded;

#[derive(Clone, Debug)]
struct Row {
    kind: Kind,
    file: u8,
    address: i64,
    line: i64,
    is_relative: bool,
    costs: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    SelfCost,
    Call,
    Jump,
}

/// By whether it is a call, and by function, file, line and address.
type Sums = BTreeMap<(bool, String, String, u32, u64), Vec<i64>>;

fn row() -> impl Strategy<Value = Row> {
    let kind = prop_oneof![8 => Just(Kind::SelfCost), 1 => Just(Kind::Call), 1 => Just(Kind::Jump)];
    let cost = prop_oneof![
        30 => Just(0),
        20 => 1..12i64,
        4 => 0..100_000i64,
        2 => 99_999_990..100_000_010i64,
        2 => 999_999_990..1_000_000_010i64,
        1 => 0..1i64 << 50,
    ];
    let address = prop_oneof![9 => 1..40i64, 1 => 0x7fff_0000_0000..0x7fff_0000_0004i64];
    let file = prop_oneof![9 => Just(0), 1 => Just(1)];
    (
        kind,
        file,
        address,
        1..9i64,
        any::<bool>(),
        prop::collection::vec(cost, 0..20),
    )
        .prop_map(|(kind, file, address, line, is_relative, costs)| Row {
            kind,
            file,
            address,
            line,
            is_relative,
            costs,
        })
}

/// Each context repeats a part of `rows`, as the contexts of a function do.
fn write(rows: &[Row], contexts: &[(u8, usize)], events: usize) -> (String, Sums) {
    let names: String = (0..events).map(|event| format!(" E{event}")).collect();
    let mut text = format!("creator: callgrind-3\npositions: instr line\nevents:{names}\n");
    // The start of a file is read in one piece.
    writeln!(text, "#{}", " ".repeat(128 << 10)).unwrap();
    let (mut sums, mut last) = (Sums::new(), (0, 0));
    for &(function, skipped) in contexts {
        writeln!(text, "fl=0.c\nfn=f{function}").unwrap();
        let mut file = 0;
        for row in rows.iter().skip(skipped) {
            if std::mem::replace(&mut file, row.file) != file {
                writeln!(text, "fi={file}.c").unwrap();
            }
            text += match row.kind {
                Kind::SelfCost => "",
                Kind::Call => "cfi=0.c\ncfn=callee\ncalls=1 0x1 1\n",
                Kind::Jump => "jcnd=1/2 +3 *\n",
            };
            let step = |from: i64, to: i64| {
                if from == to {
                    "*".to_owned()
                } else {
                    format!("{:+}", to - from)
                }
            };
            if row.is_relative {
                write!(
                    text,
                    "{} {}",
                    step(last.0, row.address),
                    step(last.1, row.line)
                )
                .unwrap();
            } else {
                write!(text, "{:#x} {}", row.address, row.line).unwrap();
            }
            if row.kind != Kind::Jump {
                let costs = &row.costs[..row.costs.len().min(events)];
                costs
                    .iter()
                    .for_each(|cost| write!(text, " {cost}").unwrap());
                let (function, file) = (format!("f{function}"), format!("{file}.c"));
                let key = (
                    row.kind == Kind::Call,
                    function,
                    file,
                    row.line as u32,
                    row.address as u64,
                );
                add(sums.entry(key).or_insert(vec![0; events]), costs);
            }
            text.push('\n');
            if row.kind == Kind::SelfCost {
                last = (row.address, row.line);
            }
        }
    }
    (text + "totals: 0\n", sums)
}

fn add(sums: &mut [i64], costs: &[i64]) {
    sums.iter_mut()
        .zip(costs)
        .for_each(|(sum, cost)| *sum += cost);
}

/// Each read ends a block.
struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.by_ref().take(self.1 as u64).read(buffer)
    }
}

fn read(text: &str, piece: usize, threads: usize) -> Recorded {
    let mut reader = Reader::new(ReadOptions {
        threads: Some(threads),
        ..ReadOptions::default()
    });
    reader
        .read("input", Box::new(Pieces(text.as_bytes(), piece)), None)
        .unwrap();
    let profile = reader.finish().unwrap();
    assert_eq!(profile.about.diagnostics, []);
    profile
}

fn sums(profile: &Recorded) -> Sums {
    let key = |is_call, at: Frame| {
        let [function, file] =
            [profile.functions[at.function].name, at.file].map(|name| &*profile.names[name]);
        (
            is_call,
            function.to_owned(),
            file.to_owned(),
            at.line,
            at.address,
        )
    };
    let sites = profile
        .sites
        .rows()
        .map(|row| (key(false, row.key.at), row.values.to_vec()));
    sites
        .chain(
            profile
                .calls
                .rows()
                .map(|row| (key(true, row.key.site.at), row.values.to_vec())),
        )
        .collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_rows_in_any_blocks_give_their_sums(
        rows in prop::collection::vec(row(), 1..40),
        contexts in prop::collection::vec((0..2u8, 0..3usize), 1..12),
        events in 1..20usize,
        piece in prop::sample::select(&[40, 300, 1 << 20][..]),
        threads in 1..4usize,
    ) {
        let (text, wanted) = write(&rows, &contexts, events);
        assert_eq!(sums(&read(&text, piece, threads)), wanted);
    }
}
