use expect_test::expect;

use crate::support::*;

#[test]
fn a_top_down_report_places_equal_names_by_their_callers() {
    expect![[r#"
        by_value src/c/stats/util.c:4 150000000/150000000
        checksum src/c/parse/util.c:4 200000000/200000000
        checksum src/c/stats/util.c:11 700000000/700000000
        fib src/c/main.c:8 400000000/400000000
        main src/c/main.c:49 0/400000000
        parse_records src/c/parse/util.c:12 290000000/490000000
        qsort msort.c 250000000/400000000
        start_thread pthread_create.c 0/1600000000
        stats_summary src/c/stats/util.c:20 0/1100000000
        worker src/c/main.c:37 10000000/1600000000
    "#]]
    .assert_eq(
        &Workspace::demo()
            .table("@written/vtune-topdown.csv")
            .summary(),
    );
}

#[test]
fn memory_reports_survive_a_spreadsheet_that_splits_indented_names() {
    let (demo, text) = (Workspace::demo(), fixture_text("written/vtune-memory.csv"));
    let split = text.replace(
        "  \"pool<1,2,3,4,5>::grow\"",
        "\"  \"\"pool<1\",2,3,4,\"5>::grow\"\"\"",
    );
    for report in [
        split,
        text.to_uppercase()
            .replace("POOL", "pool")
            .replace("GROW", "grow"),
        text,
    ] {
        let table = demo.table_of(report, "--metric allocation␣size");
        assert_eq!(
            (table.total(), &table.row("pool<1,2,3,4,5>::grow")["self"]),
            (244_610, &4096.into())
        );
    }
    assert_eq!(demo.table("input --metric Allocations").total(), 16);
}

#[test]
fn source_line_reports_add_rows_and_leave_ambiguous_names_unplaced() {
    let demo = Workspace::demo();
    assert_eq!(
        demo.table("@written/vtune-lines-tab.csv --by line")
            .row("src/c/stats/util.c:16")["self"],
        800_000_000
    );
    expect![[r#"
        [unknown] util.c:7 450000000/450000000
        fib src/c/main.c:12 300000000/300000000
        mix src/c/hash.h:10 1250000000/1250000000
    "#]]
    .assert_eq(
        &demo
            .table("@written/vtune-lines-spreadsheet.csv --by line")
            .summary(),
    );
}

#[test]
fn a_source_line_that_is_no_number_is_reported() {
    let workspace = Workspace::empty();
    let report = "Source File,Source Line,CPU Time\na.c,[Unknown],1.0\na.c,#VALUE!,2.0\n";
    assert_eq!(workspace.table_of(report, "").total(), 3_000_000_000);
    assert_holds(
        &workspace.info("input")["warnings"],
        "line 3: a source line is not a number",
    );
}

#[test]
fn ratios_are_never_metrics_and_numbers_may_be_in_any_locale() {
    let workspace = Workspace::empty();
    for (time, count) in [
        ("1794.5s", "6,363,088"),
        ("1.794,5", "6.363.088"),
        ("1794500ms", "6,363088E+06"),
    ] {
        workspace.write(
            "input",
            format!(
                "Function\tCPU Time\tClockticks\tCPI Rate\tRetiring\tWait Time\tL1 Bound(%)\n\
                 f\t{time}\t{count}\t0.5\t0.4\t3%\t7\nTotal\t9\t9\n"
            ),
        );
        let wanted = serde_json::json!([
            { "name": "CPU Time", "kind": "cpu", "unit": "ns", "total": 1_794_500_000_000_i64 },
            { "name": "Clockticks", "kind": "cpu", "unit": "count", "total": 6_363_088 },
        ]);
        assert_eq!(workspace.info("input")["metrics"], wanted, "{time}");
    }
}

#[test]
fn call_stacks_and_gprof_reports_give_totals() {
    let stacks = "\
Function  Function Stack  CPU Time
--------  --------------  --------
leaf x                      0.050s
          a                 0.010s
          main                  0s

          b                 0.030s
          main                  0s
";
    let gprof = "\
Index  % CPU Time:Total  CPU Time:Self  CPU Time:Children  Name                  Index
-----  ----------------  -------------  -----------------  --------------------  -----
                                                             <spontaneous>
[1]    100.0             1.0            5.0                main                  [1]
                         2.0            3.0                  a <cycle 1>         [3]

[2]    83.3              5.0            0.0                <cycle 1 as a whole>  [2]

[3]    33.3              2.0            0.0                a <cycle 1>           [3]
                                                             b <cycle 1>         [4]

[4]    50.0              3.0            0.0                b <cycle 1>           [4]
                                                             a <cycle 1>         [3]

Index by function name
[1]    main
";
    expect![[r#"
        a - 0/10000000
        b - 0/30000000
        leaf x - 50000000/50000000
        main - 0/40000000
        a - 2000000000/~5000000000
        b - 3000000000/~5000000000
        main - 1000000000/6000000000
    "#]]
    .assert_eq(
        &[stacks, gprof]
            .map(|report| Workspace::empty().table_of(report, "").summary())
            .concat(),
    );
}

#[test]
fn collapsed_rows_and_reports_with_no_code_are_explained() {
    let workspace = Workspace::empty();
    workspace.write(
        "copy",
        "Function Stack\tCPU Time: Total\tCPU Time: Self\nmain\t100%\t1s\n  hidden\t90%\t0s\n",
    );
    assert_holds(&workspace.info("copy")["warnings"], "collapsed");
    assert_holds(
        workspace
            .write("packages", "Package,CPU Time\np0,1.5\n")
            .refusal("table packages"),
        "-group-by source-line",
    );
    assert_eq!(
        workspace
            .table_of("Thread,Function,CPU Time\nA,f,1\nB,f,2\n", "--by thread")
            .row("B")["self"],
        2_000_000_000
    );
}

#[test]
fn rows_added_above_or_below_a_top_down_report_change_nothing() {
    let report = "Function Stack,CPU Time:Self\n,(s)\nTotal,0\n main,2\nTotal,2\n";
    assert_eq!(
        Workspace::empty().table_of(report, "").summary(),
        "main - 2000000000/2000000000\n"
    );
}
