use expect_test::expect;

use crate::support::*;

#[test]
fn recordings_put_their_samples_on_lines() {
    let demo = Workspace::demo();
    for (profile, total, line, costs) in [
        (
            "perf/c-dwarf.srcline.perf.txt",
            979_797_970_i64,
            "src/c/main.c:12",
            (40_404_040, 80_808_080),
        ),
        (
            "perf/c-flat.srcline.perf.txt",
            1_288_577_144,
            "src/c/main.c:9",
            (242_484_968, 242_484_968),
        ),
        (
            "perf/rust-dwarf.srcline.perf.txt",
            505_050_500,
            "src/rust/src/main.rs:30",
            (20_202_020, 30_303_030),
        ),
        (
            "python/orders.pyspy.folded",
            496,
            "src/python/orders.py:39",
            (196, 244),
        ),
        (
            "pprof/go-cpu.pb.gz",
            2_560_000_000,
            "src/go/main.go:25",
            (350_000_000, 810_000_000),
        ),
        (
            "pprof/go-heap.pb.gz --metric alloc_space",
            116_183_056,
            "src/go/main.go:35",
            (72_287_507, 91_162_163),
        ),
    ] {
        let lines = demo.table(&format!("@profiles/{profile} --by line"));
        assert_eq!(
            (
                lines.total(),
                &lines.row(line)["self"],
                &lines.row(line)["total"]
            ),
            (total, &costs.0.into(), &costs.1.into()),
            "{profile}"
        );
    }
    assert_eq!(
        demo.table("@profiles/python/orders.speedscope.json")
            .total(),
        1_305_000_000
    );
    assert_eq!(
        demo.table("@profiles/chrome/orders.viztracer.json")
            .row("src/python/orders.py:34")["name"],
        "ways_to_pay"
    );
}

#[test]
fn perf_script_variants_keep_events_names_and_inline_chains() {
    let text = "# header\nmy app 1/2 [003] 1.5: 7 cycles:u: \n\t10 f(int) const+0x1 (/a \
        b/app)\n\t20 LA;::m->LB;::n+0x0 (/tmp/perf-1.map)\n\t30 _Z4betav (/a b/app)\n\n\
        x 3 2.5: instructions: \n\t10 [unknown] ([unknown])\n";
    let workspace = Workspace::empty();
    assert_eq!(
        workspace
            .write("input", text)
            .run("export input --to folded --root-label process --modules"),
        "my app;beta()(app);A::m(perf-1.map);B::n(perf-1.map);f(int) const(app) 7\n"
    );
    assert_eq!(
        workspace.table("input --metric instructions").summary(),
        "[unknown] - 1/1\n"
    );
}

#[test]
fn folded_spellings_carry_places_units_and_fractions() {
    let summary = |text| Workspace::empty().table_of(text, "--by line").summary();
    expect![[r#"
        f <frozen x>:9 5000/5000
        main C:\a.py:3 0/5000
        a - 0/202
        b - 61/61
        c - 60/60
        d - 81/81
        a - 7/12
        b - 5/5
    "#]]
    .assert_eq(
        &[
            "# mode: wall\nP1;T2;C:\\a.py:main:3;<frozen x>:f:9 5\n",
            "a;b 60.6\na;c 60.6\na;d 80.8\n",
            "a;b 1 5\na 2 7\n",
        ]
        .map(summary)
        .concat(),
    );
}

#[test]
fn v8_samples_last_until_the_next_and_share_their_time_by_ticks() {
    let profile = r#"{"samples":[2,3,2],"timeDeltas":[5,30,-10],"startTime":0,"endTime":45,"nodes":[
        {"id":1,"callFrame":{"functionName":"(root)"},"children":[2,3]},
        {"id":2,"callFrame":{"functionName":"f","url":"a.js","lineNumber":0},
        "positionTicks":[{"line":2,"ticks":2},{"line":3,"ticks":1}]},
        {"id":3,"callFrame":{"functionName":"(idle)","lineNumber":-1}}]}"#;
    let heap = r#"{"head":{"callFrame":{"functionName":"(root)"},"selfSize":0,
        "children":[{"callFrame":{"functionName":"g","url":"a.js","lineNumber":4},
        "selfSize":64}]}}"#;
    expect![[r#"
        f a.js:2 20000/20000
        f a.js:3 10000/10000
        g a.js 64/64
    "#]]
    .assert_eq(
        &[profile, heap]
            .map(|text| Workspace::empty().table_of(text, "--by line").summary())
            .concat(),
    );
}

#[test]
fn v8_lines_outside_a_function_count_only_in_what_it_calls() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.js",
        "function f() {\n  g();\n}\nfunction g() {}\nfunction unrelated() {}\n",
    );
    let profile = r#"{"samples":[1],"timeDeltas":[0],"endTime":3,"nodes":[{"id":1,
        "callFrame":{"functionName":"f","url":"a.js","lineNumber":0},"positionTicks":[{"line":4,
        "ticks":2},{"line":5,"ticks":1}]}]}"#;
    assert_eq!(
        workspace.table_of(profile, "--by line").summary(),
        "f a.js 1000/1000\ng a.js:4 2000/2000\n"
    );
}

#[test]
fn source_maps_lead_to_typescript() {
    let workspace = Workspace::empty();
    workspace
        .write(
            "src/a.ts",
            "type N = number;\n\nfunction f(n: N) {\n  return n * 2;\n}\n",
        )
        .write(
            "dist/a.js",
            "function f(n) {\n  return n * 2;\n}\n//# sourceMappingURL=a.js.map\n",
        );
    workspace.write(
        "dist/a.js.map",
        r#"{"version":3,"sources":["../src/a.ts"],"names":[],"mappings":"AAEA;AACA;AACA"}"#,
    );
    let profile = r#"{"samples":[1],"timeDeltas":[0],"startTime":0,"endTime":1,"nodes":[{"id":1,
        "callFrame":{"functionName":"f","url":"file:///ci/dist/a.js","lineNumber":0,
        "columnNumber":10},"positionTicks":[{"line":2,"ticks":1}]}]}"#;
    assert_eq!(
        workspace.table_of(profile, "--by line").summary(),
        "f src/a.ts:4 1000/1000\n"
    );
    assert_eq!(
        workspace.table("input").summary(),
        "f src/a.ts:3 1000/1000\n"
    );
}

#[test]
fn chrome_events_nest_by_time_and_are_never_added_to_samples() {
    let trace = r#"[{"ph":"X","name":"inner","pid":1,"tid":1,"ts":"2","dur":3},{"ph":"E","pid":1,
        "tid":1,"ts":10},{"ph":"B","name":"outer","pid":1,"tid":1,"ts":0},
        {"ph":"M","name":"thread_name","pid":1,"tid":1,"args":{"name":"Main"}},
        {"ph":"P","name":"Profile","pid":1,"tid":1,"id":"0x1","args":{"data":{"startTime":0}}},
        {"ph":"P","name":"ProfileChunk","pid":1,"tid":9,"id":"0x1",
        "args":{"data":{"timeDeltas":[1,4],"cpuProfile":{"samples":[1,1],"nodes":[{"id":1,
        "callFrame":{"functionName":"js"}}]}}}},"#;
    let workspace = Workspace::empty();
    assert_eq!(
        workspace.table_of(trace, "--metric duration").summary(),
        "inner - 3000/3000\nouter - 7000/10000\n"
    );
    assert_eq!(
        workspace.table("input --by thread").summary(),
        "Main (1) - 4000/4000\n"
    );
    let evented = r#"{"profiles":[{"type":"evented","unit":"milliseconds","events":[{"type":"O",
        "at":0,"frame":0},{"type":"C","at":1.5,"frame":0}]}],"shared":{"frames":[{"name":"a"}]}}"#;
    assert_eq!(
        workspace.table_of(evented, "").summary(),
        "a - 1500000/1500000\n"
    );
}
