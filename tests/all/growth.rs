//! Crowds of functions, files, frames and threads give the right result. `scripts/bench` times them.

use crate::client::Client;
use crate::support::*;

/// More than any index takes without narrowing.
const MANY: usize = 300;

fn each(row: impl Fn(usize) -> String) -> String {
    (0..MANY).map(row).collect()
}

#[test]
fn a_line_or_a_type_picks_one_of_many_namesakes() {
    let workspace = Workspace::empty();
    let class = |n| format!("struct T{n} {{\n  int run() {{\n    return {n};\n  }}\n}};\n");
    workspace.write("a.cc", each(class)).age("a.cc", 60);
    for row in [
        |n| format!("T{n}::run() {}\n", n + 1),
        |n| format!("run (a.cc:{}) {}\n", 5 * n + 3, n + 1),
    ] {
        let table = workspace.table_of(each(row), "");
        assert_eq!(table.rows().count(), MANY);
        for row in table.rows() {
            assert_eq!(row["line"], 5 * row["self"].as_i64().unwrap() - 3, "{row}");
        }
    }
}

#[test]
fn parameters_pick_one_of_many_overloads() {
    let workspace = Workspace::empty();
    workspace.write("a.cc", each(|n| format!("void run(const T{n} &x) {{}}\n")));
    let table = workspace.table_of(each(|n| format!("run(T{n} const&) {}\n", n + 1)), "");
    assert_eq!(table.rows().count(), MANY);
    assert!(table.rows().all(|row| row["line"] == row["self"]));
}

#[test]
fn a_line_picks_one_of_many_closures() {
    let workspace = Workspace::empty();
    let closures = each(|n| format!("    g(lambda: {n})\n"));
    workspace.write("a.py", format!("def f():\n{closures}"));
    let table = workspace.table_of(each(|n| format!("<lambda> (a.py:{0}) {0}\n", n + 2)), "");
    assert_eq!(table.rows().count(), MANY);
    assert!(table.rows().all(|row| row["line"] == row["self"]));
}

#[test]
fn files_of_one_name_are_told_apart_by_their_folders() {
    let workspace = Workspace::empty();
    for n in 0..MANY {
        workspace.write(&format!("m{n}/src/mod.rs"), "fn f() {\n  g();\n}\n");
    }
    let profile = each(|n| format!("f (/ci/m{n}/src/mod.rs:2) {}\n", n + 1));
    let table = workspace.table_of(profile, "--by line");
    for n in 0..MANY {
        assert_eq!(table.row(&format!("m{n}/src/mod.rs:2"))["self"], n + 1);
    }
    let elsewhere = (0..3 * MANY).map(|n| format!("f (/ci/other{n}/mod.rs:2) 1\n"));
    workspace.write("input", String::from_iter(elsewhere));
    assert_eq!(workspace.info("input")["placed"], 0);
    assert_holds(
        workspace.run("explain m1/src/mod.rs input"),
        "too many files",
    );
}

#[test]
fn a_limit_that_cuts_a_result_says_so() {
    let workspace = Workspace::empty();
    let warned = |arguments| String::from_utf8(workspace.try_run(arguments).stderr).unwrap();
    workspace.write("deep", format!("{}g 1\n", "f;".repeat(2000)));
    let picture = workspace.run("export deep --to flamegraph");
    assert_holds(&picture, "[deeper than 500 frames] (1 samples, 100.00%)");
    assert_eq!(picture.matches("<title>f (").count(), 500);
    assert_holds(warned("tree deep --callers"), "cut at 500 callers");
    assert_eq!(warned("tree deep --callers --depth 9"), "");
    workspace.write("a.c", vec![b'\n'; (32 << 20) + 1]);
    workspace.write("input", "f (a.c:1) 1\n");
    assert_holds(warned("table input"), "a.c is over 32 MiB");
}

#[test]
fn each_of_many_threads_has_its_own_stacks() {
    let workspace = Workspace::empty();
    let sample = |n: usize| {
        let stack = format!("\t20 f{}+0x1 (/app)\n\t10 main+0x2 (/app)\n", n % 7);
        format!("app 1/{} 1.5: {} cycles:\n{stack}\n", n + 1, n + 1)
    };
    workspace.write("perf.script", each(sample));
    let stacks = workspace.run("export --to folded --root-label thread");
    assert_eq!(stacks.lines().count(), MANY);
    assert_holds(stacks, "\n9;main;f1 9\n");
    let mut client = Client::start(&workspace);
    client.wait("perf.script", Client::status);
    let threads = client.ask(
        "profhint/list",
        serde_json::json!({ "name": "chooseThread" }),
    );
    assert_holds(threads, "and 200 that cost less");
}

#[test]
fn a_minified_script_whose_functions_all_have_one_name_and_one_line() {
    let workspace = Workspace::empty();
    let part = |it| {
        format!(
            "(function(){{function t(e){{return e+{it}}}function n(e){{return t(e)}}x[{it}]=n}})();"
        )
    };
    workspace
        .write("a.js", String::from_iter((0..500).map(part)))
        .age("a.js", 100);
    let (ids, url) = (Vec::from_iter(2..252), workspace.root.join("a.js"));
    let root =
        serde_json::json!({ "id": 1, "callFrame": { "functionName": "(root)" }, "children": ids });
    let node = |id: &usize| {
        let frame = serde_json::json!({ "functionName": "n", "url": url, "lineNumber": 0, "columnNumber": id * 75 });
        serde_json::json!({ "id": id, "callFrame": frame, "positionTicks": [{ "line": 1, "ticks": 1 }] })
    };
    let nodes = Vec::from_iter([root].into_iter().chain(ids.iter().map(node)));
    let profile = serde_json::json!({ "nodes": nodes, "startTime": 0, "endTime": 25_100, "samples": ids, "timeDeltas": vec![100; 250] });
    let table = workspace.table_of(profile.to_string(), "--by file");
    assert_eq!(table.row("a.js")["self"], table.total());
}
