//! The id of a recording depends on all of its records.

use std::collections::BTreeSet;

use profhint::store::file;

use super::written::{Extra, USER, Written};
use crate::support::*;

/// Over a megabyte of samples, one of which has `period`, and then a count of `lost` ones.
fn recording(period: u64, lost: u64) -> Vec<u8> {
    let mut written = Written::on("x86_64");
    written.event("cycles", Extra::Nothing);
    for index in 0..20_000 {
        written.sample(
            1,
            if index == 10_000 { period } else { 1 },
            &[USER, 16],
            &[],
        );
    }
    written.lost(lost);
    written.bytes
}

fn id(workspace: &Workspace) -> String {
    workspace.run("export perf.data --to run -o run");
    let run = std::fs::read(workspace.root.join("run")).unwrap();
    file::read_info(&mut &run[..]).unwrap().id
}

#[test]
fn recordings_of_one_size_that_begin_alike_are_different_runs() {
    let workspace = Workspace::empty();
    let id = |bytes| id(workspace.write("perf.data", bytes));
    let ids = [(1, 0), (2, 0), (1, 1)].map(|(period, lost)| id(recording(period, lost)));
    assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len(), "{ids:?}");
    assert_eq!(id(recording(1, 0)), ids[0]);
}

#[test]
fn a_recording_that_was_stored_under_the_hash_of_its_start_stays_one_run() {
    /// The id that releases which hashed only the start gave to both of these recordings.
    const OLD_ID: &str = "0192b1943e67";
    let workspace = Workspace::empty();
    workspace.write("a.c", "void f() {}\n").age("a.c", 90);
    workspace
        .write("any", "events: Ir\nfl=a.c\nfn=f\n1 5\n")
        .run("info any");
    workspace
        .write("perf.data", recording(1, 0))
        .age("perf.data", 60);
    workspace.run("export perf.data --to run -o run");
    let (mut info, run) =
        file::read(&mut &std::fs::read(workspace.root.join("run")).unwrap()[..]).unwrap();
    assert_ne!(std::mem::replace(&mut info.id, OLD_ID.to_owned()), OLD_ID);
    let mut stored = Vec::new();
    file::write(&info, &run, run.about(), &mut stored).unwrap();
    workspace.write("old", stored).shell(&format!(
        "cp old \"$(echo \"$XDG_DATA_HOME\"/profhint/runs/*/)\"{OLD_ID}.profhint"
    ));
    assert_eq!(id(&workspace), OLD_ID);
    assert_ne!(id(workspace.write("perf.data", recording(2, 0))), OLD_ID);
}
