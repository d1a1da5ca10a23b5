use expect_test::expect;

use crate::support::*;

#[test]
fn a_trace_gives_calls_and_puts_their_time_on_the_calling_line() {
    let demo = Workspace::demo();
    let functions = demo.table("@profiles/trace/c-addr2line.trace");
    assert_eq!(
        (functions.total(), &functions.row("fib")["calls"]),
        (13_196_545, &177.into())
    );
    assert_eq!(
        demo.table("@profiles/trace/c-addr2line.trace --by line")
            .row("src/c/main.c:57")["total"],
        158_027
    );
    expect![[r#"
        Table::find(int, char const*) const C:\demo\table.cc:5 300000/300000
        fib src/c/main.c:8 500000/500000
        main src/c/main.c:49 200000/1000000
    "#]]
    .assert_eq(&demo.table("@written/unbalanced.trace").summary());
    assert_eq!(
        demo.info("@written/unbalanced.trace")["warnings"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn the_shipped_tracer_records_a_trace_that_is_placed() {
    let demo = Workspace::demo();
    demo.shell(
        "T=$FIXTURES/../contrib/tracer; \
         cc -g -finstrument-functions -pthread src/c/main.c src/c/*/util.c $T/tracer.c -o \
         app; ./app 20 10; $T/trace2text.py app tracer-*.raw > app.trace",
    );
    assert_eq!(demo.table("app.trace").row("fib")["calls"], 177);
    assert_eq!(
        demo.table("app.trace --by line").row("src/c/main.c:43")["calls"],
        2
    );
    assert_eq!(demo.info("app.trace")["advice"], serde_json::json!([]));
}

#[test]
fn a_hot_path_tree_counts_a_name_once_a_path() {
    expect![[r#"
        Table::find(int, char const*) const - 100/100
        [unknown] - 50/50
        by_value src/c/stats/util.c:4 200/200
        fib src/c/main.c:8 440/440
        main - 10/450
        parse_records src/c/parse/util.c:12 400/400
        stats_summary src/c/stats/util.c:20 700/900
        worker src/c/main.c:37 100/1500
    "#]]
    .assert_eq(&Workspace::demo().table("@written/hotpath.txt").summary());
}

#[test]
fn apitrace_groups_by_any_column_and_joins_its_dump_in_either_order() {
    let (demo, profile, dump) = (
        Workspace::demo(),
        "@profiles/apitrace/shaders.profile.txt",
        "@profiles/apitrace/shaders.dump.txt",
    );
    expect![[r#"
        gpu_dura: 77.9ms in all

        duration      %  draws  per call  longest call  program
          42.5ms  54.6%    101     421µs            46  1
          35.4ms  45.4%     58     610µs            39  4
             0ns   0.0%     20       0ns             3  0
    "#]]
    .assert_eq(
        &demo.shell(
            "$PROFHINT table - -g program < $FIXTURES/profiles/apitrace/shaders.profile.txt",
        ),
    );
    assert_eq!(
        demo.table(&format!("{profile} --group name"))
            .row("glClear")["self"],
        15_675_213
    );
    assert_eq!(
        demo.table(&format!("{profile} --by frame")).rows().count(),
        20
    );
    assert_holds(&demo.info(profile)["warnings"], "call 27");
    for pair in [format!("{profile} {dump}"), format!("{dump} {profile}")] {
        assert_eq!(
            demo.table(&format!("{pair} --by line"))
                .row("src/gl/shaders.c:52")["total"],
            42_537_707
        );
    }
    demo.write(
        "other.txt",
        fixture_text(&dump[1..]).replace("glDrawArrays", "glDrawElements"),
    );
    assert_holds(
        demo.refusal(&format!("table {profile} other.txt")),
        "another trace",
    );
}

#[test]
fn a_chrome_event_with_no_time_is_reported() {
    let trace = r#"[{"ph":"X","pid":1,"name":"a","ts":0,"dur":2},{"ph":"X","pid":1,"name":"b",
        "ts":null,"dur":1}]"#;
    assert_holds(
        &Workspace::empty().write("input", trace).info("input")["warnings"],
        "lack their beginning",
    );
}
