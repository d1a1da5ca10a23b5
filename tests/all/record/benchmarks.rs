//! Runs that last for a set time.

use crate::support::*;

const GO: &str = "package m

import \"testing\"

var sink int

func BenchmarkChanged(b *testing.B) {
	for i := 0; i < b.N*100000; i++ { sink = sink*31 + i%7 }
}

func BenchmarkSame(b *testing.B) {
	for i := 0; i < b.N*50000; i++ { sink = sink*33 + i%5 }
}
";

/// The total of a row, as a multiple of the baseline's.
fn growth(table: &Table, row: &str) -> f64 {
    let figure = |key: &str| table.row(row)[key].as_f64().unwrap();
    figure("total") / figure("baseline_total")
}

#[test]
fn each_go_benchmark_is_compared_for_the_same_work() {
    let workspace = Workspace::empty();
    workspace
        .write("go.mod", "module m\ngo 1.21\n")
        .write("m_test.go", GO);
    workspace.record("--repeat 2 go test -bench . -benchtime 400ms");
    workspace.write("m_test.go", GO.replace("100000", "5000"));
    let said = workspace.record("--again");
    assert_holds(&said, " ns/op\nBenchmarkSame");
    assert_holds(&said, "for the same work in the previous run");
    let table = workspace.table("@latest --baseline previous");
    assert_eq!(table.0["compared_by"], "work");
    assert_eq!(
        table.row("m.BenchmarkChanged")["significant"],
        true,
        "{said}"
    );
    // The truth is a twentieth, and one.
    assert!(growth(&table, "m.BenchmarkChanged") < 0.2, "{said}");
    assert!(
        (0.25..4.0).contains(&growth(&table, "m.BenchmarkSame")),
        "{said}"
    );

    let fixed = || workspace.record("go test -bench . -benchtime=3000x");
    fixed();
    fixed();
    let table = workspace.table("@latest --baseline previous");
    assert_eq!(table.0["compared_by"], "total");
}

#[test]
fn a_harness_that_runs_for_a_set_time_is_compared_by_share() {
    let workspace = Workspace::empty();
    let pytest = |frame| format!("{frame} (/env/site-packages/pytest_benchmark/fixture.py:9)");
    let harnesses = [
        ("criterion::analysis::common".to_owned(), "share"),
        ("criterion::routine::Routine::test".to_owned(), "total"),
        (pytest("_raw"), "share"),
        (pytest("_raw_pedantic"), "total"),
    ];
    for (frame, compared_by) in harnesses {
        workspace
            .write("old", format!("{frame};parse 750\n{frame};print 250\n"))
            .write("new", format!("{frame};parse 1000\n{frame};print 1000\n"));
        let table = workspace.table("new --baseline old");
        assert_eq!(table.0["compared_by"], compared_by, "{frame}");
        let is_scaled = compared_by == "share";
        assert_eq!(
            table.0["baseline_total"],
            if is_scaled { 2000 } else { 1000 }
        );
        assert_eq!(
            table.row("parse")["baseline_self"],
            if is_scaled { 1500 } else { 750 }
        );
        assert_eq!(
            workspace
                .run("table new --baseline old")
                .contains("was 25.0%"),
            is_scaled
        );
        let gate = workspace.try_run("table new --baseline old --fail-above 500");
        assert_eq!(gate.status.success(), !is_scaled);
    }
}
