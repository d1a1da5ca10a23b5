//! `.profhint` files, and the stored formats that every later release must open.

use std::io::Read;

use expect_test::expect;
use profhint::analysis::Selection;
use profhint::analysis::view::View;
use profhint::model::{Code, MetricKind, Run};
use profhint::source::{Effort, Files};
use profhint::store::{RunInfo, file};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::client::Client;
use crate::support::*;

const SAMPLE: &str = "stored/version-1/run.profhint";
const SAMPLE_2: &str = "stored/version-2/run.profhint";

#[test]
fn every_format_gives_the_same_rows_from_its_run_file() {
    let demo = Workspace::demo();
    for profile in walkdir::WalkDir::new(fixture("profiles"))
        .into_iter()
        .flatten()
    {
        let name = format!(
            "@{}",
            profile.path().strip_prefix(fixture("")).unwrap().display()
        );
        // A dump alone is no profile.
        if profile
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() > 0)
            && !name.contains("dump")
        {
            demo.run(&format!("export {name} --to run -o run"));
            // Version 1 has no ids, so those of its formats follow from their names.
            let mut bytes = std::fs::read(demo.root.join("run")).unwrap();
            let written = file::read_info(&mut &bytes[..]).unwrap();
            bytes[file::MAGIC.len()] = 1;
            assert_eq!(file::read_info(&mut &bytes[..]).unwrap(), written);
            for by in ["function", "line"] {
                assert_eq!(
                    demo.table(&format!("run --by {by}")).0,
                    demo.table(&format!("{name} --by {by}")).0,
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn a_run_file_of_version_1_opens_in_another_checkout_at_a_later_text() {
    let workspace = Workspace::empty();
    workspace.write(
        "lib/sum.c",
        format!(
            "// two\n// more\n{}",
            fixture_text("stored/version-1/sum.c")
        ),
    );
    let lines = workspace.table(&format!("@{SAMPLE} --by line")).summary();
    let ours: String = lines
        .split_inclusive('\n')
        .filter(|row| row.contains("lib/sum.c"))
        .collect();
    expect![[r#"
        main lib/sum.c:10 3000/3000
        main lib/sum.c:11 1000/12000
        main lib/sum.c:13 2/2
        main lib/sum.c:9 2/2
        mix lib/sum.c:6 11000/11000
    "#]]
    .assert_eq(&ours);
}

#[test]
fn a_store_of_version_1_keeps_its_run_name_and_choices() {
    let workspace = Workspace::empty();
    workspace
        .copy("stored/version-1/sum.c", "sum.c")
        .write("callgrind.out", "events: Ir\nfl=sum.c\nfn=main\n9 5\n");
    workspace.run("info");
    workspace.shell(
        "cd $XDG_DATA_HOME/profhint/runs/*; S=$FIXTURES/stored/version-1
         cp $S/choices.json .; cp $S/run.name 0.name; cp $S/run.profhint 0.profhint",
    );
    assert_holds(workspace.run("runs"), " before ");
    assert_holds(
        Client::start(&workspace).wait("ready", Client::status),
        r#""baseline":"@before""#,
    );
}

#[test]
fn a_store_of_version_1_gives_its_named_runs_to_a_workspace_that_has_moved() {
    let workspace = Workspace::empty();
    workspace.shell(
        "mkdir -p $XDG_DATA_HOME/profhint/runs/0123456789abcdef; cd $_; S=$FIXTURES/stored/version-1
         cp $S/run.name 0.name; cp $S/run.profhint 0.profhint",
    );
    // Nothing says which project it is of, but its source.
    workspace.write("sum.c", "int other;\n");
    assert_holds(workspace.refusal("table @before"), "no stored run");
    workspace.copy("stored/version-1/sum.c", "sum.c");
    assert_holds(workspace.run("runs"), " before ");
    let whole = workspace.table(&format!("@{SAMPLE} --by line")).summary();
    assert_eq!(workspace.table("@before --by line").summary(), whole);
}

#[test]
fn a_newer_or_damaged_run_file_is_refused_with_the_remedy() {
    let (workspace, mut bytes) = (Workspace::empty(), std::fs::read(fixture(SAMPLE)).unwrap());
    assert_holds(
        workspace
            .write("cut", &bytes[..bytes.len() - 3])
            .refusal("table cut"),
        "cut: this run file is damaged",
    );
    bytes[file::MAGIC.len()] = 3;
    assert_holds(
        workspace.write("new", bytes).refusal("table new"),
        "upgrade profhint",
    );
}

fn open(sample: &str) -> (RunInfo, Run) {
    file::read(&mut &std::fs::read(fixture(sample)).unwrap()[..]).unwrap()
}

/// The header and the unpacked body.
fn unpack(sample: &str) -> (RunInfo, Vec<u8>) {
    let bytes = std::fs::read(fixture(sample)).unwrap();
    let (mut rest, mut body) = (&bytes[..], Vec::new());
    let info = file::read_info(&mut rest).unwrap();
    flate2::read::GzDecoder::new(rest)
        .read_to_end(&mut body)
        .unwrap();
    (info, body)
}

#[test]
fn a_run_file_of_version_2_has_its_kinds_diagnostics_and_times() {
    let (info, run) = open(SAMPLE_2);
    let about = run.about();
    assert_eq!(
        [&info.format_id, &about.format_id],
        ["samply-or-firefox"; 2]
    );
    let kinds = Vec::from_iter(about.metrics.iter().map(|metric| metric.kind));
    assert_eq!(kinds, [MetricKind::Cpu, MetricKind::Wall]);
    let warning = Code::UnusableBinary
        .warning("profile.json: code in libmix.so has no names, as the binary that ran was replaced or not found")
        .remedy("name it in `binaries`, or save the profile again from the viewer of `samply load`")
        .at("profile.json", None);
    assert_eq!(about.diagnostics, [warning]);
    let workspace = Workspace::empty();
    workspace.write(
        "sum.c",
        format!("// new\n{}", fixture_text("stored/version-1/sum.c")),
    );
    let table = workspace.table(&format!("@{SAMPLE_2} --by line -m wall --time 0s..15ms"));
    assert_eq!(table.row("sum.c:5")["self"], 2);
}

#[test]
fn what_a_later_release_adds_to_version_2_does_not_stop_a_file_from_opening() {
    let (info, mut body) = unpack(SAMPLE_2);
    for (known, unknown) in [("unusable-binary", "yet-to-be-coded"), ("wall", "heat")] {
        let at = body
            .windows(known.len())
            .rposition(|bytes| bytes == known.as_bytes());
        body[at.unwrap()..][..known.len()].copy_from_slice(unknown.as_bytes());
    }
    let section = b"\x07weather\x03\xff\xff\xff";
    let body = [section, &body[..], section].concat();
    let run = file::read_body(&body, &info).unwrap();
    assert_eq!(run.about().metrics[1].kind, MetricKind::Count);
    assert_eq!(run.about().diagnostics[0].code, Code::FlawedProfile);
    assert!(file::read_body(&body[..body.len() - 1], &info).is_none());
    assert!(file::read_body(section, &info).is_none());
}

#[test]
fn runs_of_either_version_follow_each_other_whatever_their_format_is_called() {
    let (old, run) = open(SAMPLE);
    assert_eq!(run.about().metrics[0].kind, MetricKind::Cpu);
    let workspace = Workspace::empty();
    let command = old.command.as_ref().unwrap();
    workspace.write("new", format!("cmd: {command}\nevents: Ir\nfn=main\n9 5\n"));
    workspace.run("export new --to run -o run");
    let mut new =
        file::read_info(&mut &std::fs::read(workspace.root.join("run")).unwrap()[..]).unwrap();
    new.recorded_at = old.recorded_at;
    new.format = "Valgrind's callgrind".to_owned();
    assert!(new.follows(&old) && old.follows(&new));
    new.format_id = "pprof".to_owned();
    assert!(!new.follows(&old));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

    #[test]
    fn a_changed_body_is_refused_or_can_be_shown(
        sample in prop::sample::select(&[SAMPLE, SAMPLE_2][..]),
        changes in prop::collection::vec((any::<Index>(), prop_oneof![0..4u8, any::<u8>()]), 1..4),
    ) {
        let (info, mut body) = unpack(sample);
        assert!(file::read_body(&body, &info).is_some());
        for (at, byte) in changes {
            *at.get_mut(&mut body) = byte;
        }
        if let Some(run) = file::read_body(&body, &info) {
            let files = Files::new(&fixture("stored/version-1"), &[]);
            let placed = profhint::place::place(&run, &files, &Default::default(), Effort::Full);
            let placed = std::sync::Arc::new(placed);
            let view = View::new(&placed, Selection::default(), Some(&placed)).unwrap();
            assert_eq!(view.baseline_basis, Some(view.basis()));
        }
    }
}
