//! Recordings that are damaged, or were never finished.

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use super::{family, warnings};
use crate::support::*;

const RECORD: &str = "perf record -q -o perf.data -N -e cpu-clock:u -F 499";

#[test]
fn a_recording_that_was_cut_gives_what_is_whole_with_a_warning() {
    let workspace = family("");
    workspace.shell(&format!(
        "{RECORD} --call-graph dwarf ./family; head -c $(($(wc -c < perf.data) / 2)) perf.data > cut"
    ));
    let (whole, cut) = (workspace.table("perf.data"), workspace.table("cut"));
    assert!((whole.total() / 3..whole.total() * 2 / 3).contains(&cut.total()));
    assert!(
        cut.row("handler")["total"].as_i64().unwrap() > 0,
        "{}",
        cut.summary()
    );
    assert_holds(
        warnings(&workspace, "table cut"),
        "in the middle of a record",
    );
}

#[test]
fn a_recording_whose_perf_was_killed_is_called_unfinished() {
    let workspace = Workspace::empty();
    workspace.shell(&format!("{RECORD} sh -c 'kill -KILL $PPID' || true"));
    assert_holds(
        workspace.refusal("table perf.data"),
        "has not closed this file",
    );
}

#[test]
fn no_damage_panics_or_hangs() {
    let workspace = family("");
    let recordings = ["--call-graph dwarf,512", "-g -z", "-g -e page-faults -o -"].map(|flags| {
        workspace.shell(&format!("{RECORD} {flags} ./other > piped"));
        let name = if flags.ends_with('-') {
            "piped"
        } else {
            "perf.data"
        };
        std::fs::read(workspace.root.join(name)).unwrap()
    });
    let word = prop_oneof![Just(0), Just(u64::MAX), 0..70_000u64, any::<u64>()];
    let place = prop_oneof![0..200usize, 0..100_000usize];
    let damage = (0..3usize, prop::collection::vec((place, word), 1..12));
    let mut runner = TestRunner::new(Config {
        cases: 90,
        ..seeded()
    });
    let outcome = runner.run(&damage, |(which, words)| {
        let mut bytes = recordings[which].clone();
        for (place, word) in words {
            let at = 8 + place % (bytes.len() / 8 - 1) * 8;
            bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
        }
        let script = "PATH= /usr/bin/timeout 60 \"$PROFHINT\" table input 2>&1 || [ $? = 1 ]";
        let said = workspace.write("input", bytes).shell(script);
        prop_assert!(
            !said.contains("internal error") && !said.contains("panicked"),
            "{said}"
        );
        Ok(())
    });
    outcome.unwrap();
}
