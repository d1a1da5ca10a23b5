//! What the current versions of producers write, and single odd values in their files.

use serde_json::{Value, json};

use crate::support::*;

const MS: i64 = 1_000_000;

fn warnings(workspace: &Workspace) -> String {
    String::from_utf8(workspace.try_run("table input").stderr).unwrap()
}

/// From version 75, a value that a row lacks is 0, and its flag is not set.
fn firefox(stacks: Value, deltas: Value) -> Value {
    json!({
        "meta": { "preprocessedProfileVersion": 75, "sampleUnits": { "threadCPUDelta": "µs" } },
        "libs": [{ "path": "/usr/lib/libc.so.6" }],
        "shared": {
            "stringArray": ["label", "total", "git:github.com/me/app:src/a.c:1f2e"],
            "sources": { "filename": [2] },
            "stackTable": { "frame": [0, 1], "prefixOffset": [0, 1] },
            "frameTable": { "func": [0, 1], "flags": [0, 16], "lib": [0, 0], "address": [0, 0], "line": [0, 2] },
            "funcTable": { "name": [0, 1], "flags": [0, 24], "source": [0, 0], "lineNumber": [0, 1] },
        },
        "threads": [{ "samples": { "stack": stacks, "threadCPUDelta": deltas } }],
    })
}

#[test]
fn the_newest_firefox_tables_are_read_from_json_and_from_slabs() {
    let workspace = Workspace::empty();
    workspace
        .write("src/a.c", "int total() {\n  return 1;\n}\n")
        .age("src/a.c", 60);
    let wrapped = u64::MAX / 1000 - 5000;
    let text = firefox(json!([0, 1, 1, 1]), json!([1000, 1000, wrapped, 2000]));
    let root = firefox(json!({ "$s": 1 }), json!({ "$s": 2 }))
        .to_string()
        .into_bytes();
    let deltas = [1000, 1000, wrapped, 2000]
        .map(|it| (it as f64).to_le_bytes())
        .concat();
    let slabs = [(10, root), (1, vec![0, 1, 1, 1]), (7, deltas)];
    let (mut words, mut offset) = (vec![1u32, 3, 0], 8 + 4 * 12);
    for (kind, bytes) in &slabs {
        words.extend([*kind, offset, bytes.len() as u32]);
        offset += bytes.len() as u32;
    }
    let mut packed = b"\xdc\xdfJSLB\x01\0".to_vec();
    packed.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    packed.extend(slabs.into_iter().flat_map(|(_, bytes)| bytes));
    for file in [text.to_string().into_bytes(), gzip(&packed)] {
        let table = workspace.table_of(file, "--by line");
        assert_eq!(
            (table.total(), &table.row("src/a.c:2")["self"]),
            (4 * MS, &(3 * MS).into())
        );
        let table = workspace.table("input");
        assert_eq!(
            (&table.row("label")["file"], &table.row("label")["total"]),
            (&Value::Null, &(4 * MS).into())
        );
    }
    assert_holds(
        workspace
            .write("input", &packed[..80])
            .refusal("table input"),
        "cut short",
    );
}

#[test]
fn one_odd_value_costs_only_itself() {
    let workspace = Workspace::empty();
    let speedscope = |frames: &str, samples: &str, weights: &str| {
        format!(
            r#"{{"shared": {{"frames": {frames}}}, "profiles": [{{"unit": "milliseconds", "startValue": 0,
            "samples": {samples}, "weights": {weights}}}]}}"#
        )
    };
    let (frames, samples) = (r#"[{"name": "f"}, {"name": "g"}]"#, "[[0], [1]]");
    for (file, total, is_told) in [
        (
            speedscope(frames, r#"[["0"], [1.0]]"#, r#"["3", 2]"#),
            5,
            false,
        ),
        (
            speedscope(
                r#"[{"name": "f"}, {"name": null, "line": "7"}]"#,
                samples,
                "[3, 2]",
            ),
            5,
            false,
        ),
        (
            speedscope(
                r#"[{"name": "f"}, {"name": "\udce9\\ud800"}]"#,
                samples,
                "[3, 2]",
            ),
            5,
            false,
        ),
        (speedscope(frames, "[[0], [9]]", "[3, 2]"), 5, true),
        (speedscope(frames, "[[0], [null]]", "[3, 2]"), 5, true),
        (speedscope(frames, samples, "[3, NaN]"), 3, true),
        (speedscope(frames, samples, "[3, -Infinity]"), 3, true),
        (
            speedscope(frames, samples, "[3, 18446744073709551000]"),
            3,
            true,
        ),
        (speedscope(frames, samples, r#"[3, {"a": []}]"#), 3, true),
    ] {
        let table = workspace.table_of(&file, "");
        assert_eq!(
            (table.total(), &table.row("f")["self"]),
            (total * MS, &(3 * MS).into()),
            "{file}"
        );
        assert_eq!(
            warnings(&workspace).contains("taken as unknown"),
            is_told,
            "{file}"
        );
    }
    let latin = speedscope(r#"[{"name": "f"}, {"name": "caf?"}]"#, samples, "[3, 2]");
    let latin = Vec::from_iter(latin.bytes().map(|it| if it == b'?' { 0xe9 } else { it }));
    assert_eq!(
        workspace.table_of(latin, "").row("caf\u{fffd}E9")["self"],
        2 * MS
    );
    let xdebug = "creator: xdebug 3\nevents: Time_(10ns)\nfn=f\n1 18446744073709551000\nfn=g\n1 5\nsummary: 5\n";
    assert_eq!(workspace.table_of(xdebug, "").total(), 50);
}

#[test]
fn an_unknown_unit_of_speedscope_is_named_and_counts_no_samples() {
    let workspace = Workspace::empty();
    let file = json!({
        "shared": { "frames": [{ "name": "f" }] },
        "profiles": [{ "unit": "joules", "startValue": 0, "samples": [[0]], "weights": [700] }],
    });
    let table = workspace.table_of(file.to_string(), "");
    assert_eq!((&table.0["metric"], table.total()), (&"joules".into(), 700));
    assert_holds(warnings(&workspace), "no unit `joules`");
}

#[test]
fn a_trace_counts_no_time_twice_and_leaves_none_out() {
    let workspace = Workspace::empty();
    let events = json!([
        { "ph": "X", "pid": 1, "name": "Source", "ts": 0, "dur": 1000 },
        { "ph": "X", "pid": 1, "tid": 2, "name": "Total Source", "ts": 0, "dur": 1000, "args": { "avg ms": 1 } },
        { "ph": "b", "pid": 1, "name": "load", "id": 1, "ts": 0 },
        { "ph": "b", "pid": 1, "name": "load", "id": 2, "ts": 1000 },
        { "ph": "e", "pid": 1, "name": "load", "id": 1, "ts": 5000 },
        { "ph": "e", "pid": 1, "name": "load", "id": 2, "ts": 3000 },
    ]);
    assert_eq!(workspace.table_of(events.to_string(), "").total(), MS);
    assert_eq!(workspace.table("input -m async␣duration").total(), 7 * MS);
    let profile = |id| {
        let nodes = json!([{ "id": 1, "callFrame": { "functionName": "f" } }]);
        let data = json!({ "cpuProfile": { "nodes": nodes, "samples": [1, 1] }, "timeDeltas": [0, 4000], "lines": [null, 1] });
        [("Profile", json!({ "startTime": 0 })), ("ProfileChunk", data)]
            .map(|(name, data)| json!({ "ph": "P", "pid": 1, "tid": 1, "id": id, "name": name, "args": { "data": data } }))
    };
    let twice = json!([profile(1), profile(2)].concat());
    assert_eq!(workspace.table_of(twice.to_string(), "").total(), 4 * MS);
}

#[test]
fn the_paths_that_the_dhat_crate_cuts_are_told_apart_by_their_functions() {
    let workspace = Workspace::empty();
    let source = format!(
        "pub fn load() {{\n    read();\n}}\n{}",
        "fn other() {\n    work();\n}\n".repeat(9)
    );
    workspace
        .write("src/io/mod.rs", source)
        .age("src/io/mod.rs", 60);
    let frames = [
        "[root]",
        "0x1: std::io::default_read_to_end (src/io/mod.rs:5:1)",
        "0x2: tokio::io::copy (src/io/mod.rs:8:1)",
        "0x3: shop::io::load (src/io/mod.rs:2:5)",
    ];
    let file = json!({ "dhatFileVersion": 2, "mode": "rust-heap", "pps": [{ "tb": 500, "tbk": 1, "fs": [1, 2, 3] }], "ftbl": frames });
    let table = workspace.table_of(file.to_string(), "--by line");
    let ours = Vec::from_iter(table.rows().filter(|row| row["file"] == "src/io/mod.rs"));
    assert_eq!(
        Vec::from_iter(ours.iter().map(|row| json!([row["line"], row["own"]]))),
        [json!([2, 500])]
    );
}

#[test]
fn a_clock_that_is_listed_twice_in_a_text_is_two_metrics() {
    let sample = |time| format!("app 7 1.{time:06}: 1000000 cpu/cpu-clock/u:\n\t1 f (/a)\n\n");
    let (workspace, times) = (Workspace::empty(), (0..30).map(|index| index * 1000));
    let once = String::from_iter(times.clone().map(sample));
    let twice = String::from_iter(times.flat_map(|time| [time, time + 7]).map(sample));
    for text in [once, twice] {
        assert_eq!(workspace.table_of(text, "-m cpu-clock").total(), 30 * MS);
    }
}

#[test]
fn the_ticks_that_stackprof_missed_are_in_the_whole() {
    let workspace = Workspace::empty();
    let mut file = json!({
        "mode": "wall", "interval": 1000, "samples": 2, "missed_samples": 98,
        "frames": { "1": { "name": "spin", "samples": 1, "line": -1 }, "2": { "name": "sort!", "samples": 1 } },
    });
    assert_eq!(
        workspace.table_of(file.to_string(), "").row("[unknown]")["self"],
        98 * MS
    );
    (file["raw"], file["raw_timestamp_deltas"]) =
        (json!([1, 1, 1, 1, 2, 1]), json!([1000, 99_000]));
    assert_eq!(
        workspace.table_of(file.to_string(), "").row("sort!")["self"],
        99 * MS
    );
}

#[test]
fn the_rows_of_pythons_sampler_start_with_a_thread() {
    let table =
        Workspace::empty().table_of("tid:7;a.py:f:3 30\ntid:8;a.py:f:3 10\n", "--by thread");
    assert_eq!(table.row("7")["self"], 30);
}

#[test]
fn a_command_with_a_line_end_in_it_costs_no_file() {
    let file = "desc: I1 cache: 1\ncmd: python -c import x\nprint(1)\nevents: Ir\nfl=a.c\nfn=f\n1 9\nsummary: 9\n";
    assert_eq!(Workspace::empty().table_of(file, "").total(), 9);
}
