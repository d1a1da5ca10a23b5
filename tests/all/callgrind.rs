use expect_test::expect;

use crate::support::*;

#[test]
fn every_valgrind_option_gives_the_same_lines() {
    let demo = Workspace::demo();
    let threads = ["", "-01", "-02", "-03"]
        .map(|thread| format!("@profiles/callgrind/c-threads.callgrind{thread}"))
        .join(" ");
    let options = [
        "c",
        "c-cache",
        "c-instr",
        "c-plain",
        "c-callers",
        "c-parts",
        "c-norecs",
    ]
    .map(|name| format!("@profiles/callgrind/{name}.callgrind"));
    for profile in options.iter().chain([&threads]) {
        let lines = demo.table(&format!("{profile} --by line"));
        assert_eq!(lines.total(), C_TOTAL);
        assert_eq!(lines.row("src/c/hash.h:10")["self"], 2_110_005, "{profile}");
        assert_eq!(lines.row("src/c/main.c:9")["self"], 750_245, "{profile}");
        assert_eq!(
            lines.row("src/c/stats/util.c:23")["total"],
            4_800_356,
            "{profile}"
        );
    }
    assert_eq!(
        demo.table(&format!("{threads} --by thread")).row("2")["self"],
        7_856_032
    );
    assert_eq!(
        demo.table(&format!("{threads} --label thread=3")).total(),
        15_980_728
    );
}

#[test]
fn recursion_is_exact_where_depth_was_recorded_and_marked_where_not() {
    let demo = Workspace::demo();
    let exact = demo.table("@profiles/callgrind/c.callgrind");
    for (name, total) in [("fib", 2_250_732), ("is_even", 36_864), ("is_odd", 36_100)] {
        assert_eq!(
            (&exact.row(name)["total"], &exact.row(name)["estimated"]),
            (&total.into(), &false.into())
        );
    }
    assert_eq!(
        demo.table("@profiles/callgrind/c.callgrind --by line")
            .row("src/c/main.c:12")["total"],
        2_250_720
    );
    let condensed = demo.table("@profiles/callgrind/c-norecs.callgrind");
    assert_eq!(
        (
            &condensed.row("fib")["total"],
            &condensed.row("fib")["estimated"]
        ),
        (&2_250_732.into(), &true.into())
    );
}

#[test]
fn own_cost_includes_libraries_less_their_callbacks() {
    let lines = Workspace::demo().table("@profiles/callgrind/c.callgrind --by line");
    let (sort, callback) = (lines.row("src/c/stats/util.c:22"), 1_405_616);
    assert!(
        (sort["own"].as_i64().unwrap() - (sort["total"].as_i64().unwrap() - callback)).abs() < 100,
        "{sort}"
    );
    assert_eq!(sort["own_estimated"], true);
}

#[test]
fn a_closure_on_the_line_that_calls_it_counts_once() {
    let profile = "events: Ir\nfl=a.c\nfn=main\n1 10\n2 1\ncfn=sort\ncalls=1 9\n2 50\n\
        fn=sort\n9 20\ncfn=closure\ncalls=5 2\n9 30\nfn=closure\n2 30\n";
    expect![[r#"
        main a.c:1 10/10
        main a.c:2 31/51
        sort a.c:9 20/50
    "#]]
    .assert_eq(&Workspace::empty().table_of(profile, "--by line").summary());
}

#[test]
fn derived_events_are_metrics() {
    let lines = Workspace::demo().table("@written/derived.callgrind --by line --metric Cost");
    assert_eq!(
        (lines.total(), &lines.row("src/c/main.c:12")["self"]),
        (78, &45.into())
    );
}

#[test]
fn dialects_get_their_units_and_keep_function_costs_off_lines() {
    let demo = Workspace::demo();
    assert_eq!(
        demo.table("@profiles/xdebug/php-append.xdebug").total(),
        44_168_150
    );
    assert_eq!(
        demo.table("@profiles/xtree/c.xtmemory.kcg --metric totB").0["unit"],
        "bytes"
    );
    assert_eq!(
        demo.table("@profiles/cachegrind/c.cachegrind").0["inclusive"],
        false
    );
    for profile in ["xdebug/php.xdebug", "python/orders.pyprof2calltree"] {
        assert!(
            demo.table(&format!("@profiles/{profile} --by line"))
                .rows()
                .all(|row| row["line"].is_null() || row["self"] == 0)
        );
    }
    let yappi =
        "creator: yappi\nevents: Ticks\nfl=(1) a.py\nfn=(1) A.run a.py:7\nfl=(1)\nfn=(1)\n7 3";
    let ruby = "events: wall_time\nfl=\nfn=Array::each\n0 2\nfl=a.rb\nfn=Object::top\n4 1\ncfl=\n\
        cfn=Array::each\ncalls=1 5\n5 2\n";
    let pprof = "positions: instr line\nevents: cpu(ms)\nfl=(1) a.go\nfn=(1) f\n0x10 3 2\n\
        cfn=(2) g [1/2]\ncalls=0 +1 8\n* * 5\nfn=(2)\n+1 8 5\n";
    let old_xdebug = "version: 0.9.6\nevents: Time\nfl=b.php\nfn=g\n3 4\nfl=a.php\n\
        fn={main}\n0 1\ncfn=g\ncalls=1 0 0\n3 4\n";
    expect![[r#"
        A.run a.py:7 3000/3000
        Array::each - 2000/2000
        Object::top a.rb:4 1000/3000
        f a.go 2000000/7000000
        g a.go 5000000/5000000
        g b.php 4000/4000
        {main} a.php 1000/5000
    "#]]
    .assert_eq(
        &[yappi, ruby, pprof, old_xdebug]
            .map(|profile| demo.table_of(profile, "").summary())
            .concat(),
    );
}

#[test]
fn damage_gives_what_is_whole_with_a_warning() {
    let demo = Workspace::demo();
    assert_holds(
        &demo.info("@written/truncated.callgrind")["warnings"],
        "cut short",
    );
    assert_holds(
        &demo.info("@profiles/callgrind/c-noline.callgrind")["warnings"],
        "-g",
    );
    assert_eq!(
        demo.table_of("creator: callgrind-3\nevents: Ir\nfn=f\n1 100\n2 12", "")
            .total(),
        100
    );
    assert_eq!(
        demo.table_of(
            "events: Ir\nfn=(4)\n1 5\n2 x\ncfn=g\ncalls=x 1\n3 900\n4 1\n",
            ""
        )
        .total(),
        6
    );
    assert_holds(
        &demo.info("input")["warnings"],
        "line 2: an id was never defined",
    );
    let packed = gzip(fixture_text("profiles/callgrind/c.callgrind").as_bytes());
    assert!((1..C_TOTAL).contains(&demo.table_of(&packed[..packed.len() / 2], "").total()));
    assert_holds(
        demo.write("early", "fn=f\n1 1\n").refusal("table early"),
        "early:2: costs appear before any `events:` header",
    );
    assert_holds(
        demo.refusal("table @written/not-a-profile.txt"),
        "not-a-profile.txt: this is not a profile",
    );
}

#[test]
fn neither_threads_nor_block_boundaries_nor_spacing_change_the_result() {
    let (demo, text) = (
        Workspace::demo(),
        fixture_text("profiles/callgrind/c-instr.callgrind"),
    );
    let wanted = demo.table_of(text.repeat(6), "--by line --threads 1");
    assert_eq!(wanted.total(), 6 * C_TOTAL);
    assert_eq!(demo.table("input --by line --threads 7").0, wanted.0);
    // Tabs keep every row off the fast path.
    let tabbed: String = text
        .lines()
        .map(|row| {
            if row.starts_with(char::is_alphabetic) {
                format!("{row}\n")
            } else {
                row.replace(' ', "\t") + "\t\n"
            }
        })
        .collect();
    assert_eq!(demo.table_of(tabbed.repeat(6), "--by line").0, wanted.0);
}

#[test]
fn every_text_format_reads_the_same_however_it_was_saved() {
    let demo = Workspace::demo();
    for profile in [
        "written/derived.callgrind",
        "written/vtune-topdown.csv",
        "written/hotpath.txt",
        "written/unbalanced.trace",
        "written/markup.folded",
        "profiles/apitrace/shaders.profile.txt",
        "profiles/perf/c-flat.srcline.perf.txt",
        "profiles/node/routes.cpuprofile",
    ] {
        let wanted = demo.table(&format!("@{profile} --by line")).summary();
        for (index, saved) in saved_again(&fixture_text(profile)).iter().enumerate() {
            assert_eq!(
                demo.table_of(saved, "--by line").summary(),
                wanted,
                "{profile}, form {index}"
            );
        }
    }
}
