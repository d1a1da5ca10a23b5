//! Heap profilers, against what a program is known to allocate and against their own readers.

use crate::support::*;

const PROGRAM: &str = "\
#include <cstdlib>
#include <vector>
void *volatile kept;
int main() {
  kept = new char[500000];
  for (int i = 0; i < 1000; i++) {
    kept = malloc(100);
    free(kept);
  }
  { std::vector<char> large(2000000); kept = large.data(); }
  std::vector<char> later(1000000); kept = later.data();
}
";

fn recorded(command: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("heap.cc", PROGRAM).age("heap.cc", 60);
    workspace.shell(&format!("c++ -g -O1 heap.cc -o app; {command} ./app 2>&1"));
    workspace
}

/// Of the lines that allocate, in the profile that is found unasked.
fn own(workspace: &Workspace, metric: &str) -> [i64; 4] {
    let table = workspace.table(&format!("--by line --metric {metric}"));
    [5, 7, 10, 11].map(|line| {
        let mut rows = table.rows();
        let row = rows.find(|row| row["file"] == "heap.cc" && row["line"] == line);
        row.map_or(0, |row| row["own"].as_i64().unwrap())
    })
}

#[test]
fn bytes_land_on_the_line_that_asked_for_them() {
    for command in ["DISPLAY= heaptrack", "valgrind --tool=dhat"] {
        let workspace = recorded(command);
        assert_eq!(
            own(&workspace, "allocated"),
            [500_000, 100_000, 2_000_000, 1_000_000]
        );
        assert_eq!(own(&workspace, "allocations"), [1, 1000, 1, 1]);
        assert_eq!(own(&workspace, "peak"), [500_000, 0, 2_000_000, 0]);
        assert_eq!(own(&workspace, "leaked"), [500_000, 0, 0, 0]);
        assert!(!workspace.info("").to_string().contains("pathMap"));
        let functions = workspace.table("").summary();
        assert!(!functions.contains("operator new") && !functions.contains("malloc"));
    }
}

#[test]
fn massif_gives_the_peak_that_ms_print_gives() {
    let workspace = recorded("valgrind --tool=massif --peak-inaccuracy=0");
    assert_eq!(own(&workspace, "peak"), [500_000, 0, 2_000_000, 0]);
    let roots = workspace.shell("ms_print massif.out.* | grep 'heap allocation functions'");
    let bytes = |row: &str| row.split(['(', 'B']).nth(1)?.replace(',', "").parse().ok();
    assert_eq!(
        roots.lines().filter_map(bytes).max(),
        Some(workspace.table("").total())
    );
}

#[test]
fn dhat_gives_the_sums_that_it_prints_itself() {
    let workspace = recorded("valgrind --tool=dhat --log-file=../said");
    let said = workspace.shell("tr -d , < ../said");
    for (title, metric) in [
        ("Total:", "allocated"),
        ("t-gmax:", "peak"),
        ("t-end:", "leaked"),
    ] {
        let bytes = said.split_once(title).unwrap().1.split_whitespace().next();
        let total = workspace.table(&format!("-m {metric}")).total();
        assert_eq!(bytes, Some(&*total.to_string()), "{metric}");
    }
}

#[test]
fn heaptrack_gives_the_sums_of_heaptrack_print() {
    let workspace = recorded("DISPLAY= heaptrack");
    assert_eq!(own(&workspace, "temporary"), [0, 1000, 1, 1]);
    for metric in ["allocations", "peak", "leaked"] {
        let stacks = workspace.shell(&format!(
            "heaptrack_print heaptrack.app.* --disable-builtin-suppressions \
                --flamegraph-cost-type {metric} -F ../stacks >/dev/null; cat ../stacks"
        ));
        let cost = |row: &str| row.rsplit(' ').next().unwrap().parse::<i64>().unwrap();
        let sum: i64 = stacks.lines().map(cost).sum();
        assert_eq!(
            workspace.table(&format!("-m {metric}")).total(),
            sum,
            "{metric}"
        );
    }
}

#[test]
fn heaptrack_that_is_cut_short_or_raw_says_so() {
    let workspace = Workspace::empty();
    let cut = "v 10400 3\nX ./a\ns 1 f\ni 10 0 1\nt 1 0\na 9 1\n+ 0\n+ 0\n- 0\n+ 0";
    assert_eq!(workspace.table_of(cut, "").summary(), "f - 18/18\n");
    assert_holds(workspace.info("input"), "cut short");
    workspace.write("input", "v 10400 3\nx 3 ./a\nX ./a\n");
    assert_holds(workspace.refusal("table input"), "heaptrack --interpret");
}

#[test]
fn the_dhat_crate_adds_columns() {
    let file = r#"{"dhatFileVersion": 2, "mode": "rust-heap", "pps": [{"tb": 8, "tbk": 1, "fs": [1, 2]}],
        "ftbl": ["[root]", "0x1: ??? (???:0:0)", "0x2: a::main (a/src/main.rs:7:45)"]}"#;
    assert_eq!(
        Workspace::empty().table_of(file, "--by line").summary(),
        "[unknown] - 8/8\na::main a/src/main.rs:7 0/8\n"
    );
}

#[test]
fn a_dependency_in_the_dhat_crates_paths_is_not_the_users_file() {
    let file = r#"{"dhatFileVersion": 2, "mode": "rust-heap", "pps": [{"tb": 8, "tbk": 1, "fs": [0, 1]}],
        "ftbl": ["0x1: dhat::alloc (dhat-0.3.3/src/lib.rs:1:9)", "0x2: a::f (a/src/lib.rs:2:9)"]}"#;
    let workspace = Workspace::empty();
    workspace.write("a/src/lib.rs", "fn alloc() {}\nfn f() { g() }\n");
    assert_eq!(
        workspace.table_of(file, "--by line").row("a/src/lib.rs:2")["own"],
        8
    );
}
