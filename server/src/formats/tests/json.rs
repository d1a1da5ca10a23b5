//! V8 profiles, Chrome traces and speedscope files.

use serde_json::{Value, json};

use super::*;

fn nodes() -> Value {
    json!([
        {"id": 1, "callFrame": {"functionName": "(root)"}},
        {"id": 2, "parent": 1, "callFrame": {"functionName": "f"}},
        {"id": 3, "parent": 1, "callFrame": {"functionName": "g"}},
        {"id": 4, "parent": 1, "callFrame": {"functionName": "(idle)"}},
    ])
}

fn start(time: u64) -> Value {
    json!({"ph": "P", "name": "Profile", "pid": 1, "id": 1, "ts": time,
        "args": {"data": {"startTime": time}}})
}

fn chunk(time: u64, nodes: Value, samples: &[u32], deltas: &[u32]) -> Value {
    json!({"ph": "P", "name": "ProfileChunk", "pid": 1, "id": 1, "ts": time, "args": {"data":
        {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}}})
}

fn span(name: &str, start: f64, duration: f64) -> Value {
    json!({"ph": "X", "name": name, "pid": 1, "ts": start, "dur": duration})
}

fn evented(exporter: &str, events: &[(char, u32, u32)]) -> String {
    let event = |&(kind, at, frame)| json!({"type": kind, "at": at, "frame": frame});
    let events: Vec<_> = events.iter().map(event).collect();
    json!({"exporter": exporter, "shared": {"frames": [{"name": "f"}, {"name": "g"}]},
        "profiles": [{"type": "evented", "unit": "nanoseconds", "events": events}]})
    .to_string()
}

#[test]
fn idle_time_is_described_and_left_out() {
    let profile =
        json!({"nodes": nodes(), "samples": [2, 4], "timeDeltas": [0, 4], "endTime": 1000});
    check(
        profile.to_string(),
        expect![[r#"
        V8 CPU profile, time in ns
        f: [4000], 1 samples
        Idle: 996.0µs (99.6%) is left out of time
    "#]],
    );
}

#[test]
fn an_empty_profile_holds_no_costs() {
    for text in [
        r#"{"nodes": [], "samples": [], "timeDeltas": [], "startTime": 1, "endTime": 9}"#,
        r#"{"traceEvents": []}"#,
    ] {
        assert!(read(text).unwrap_err().to_string().contains("no costs"));
    }
}

#[test]
fn an_older_trace_holds_a_whole_profile_in_one_event() {
    let profile = json!({"nodes": nodes(), "samples": [2, 4, 2], "timeDeltas": [0, 10, 10],
        "startTime": 5, "endTime": 35});
    let trace = json!([{"ph": "I", "name": "CpuProfile", "pid": 1, "tid": 2, "ts": 50,
        "args": {"data": {"cpuProfile": profile}}}]);
    check(
        trace.to_string(),
        expect![[r#"
        Chrome trace, time in ns
        f: [20000], 2 samples; process 1; thread 2
        Idle: 10.0µs (33.3%) is left out of time
    "#]],
    );
}

#[test]
fn chunks_are_joined_in_the_order_of_time() {
    let late = chunk(200, json!([]), &[3, 3], &[100, 10]);
    let trace = json!([late, chunk(20, nodes(), &[2, 2], &[0, 10]), start(0)]);
    check(
        trace.to_string(),
        expect![[r#"
        Chrome trace, time in ns
        f: [110000], 2 samples; process 1
        g: [10000], 2 samples; process 1
    "#]],
    );
}

#[test]
fn the_tail_of_an_earlier_profile_does_not_last_since_boot() {
    const UP: u64 = 90_000_000_000;
    let mut tail = chunk(UP, nodes(), &[7, 3, 3], &[100, 100, 100]);
    tail["args"]["data"]["endTime"] = UP.into();
    let trace = json!([
        tail,
        start(UP + 1),
        chunk(UP + 9, nodes(), &[2, 2], &[0, 5])
    ]);
    check(
        trace.to_string(),
        expect![[r#"
        Chrome trace, time in ns
        g: [100000], 2 samples; process 1
        f: [5000], 2 samples; process 1
        input: it lacks the start of a V8 profile; samples of the functions that were named there are left out
    "#]],
    );
}

#[test]
fn spans_that_overlap_each_keep_their_time() {
    let trace = json!([
        span("main", 0., 100.),
        span("f", 0., 20.),
        span("g", 10., 80.)
    ]);
    check(
        trace.to_string(),
        expect![[r#"
            Chrome trace, duration in ns
            main > f: [10000], 1 calls; process 1
            main > f > g: [10000]; process 1
            main > g: [70000], 1 calls; process 1
            main: [10000], 1 calls; process 1
            input: some spans end before one that began inside them, which then goes on under another caller (1)
        "#]],
    );
    let rounded = json!([span("f", 0., 10.001), span("g", 10., 80.)]);
    check(
        rounded.to_string(),
        expect![[r#"
            Chrome trace, duration in ns
            f: [10000], 1 calls; process 1
            f > g: [1]; process 1
            g: [79999], 1 calls; process 1
        "#]],
    );
}

#[test]
fn a_span_with_no_end_ends_with_its_caller() {
    let open = json!({"ph": "X", "name": "g", "pid": 1, "ts": 2});
    let trace = json!([span("f", 0., 5.), open, span("h", 6., 1.)]);
    check(
        trace.to_string(),
        expect![[r#"
            Chrome trace, duration in ns
            f: [2000], 1 calls; process 1
            f > g: [3000], 1 calls; process 1
            h: [1000], 1 calls; process 1
        "#]],
    );
}

#[test]
fn a_trace_by_py_spy_has_lines_and_counts_no_calls() {
    let event = |phase: &str, name: &str, time: u32, line: u32| {
        json!({"ph": phase, "cat": "py-spy", "name": name, "pid": 1, "tid": 9, "ts": time,
            "args": {"filename": "a.py", "line": line}})
    };
    let trace = json!([
        event("B", "thread (2): Main", 0, 0),
        event("B", "f", 0, 3),
        event("E", "f", 5, 3),
        event("B", "f", 5, 4),
        event("E", "f", 7, 4),
        event("E", "thread (2): Main", 7, 0),
    ]);
    check(
        trace.to_string(),
        expect![[r#"
        Chrome trace, duration in ns
        f (a.py:3): [5000]; process 1; thread Main (2)
        f (a.py:4): [2000]; process 1; thread Main (2)
    "#]],
    );
}

#[test]
fn crossed_closes_lose_no_time() {
    let events = [
        ('O', 0, 0),
        ('O', 10, 1),
        ('C', 20, 0),
        ('C', 90, 1),
        ('C', 90, 0),
    ];
    check(
        evented("", &events),
        expect![[r#"
            speedscope, time in ns
            f: [10], 1 calls
            f > g: [10]
            g: [70], 1 calls
            input: some spans end before one that began inside them, which then goes on under another caller (1)
            input: some frames are never opened, or never closed (1)
        "#]],
    );
}

#[test]
fn events_that_were_made_from_samples_count_no_calls() {
    check(
        evented("pyinstrument", &[('O', 0, 0), ('C', 5, 0)]),
        expect![[r#"
            speedscope, time in ns
            f: [5]
        "#]],
    );
}

#[test]
fn profiles_that_are_metrics_are_not_summed_as_threads() {
    let profile = |title: &str, unit: &str, weight: u32| {
        json!({"name": format!("{title} profile for 41:0:42"), "unit": unit,
            "samples": [[0]], "weights": [weight]})
    };
    let file = json!({
        "exporter": "Austin2Speedscope Converter 0.3.1",
        "shared": {"frames": [{"name": "f", "file": "a.py", "line": 2}]},
        "profiles": [
            profile("CPU time", "microseconds", 7),
            profile("Wall time", "microseconds", 10),
            profile("Memory allocation", "bytes", 5),
            profile("Memory deallocation", "bytes", 4),
        ],
    });
    check(
        file.to_string(),
        expect![[r#"
        speedscope, cpu in ns, wall in ns, allocated in bytes, freed in bytes
        f (a.py:2): [7000, 10000, 5, 4], 1 samples; process 41; thread 0:42
    "#]],
    );
}

#[test]
fn speedscope_frames_may_be_threads() {
    let frames =
        [r#"process 1:"python""#, "thread (2): Main", "f"].map(|name| json!({"name": name}));
    let file = json!({"shared": {"frames": frames},
        "profiles": [{"name": "t", "unit": "none", "samples": [[0, 1, 2]], "weights": [3]}]});
    check(
        file.to_string(),
        expect![[r#"
        speedscope, samples in count
        f: [3], 3 samples; process python (1); thread Main (2)
    "#]],
    );
}

#[test]
fn samples_that_used_no_cpu_time_are_waits() {
    let profile = r#"{"meta": {"preprocessedProfileVersion": 49, "interval": 10, "sampleUnits": {"threadCPUDelta": "µs"}},
        "threads": [{"name": "app", "pid": 7, "tid": 7, "stringArray": ["work", "nanosleep"],
        "stackTable": {"frame": [0, 1], "prefix": [null, null]}, "frameTable": {"func": [0, 1]},
        "funcTable": {"name": [0, 1]}, "resourceTable": {},
        "samples": {"stack": [0, 0, 1, 1], "time": [10, 20, 30, 120], "weight": [1, 1, 1, 9],
        "threadCPUDelta": [10000, 10000, 0, 0]}}]}"#;
    let placed = crate::testing::Folder::with(&[]).place(profile);
    let milliseconds =
        |name| (placed.whole(placed.about.column(name).unwrap()) as f64 / 1e7).round() * 10.0;
    assert_eq!(
        ["cpu", "waiting", "wall"].map(milliseconds),
        [20.0, 100.0, 120.0]
    );
}
