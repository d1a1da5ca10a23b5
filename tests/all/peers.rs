//! Fresh recordings, held against the tools that we replace. `scripts/test` installs them.

use std::collections::BTreeMap;

use crate::support::*;

const RECORD: &str = "cc -g -O1 -pthread src/c/main.c src/c/*/util.c -o app; \
    valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out.1 ./app 300 10";

#[test]
fn self_costs_agree_with_callgrind_annotate() {
    let demo = Workspace::demo();
    let report = demo.shell(&format!(
        "{RECORD}; callgrind_annotate --threshold=100 --auto=no --show-percs=no callgrind.out.1"
    ));
    let (mut theirs, mut ours) = (BTreeMap::<_, i64>::new(), BTreeMap::new());
    // It splits a function by inlined file and by depth, so both sides are summed by name.
    for (cost, title) in report
        .split("file:function")
        .nth(1)
        .unwrap()
        .lines()
        .filter_map(|row| row.trim().split_once("  "))
    {
        let name = title
            .split_once(':')
            .unwrap()
            .1
            .split(" [")
            .next()
            .unwrap()
            .trim_end_matches("'2");
        *theirs.entry(name.to_owned()).or_default() +=
            cost.replace(',', "").parse::<i64>().unwrap();
    }
    for row in demo
        .table("callgrind.out.1")
        .rows()
        .filter(|row| row["self"] != 0)
    {
        *ours
            .entry(row["name"].as_str().unwrap().to_owned())
            .or_default() += row["self"].as_i64().unwrap();
    }
    assert!(ours.len() > 100);
    assert_eq!(ours, theirs);
}

#[test]
fn annotated_source_agrees_with_callgrind_annotate_line_by_line() {
    let demo = Workspace::demo();
    demo.shell(RECORD);
    for file in [STATS, "src/c/parse/util.c"] {
        let annotate = |program: &str| {
            let report = demo.shell(&format!(
                "{program} --auto=no --context=2 callgrind.out.1 {file}"
            ));
            let rows = report
                .split("annotated source")
                .nth(1)
                .unwrap()
                .lines()
                .map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "));
            rows.map(|row| row.replace(&format!("{}/", demo.root.display()), ""))
                .filter(|row| !row.is_empty())
                .collect::<Vec<_>>()
        };
        let ours = annotate("$PROFHINT annotate");
        assert!(ours.len() > 20);
        assert_eq!(ours, annotate("callgrind_annotate"));
    }
    let exported = demo.shell(
        "$PROFHINT export $FIXTURES/written/hotpath.txt --to callgrind -o out; \
         callgrind_annotate --auto=no out 2>&1",
    );
    assert_holds(&exported, "2,000 (100.0%)  PROGRAM TOTALS");
    assert_holds(&exported, "700 (35.00%)  src/c/stats/util.c:stats_summary");
}

#[test]
fn inlined_library_code_counts_on_the_users_line_unless_the_binary_was_rebuilt() {
    let workspace = Workspace::empty();
    let build = "rustc --edition 2021 -O -g -C force-frame-pointers=yes main.rs";
    workspace
        .copy("src/rust/src/main.rs", "main.rs")
        .shell(&format!(
            "{build}; valgrind -q --tool=callgrind --dump-instr=yes \
             --callgrind-out-file=callgrind.out.1 ./main
         perf record -q -N -e cpu-clock -g -o perf.data ./main 500000; perf script > perf.txt"
        ));
    let profiles = ["callgrind.out.1", "perf.data", "perf.txt"];
    let check = |flags: &str, line: &str| {
        for profile in profiles {
            let lines = workspace.table(&format!("{profile} --by line {flags}"));
            assert!(
                lines.row(line)["total"].as_i64().unwrap() * 10 > lines.total(),
                "{profile} {flags}"
            );
        }
    };
    check("", "main.rs:29");
    let forget = || workspace.shell("rm -r $XDG_DATA_HOME");
    forget();
    workspace.shell(
        "mkdir ../old; mv main ../old; cd ../old; objcopy --only-keep-debug main main.debug; \
         strip main; objcopy --add-gnu-debuglink=main.debug main",
    );
    check("--binary ../old", "main.rs:29");
    workspace.shell(&format!(
        "sed -i 's/^fn distance/\\n#[inline(never)] &/' main.rs; {build}"
    ));
    // The store has what the old binary said.
    for profile in ["callgrind.out.1", "perf.data"] {
        assert_eq!(workspace.info(profile)["warnings"], serde_json::json!([]));
    }
    check("", "main.rs:30");
    forget();
    profiles
        .into_iter()
        .for_each(|profile| assert_holds(&workspace.info(profile)["warnings"], "was rebuilt"));
}

#[test]
fn a_shared_library_gets_lines_and_callers_stand_on_their_calls() {
    let demo = Workspace::demo();
    demo.shell(
        "F='-g -O1 -fno-omit-frame-pointer'; cc $F -shared -fPIC src/c/*/util.c -o libutil.so
         cc $F -no-pie -pthread src/c/main.c ./libutil.so -o app
         perf record -q -N -e cpu-clock -g -o perf.data ./app 200000 36
         perf record -q -N -e cpu-clock -o flat.data ./app 200000 36",
    );
    let lines = demo.table("perf.data --by line");
    for line in ["src/c/stats/util.c:16", "src/c/main.c:57"] {
        assert!(
            lines.row(line)["total"].as_i64().unwrap() * 100 > lines.total(),
            "{line}"
        );
    }
    assert!(
        demo.table("flat.data --by line").row("src/c/hash.h:10")["self"]
            .as_i64()
            .unwrap()
            > 0
    );
}

#[test]
fn lines_agree_with_go_tool_pprof_which_opens_our_export() {
    let workspace = Workspace::empty();
    workspace
        .copy("src/go/main.go", "main.go")
        .copy("src/go/go.mod", "go.mod");
    // The workspace's cache folder is new each time, and Go's takes long to fill.
    let go = format!(
        "export GOCACHE={}/go CGO_ENABLED=0; go",
        env!("CARGO_TARGET_TMPDIR")
    );
    workspace.shell(&format!(
        "{go} build -o app .; ./app cpu heap; $PROFHINT export cpu --to pprof -o ours"
    ));
    let lines = workspace.table("cpu --by line");
    for profile in ["cpu", "ours"] {
        let (mut compared, top) = (
            0,
            workspace.shell(&format!(
                "{go} tool pprof -top -lines -unit=ns -nodefraction=0 {profile}"
            )),
        );
        let rows: Vec<_> = top
            .lines()
            .filter_map(|row| Some((row, row.split_once("main.go:")?.1.split(' ').next()?)))
            .collect();
        // pprof lists a closure apart from the function on whose line it stands.
        for (row, line) in rows
            .iter()
            .filter(|(_, line)| rows.iter().filter(|(_, other)| other == line).count() == 1)
        {
            let figure = |column| {
                row.split_whitespace()
                    .nth(column)
                    .unwrap()
                    .trim_end_matches("ns")
                    .parse::<i64>()
                    .unwrap()
                    .into()
            };
            let ours = lines.row(&format!("main.go:{line}"));
            assert_eq!(
                (&ours["self"], &ours["total"]),
                (&figure(0), &figure(3)),
                "{row}"
            );
            compared += 1;
        }
        assert!(compared > 4, "{top}");
    }
}
