//! Python's profilers, against their own readers.

use serde_json::Value;

use crate::support::*;

const PROGRAM: &str = "\
import functools


@functools.wraps(sum)
def leaf():
    total = 0
    for i in range(6000):
        total += i * i % 7
    return total


def ping(n):
    leaf()
    return n and pong(n - 1) + pong(n - 1)


def pong(n):
    leaf()
    return n and ping(n - 1) + alone(n)


def alone(n):
    leaf()
    return n and alone(n - 1)


ping(12)
";

fn recorded(program: &str, command: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("app.py", program).age("app.py", 60);
    workspace.shell(&format!("{command} app.py 2>&1"));
    workspace
}

fn json(workspace: &Workspace, command: &str) -> Value {
    serde_json::from_str(&workspace.shell(command)).unwrap()
}

#[track_caller]
fn assert_near(nanoseconds: &Value, seconds: &Value) {
    let (ours, theirs) = (
        nanoseconds.as_f64().unwrap(),
        seconds.as_f64().unwrap() * 1e9,
    );
    assert!((ours - theirs).abs() < 20_000.0, "{ours} is not {theirs}");
}

#[test]
fn cprofile_gives_the_figures_of_pstats_under_any_recursion() {
    let workspace = recorded(PROGRAM, "python3 -m cProfile -o app.prof");
    let theirs = json(
        &workspace,
        "python3 -c 'import json, pstats
print(json.dumps({key[2]: row[:4] for key, row in pstats.Stats(\"app.prof\").stats.items()}))'",
    );
    let table = workspace.table("");
    for (name, line) in [("leaf", 5), ("ping", 12), ("pong", 17), ("alone", 22)] {
        let (ours, theirs) = (table.row(name), &theirs[name]);
        assert_eq!((&ours["line"], &ours["calls"]), (&line.into(), &theirs[1]));
        assert_near(&ours["self"], &theirs[2]);
        assert_near(&ours["total"], &theirs[3]);
        assert_eq!(ours["estimated"], false, "{name}");
    }
    workspace.shell("head -c 200 app.prof > cut");
    assert_holds(workspace.refusal("table cut"), "cut short");
}

#[test]
fn line_profiler_gives_the_figures_of_its_report() {
    let workspace = recorded(
        &PROGRAM.replace("functools.wraps(sum)", "profile"),
        "kernprof -l",
    );
    let report = workspace
        .shell("\"$(dirname \"$(command -v kernprof)\")\"/python -m line_profiler app.py.lprof");
    let row = report.lines().find(|row| row.contains("total +=")).unwrap();
    let figures: Vec<f64> = row
        .split_whitespace()
        .map_while(|word| word.parse().ok())
        .collect();
    let ours = |metric| {
        workspace
            .table(&format!("--by line -m {metric}"))
            .row("app.py:8")["self"]
            .clone()
    };
    assert_eq!(ours("hits").as_f64(), Some(figures[1]));
    assert_near(&ours("time"), &(figures[2] / 1e6).into());
}

#[test]
fn a_pickle_is_never_run() {
    let workspace = Workspace::empty();
    let pickle = b"\x80\x04\x8c\tLineStats\x8c\x02os\x8c\x06system\x93\x8c\x09touch ran\x85R.";
    assert_holds(
        workspace.write("a.lprof", pickle).refusal("table a.lprof"),
        "is not read",
    );
    assert_eq!(workspace.shell("ls"), "a.lprof\n");
}

#[test]
fn pyinstruments_session_gives_the_times_of_its_report() {
    let workspace = recorded(PROGRAM, "pyinstrument -o app.pyisession");
    let session = workspace.table("");
    let report = json(
        &workspace,
        "pyinstrument --load app.pyisession --show-all -r json | tee app.json",
    );
    let mut nodes = vec![&report["root_frame"]];
    let ping = std::iter::from_fn(|| {
        let node = nodes.pop()?;
        nodes.extend(node["children"].as_array().unwrap());
        Some(node)
    });
    let ping = { ping }.find(|node| node["function"] == "ping").unwrap();
    assert_near(&session.row("ping")["total"], &ping["time"]);
    assert_near(
        &workspace.table("app.json").row("ping")["total"],
        &ping["time"],
    );
    assert_eq!(session.row("leaf")["line"], 5);
    let lines = workspace.table("app.pyisession --by line");
    assert_eq!(
        lines.row("app.py:27")["total"],
        session.row("ping")["total"]
    );
}

#[test]
fn scalene_keeps_its_shares() {
    let program = "def grow():\n    kept = bytearray(200_000_000)\n    total = 0\n    \
                   for i in range(9_000_000): total += i * i % 7\n\n\ngrow()\n";
    let workspace = recorded(program, "scalene run");
    let theirs = json(&workspace, "cat scalene-profile.json");
    let file = theirs["files"]
        .as_object()
        .unwrap()
        .values()
        .next()
        .unwrap();
    let line = |number: i64| {
        file["lines"]
            .as_array()
            .unwrap()
            .iter()
            .find(|line| line["lineno"] == number)
            .unwrap()
    };
    let keys = ["n_cpu_percent_python", "n_cpu_percent_c", "n_sys_percent"];
    let share: f64 = keys.iter().map(|key| line(4)[key].as_f64().unwrap()).sum();
    let table = workspace.table("--by line");
    let ours = table.row("app.py:4")["self"].as_f64().unwrap() / table.total() as f64;
    assert!(
        share > 10.0 && (100.0 * ours - share).abs() < 0.01,
        "{ours} {share}"
    );
    let bytes = (line(2)["n_malloc_mb"].as_f64().unwrap() * 1_048_576.0).round();
    let table = workspace.table("--by line -m allocated");
    assert_eq!(table.row("app.py:2")["self"].as_f64(), Some(bytes));
    assert_eq!(table.row("app.py:2")["name"], "grow");
}

#[test]
fn scalene_gives_functions_where_it_has_no_lines() {
    let shares = r#""n_cpu_percent_python": 30, "n_cpu_percent_c": 10, "n_sys_percent": 0"#;
    let file = format!(
        r#"{{"alloc_samples": 0, "elapsed_time_sec": 0.1, "files": {{"a.py": {{"percent_cpu_time": 50,
        "lines": [], "functions": [{{"line": "f", "lineno": 3, {shares}}}]}}}}}}"#
    );
    let table = Workspace::empty().table_of(file, "--by file");
    assert_eq!(table.row("a.py")["self"], 50_000_000);
    assert_eq!(table.total(), 100_000_000);
}

#[test]
fn nested_imports_claim_no_more_than_the_run() {
    let workspace = Workspace::empty();
    workspace
        .write("b.py", "import c\n")
        .write("c.py", "import d\n");
    workspace.write("d.py", "import argparse, decimal, logging\n");
    workspace
        .write("a.py", "import b\n")
        .shell("python3 -B -m cProfile -o a.prof a.py");
    let table = workspace.table("a.prof");
    let own: i64 = table.rows().filter_map(|row| row["own"].as_i64()).sum();
    assert!(
        own > table.total() / 2 && own <= table.total() + 100,
        "{own} of {}",
        table.total()
    );
}

#[test]
fn a_function_that_imports_has_its_whole_total_in_the_tree() {
    let program = "import json\ndef main():\n    import argparse, decimal, logging\nmain()\n";
    let workspace = recorded(program, "python3 -m cProfile -o app.prof");
    let folded = workspace.run("export app.prof --to folded -o -");
    let has_main = |row: &&str| row.split([';', ' ']).any(|word| word == "main");
    let under_main = folded.lines().filter(has_main);
    let cost = |row: &str| row.rsplit(' ').next().unwrap().parse::<i64>().unwrap();
    let total: i64 = under_main.map(cost).sum();
    let table = workspace.table("app.prof");
    assert_near(&table.row("main")["total"], &(total as f64 / 1e9).into());
}

#[test]
fn line_profiler_counts_a_profiled_callee_once_and_keeps_each_lines_total() {
    let program = "\
import time
@profile
def inner():
    time.sleep(0.2)
def between():
    inner()
@profile
def outer():
    between()
@profile
def apart(depth):
    time.sleep(0.1)
    return depth and apart(depth - 1)
@profile
def each():
    yield time.sleep(0.1)
@profile
def user():
    held = each()
    return list(held)
outer()
apart(1)
user()
";
    let workspace = recorded(program, "kernprof -l");
    let table = workspace.table("--by line");
    let [inner, outer, apart] = [4, 9, 12].map(|line| table.row(&format!("app.py:{line}")));
    let figure = |row: &Value, key: &str| row[key].as_i64().unwrap();
    assert!(figure(outer, "total") >= figure(inner, "total") && figure(outer, "self") < 50_000_000);
    let sleeps =
        figure(inner, "self") + figure(apart, "self") + figure(table.row("app.py:16"), "self");
    assert!(
        (sleeps..sleeps + 50_000_000).contains(&table.total()),
        "{}",
        table.0
    );
    assert_eq!(workspace.info("")["diagnostics"], serde_json::json!([]));
    assert_holds(
        recorded("pass\n", "kernprof -l").run("info app.py.lprof"),
        "`@profile`",
    );
}

#[test]
fn pstats_of_other_writers_are_read_as_pstats_reads_them() {
    let workspace = Workspace::empty();
    let program =
        "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2) + 0 * 10**30\nfib(12)\n";
    let write = r#"
import marshal
top, one, two = ("app.py", 3, "<module>"), ("app.py", 1, "fib"), ("app.py", 2, "fib")
marshal.dump({top: (-1, -1, 0.25, 1.0, {}), one: (-1, -1, 0.75, 0.75, {top: (-1, -1, 0.75, 0.75)})}, open("a.prof", "wb"))
marshal.dump({two: (3, 4, 0.003, 0.004, {top: 4, two: 50}), one: (1, 1, 0.001, 0.001, {two: 1}),
              top: (0, 4, 0.0, 0.004, {}), ("__sampled__",): True}, open("b.prof", "wb"))
"#;
    workspace
        .write("app.py", program)
        .age("app.py", 60)
        .write("../write.py", write);
    workspace.shell("python3 ../write.py; python3 -m profile -o c.prof app.py");
    assert_eq!(workspace.table("a.prof").row("fib")["self"], 750_000_000);
    let sampled = workspace.table("b.prof --by line");
    let line = sampled.row("app.py:2");
    assert_eq!([&line["self"], &line["total"]], [3_000_000, 4_000_000]);
    let pure = workspace.table("c.prof");
    assert!(pure.row("<module>")["total"].as_i64() >= pure.row("fib")["total"].as_i64());
}

#[test]
fn an_import_owns_the_libraries_that_it_loads_and_not_those_of_the_module() {
    let workspace = Workspace::empty();
    workspace.write("app.py", "import heavy\n");
    workspace.write(
        "heavy.py",
        "import asyncio, decimal\nfor i in range(1_000_000): pass\n",
    );
    workspace.shell("python3 -m cProfile -o app.prof app.py");
    let table = workspace.table("app.prof");
    let [app, heavy] = ["app.py:1", "heavy.py:1"].map(|place| table.row(place));
    let figure = |row: &Value, key: &str| row[key].as_f64().unwrap();
    assert!(
        figure(app, "own") <= figure(app, "total") - figure(heavy, "total"),
        "{app}"
    );
    assert!(
        figure(heavy, "own") > 0.98 * figure(heavy, "total"),
        "{heavy}"
    );
}
