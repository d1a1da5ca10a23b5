use expect_test::expect;

use crate::support::*;

#[test]
fn text_reports_fit_the_terminal() {
    let script = "export COLUMNS=80; P=$FIXTURES/profiles; \
        cp $P/callgrind/rust.callgrind $FIXTURES/written/hotpath.txt .; cp $P/trace/* trace; \
        $PROFHINT table rust.callgrind -n 3; \
        $PROFHINT tree hotpath.txt --min-share 10; \
        $PROFHINT tree trace --callers --function by_value";
    let text = Workspace::demo().shell(script);
    assert!(text.lines().all(|row| row.chars().count() <= 80));
    expect![[r#"
        Ir: 20,797,546 in all

         self      %     own  total  calls  function           defined at
        11.3M  54.1%  ~59.2%  59.2%     50  wordfreq::nearest  src/rust/src/main.rs:34
         346k   1.7%  ~15.0%  15.0%      2  wordfreq::count    src/rust/src/main.rs:20
        50.6k   0.2%  ~13.1%  98.5%      1  wordfreq::main     src/rust/src/main.rs:51
        … 366 more rows (--limit 0 shows all)
        samples: 2,000 in all

        total      %   self  function
        1,500  75.0%   5.0%  worker  src/c/main.c:37
          900  45.0%  35.0%  ├ stats_summary  src/c/stats/util.c:20
          200  10.0%  10.0%  │ └ by_value  src/c/stats/util.c:4
          400  20.0%  20.0%  └ parse_records  src/c/parse/util.c:12
          450  22.5%   0.5%  main
          440  22.0%   2.0%  └ fib  src/c/main.c:8
          400  20.0%   7.5%    └ fib  src/c/main.c:8
          250  12.5%  12.5%      └ fib  src/c/main.c:8
        time: 13.2ms in all

         total      %   self  function, then its callers
        4.19ms  31.8%  31.8%  by_value  232 calls  src/c/stats/util.c:4
        4.19ms  31.8%         └ stats_summary  src/c/stats/util.c:20
        4.19ms  31.8%           └ worker  src/c/main.c:37
    "#]]
    .assert_eq(&text);
}

#[test]
fn names_stay_text_in_every_format() {
    let demo = Workspace::demo();
    assert_holds(
        demo.run("table @written/markup.folded --format csv"),
        "\"'=HYPERLINK(\"\"x\"\")\"",
    );
    assert_holds(
        demo.run("table @written/markup.folded --format markdown"),
        "`` Vec<T>::push\\|__init__`</text><script>x</script> ``",
    );
    assert_holds(
        demo.run("export @written/markup.folded --to flamegraph"),
        "&lt;script&gt;x",
    );
    assert!(
        !demo
            .write("input", "main;a\x1b[2Jb 1\n")
            .run("tree input")
            .contains('\x1b')
    );
    assert_holds(
        demo.run("export @written/vtune-memory.csv --to folded --metric Allocations"),
        "main;fill<[u8: 4]> 1\n",
    );
}

#[test]
fn a_failed_export_leaves_the_old_file_and_never_replaces_an_input() {
    let workspace = Workspace::empty();
    workspace
        .write("old.svg", "old")
        .write("input", "events: Ir\nfn=f\n1 -5\n");
    assert_holds(
        workspace.refusal("export input --to flamegraph -o old.svg"),
        "old.svg was not written: a flame graph cannot show",
    );
    assert_holds(
        workspace.refusal("export input --to folded -o ./input"),
        "is the profile being read",
    );
    assert_eq!(workspace.shell("cat old.svg; ls -A"), "oldinput\nold.svg\n");
}

#[test]
fn the_gate_fails_on_growth_of_the_total_or_of_chosen_functions() {
    let workspace = Workspace::empty();
    workspace
        .write(
            "old",
            "main;x::f::h0123456789abcdef 100\nmain;g 100\nmain;gone 5\n",
        )
        .write("new", "main;x::f::hfedcba9876543210 130\nmain;g 80\n");
    let status = |flags: &str| {
        workspace
            .try_run(&format!("table new {flags}"))
            .status
            .code()
            .unwrap()
    };
    let flags = [
        "--fail-above 5",
        "--fail-above 2%",
        "--fail-above 20 --filter x::f",
        "--fail-above 0 --filter nothing",
    ];
    assert_eq!(
        flags.map(|flags| status(&format!("--baseline old {flags}"))),
        [0, 3, 3, 1]
    );
    assert_eq!([status("--fail-above 1"), status("--no-such-flag")], [2, 2]);
    expect![[r#"
        samples: 210 in all, against 205 in the baseline: ≈ (within noise; `profhint compare` sees smaller changes)

        self      %  change  total  change  function  defined at
         130  61.9%       ≈    130       ≈  x::f
          80  38.1%       ≈     80       ≈  g
           0   0.0%       ≈      0       ≈  gone
           0   0.0%       ≈    210       ≈  main
    "#]]
    .assert_eq(&workspace.run("table new --baseline old"));
    assert_holds(
        workspace.run("export new --baseline old --to flamegraph"),
        "red grew",
    );
    assert_holds(
        workspace.refusal("table new --baseline @written/unbalanced.trace"),
        "other metrics or units",
    );
}

#[test]
fn only_significant_growth_fails_the_gate_if_asked_and_colours_the_flame_graph() {
    let workspace = Workspace::empty();
    let run = |f, g| format!("main;f {f}\nmain;g {g}\nmain;h 3000\nmain;i 3000\n");
    workspace
        .write("old", run(500, 3000))
        .write("same", run(520, 3300))
        .write("new", run(1200, 3050));
    let gate = |name, flag| {
        let output = workspace.try_run(&format!(
            "table {name} --baseline old --fail-above 2 {flag}"
        ));
        output.status.code().unwrap()
    };
    let only = "--only-significant";
    assert_eq!(
        [gate("same", ""), gate("same", only), gate("new", only)],
        [3, 0, 3]
    );
    let table = workspace.table("new --baseline old");
    assert_eq!(table.rows().next().unwrap()["name"], "f");
    assert_eq!(table.row("f")["samples"], 1200);
    assert_eq!(
        ["f", "g"].map(|name| table.row(name)["significant"] == true),
        [true, false]
    );
    assert!(workspace.table("new").row("f")["significant"].is_null());
    let picture = workspace.run("export new --baseline old --to flamegraph");
    assert_holds(&picture, "<title>f (+140%) (");
    assert_holds(&picture, "<title>g (3,050 samples, 29.76%; ≈)");
}

#[test]
fn annotate_warns_of_changed_source_and_takes_its_default_input() {
    let workspace = Workspace::empty();
    workspace
        .write(
            "callgrind.out.1",
            "events: Ir Dr\nfl=a.txt\nfn=f\n2 90 1\n9 5\nfl=gone.c\nfn=g\n1 5 9\n",
        )
        .age("callgrind.out.1", 60)
        .write("a.txt", "one\ntwo\n");
    let report = workspace.run("annotate --sort=Ir:90,Dr:50 --show-percs=no");
    expect![[r#"
        ---
        Profile data file 'callgrind.out.1' (format: callgrind)
        ---
        Profiled target:  (unknown)
        Events recorded:  Ir Dr
        Events shown:     Ir Dr
        Event sort order: Ir Dr
        Thresholds:       90 50
        Include dirs:
        User annotated:
        Auto-annotation:  on

        ---
         Ir  Dr
        ---
         100 10  PROGRAM TOTALS

        ---
         Ir Dr  file:function
        ---
         95 1   a.txt:f
          5 9   gone.c:g

        ---
        -- Auto-annotated source: a.txt
        ---
        @@ WARNING @@ Source file 'a.txt' is more recent than the profile. Annotations may not be correct.
         Ir Dr

          . .   one
         90 1   two
          5 0   <bogus line 9>
        @@ WARNING @@ Information recorded about lines past the end of 'a.txt'. Has it changed since the build?

        ---
        The following files chosen for auto-annotation could not be found:
        ---
          gone.c

        ---
         Ir Dr
        ---
         90 1   events annotated
    "#]]
    .assert_eq(&report.replace(&"-".repeat(80), "---"));
    assert_holds(
        workspace.refusal("annotate --show=Xx"),
        "choose from: Ir, Dr",
    );
}

#[test]
fn with_no_profile_named_the_newest_recording_is_read_and_exports_are_not() {
    let demo = Workspace::demo();
    demo.shell(
        "mkdir build; cp $FIXTURES/profiles/callgrind/c-threads* build/; \
         $PROFHINT export --to folded --label thread=1 > a.folded; \
         $PROFHINT export --to pprof -o b.pb.gz",
    );
    assert_eq!(demo.info("")["profiles"].as_array().unwrap().len(), 3);
    assert_eq!(
        demo.shell(
            "$PROFHINT completions bash | head -c 1 >/dev/null; set -o pipefail; \
             $PROFHINT table --by line -f json | head -c 1"
        ),
        "{"
    );
}

#[test]
fn rows_go_by_cost_whatever_its_sign_then_by_name_and_names_are_escaped() {
    let profile = "events: Ir\nfl=a.c\nfn=b\n1 -5\nfn=z\n2 7\nfn=a\"\\\u{1}é\n3 7\nfn=c\n4 -1\n";
    let table = Workspace::empty().table_of(profile, "");
    assert_eq!(
        table.rows().map(|row| &row["name"]).collect::<Vec<_>>(),
        ["a\"\\\u{1}é", "z", "c", "b"]
    );
}

#[test]
fn the_baselines_revision_matches_its_lines_through_the_edits_since() {
    let workspace = Workspace::empty();
    workspace.write("a.py", "def f():\n    slow()\n    fast()\n");
    workspace.shell(
        "git init -q; git add .; git -c user.name=test -c user.email=test@example.com \
         commit -qm old",
    );
    workspace
        .write("old", "f (a.py:2) 90\nf (a.py:3) 10\n")
        .age("old", 60);
    workspace
        .write("a.py", "def f():\n    check()\n    slow()\n    fast()\n")
        .age("a.py", 30);
    workspace.write("new", "f (a.py:2) 1\nf (a.py:3) 50\nf (a.py:4) 10\n");
    let lines = workspace.table("new --by line --baseline old --baseline-revision HEAD");
    let before = ["a.py:2", "a.py:3", "a.py:4"].map(|line| &lines.row(line)["baseline_self"]);
    assert_eq!(before, [0, 90, 10]);
    assert!(lines.rows().all(|row| row["baseline_estimated"] == false));
    assert_holds(
        workspace.refusal("table new --baseline old --baseline-revision v9"),
        "no commit of this repository",
    );
}

#[test]
fn annotate_takes_tree_and_inclusive() {
    let annotate = |flags| {
        Workspace::demo().run(&format!(
            "annotate @profiles/callgrind/c.callgrind --auto=no --show-percs=no {flags}"
        ))
    };
    let (caller, callee) = (
        "10,505,691  < src/c/main.c:worker (2x)",
        ">   src/c/stats/util.c:checksum (2x)",
    );
    for (tree, wanted) in [
        ("none", [false, false]),
        ("caller", [true, false]),
        ("calling", [false, true]),
        ("both", [true, true]),
    ] {
        let report = annotate(format!("--inclusive=yes --tree={tree}"));
        assert_eq!(
            [caller, callee].map(|row| report.contains(row)),
            wanted,
            "{report}"
        );
    }
    assert_holds(
        annotate("--inclusive=yes".to_owned()),
        "10,505,691  src/c/stats/util.c:stats_summary",
    );
}
