//! `.profhint` files, and the stored formats that every later release must open.

use std::io::Read;

use expect_test::expect;
use profhint::analysis::Selection;
use profhint::analysis::view::View;
use profhint::source::{Effort, Files};
use profhint::store::file;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::client::Client;
use crate::support::*;

const SAMPLE: &str = "stored/version-1/run.profhint";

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
fn a_newer_or_damaged_run_file_is_refused_with_the_remedy() {
    let (workspace, mut bytes) = (Workspace::empty(), std::fs::read(fixture(SAMPLE)).unwrap());
    assert_holds(
        workspace
            .write("cut", &bytes[..bytes.len() - 3])
            .refusal("table cut"),
        "cut: this run file is damaged",
    );
    bytes[file::MAGIC.len()] = 2;
    assert_holds(
        workspace.write("new", bytes).refusal("table new"),
        "upgrade profhint",
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..seeded() })]

    #[test]
    fn a_changed_body_is_refused_or_can_be_shown(
        changes in prop::collection::vec((any::<Index>(), prop_oneof![0..4u8, any::<u8>()]), 1..4),
    ) {
        let bytes = std::fs::read(fixture(SAMPLE)).unwrap();
        let (mut rest, mut body) = (&bytes[..], Vec::new());
        let info = file::read_info(&mut rest).unwrap();
        flate2::read::GzDecoder::new(rest).read_to_end(&mut body).unwrap();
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
