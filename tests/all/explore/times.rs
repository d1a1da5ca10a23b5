//! Time ranges, in each format that has times.

use crate::support::*;

#[test]
fn each_format_has_one_second_of_load_and_then_three_of_serve() {
    let perf = (0..5).map(|at| {
        format!(
            "app 1 {}.000000: 10 cycles:\n\t 10 {}+0x1 (/b/app)\n\n",
            90 + at,
            if at < 1 { "load" } else { "serve" }
        )
    });
    let perf = String::from_iter(perf);
    let chrome = r#"[{"ph":"X","name":"main","ts":5e6,"dur":4e6,"pid":1}, {"ph":"X","name":"load","ts":5e6,"dur":1e6,"pid":1},
        {"ph":"X","name":"serve","ts":6e6,"dur":3e6,"pid":1}]"#;
    let v8 = r#"{"nodes":[{"id":1,"callFrame":{"functionName":"load"}},{"id":2,"callFrame":{"functionName":"serve"}},
        {"id":3,"callFrame":{"functionName":"(idle)"}}],
        "startTime":0,"endTime":4e6,"samples":[3,1,2,2],"timeDeltas":[0,25e4,75e4,1e6]}"#;
    let firefox = r#"{"meta": {"preprocessedProfileVersion": 49}, "threads": [{"stringArray": ["load", "serve"],
        "samples": {"stack": [0, 1, 1, 1], "timeDeltas": [70, 1000, 1000, 1000]}, "resourceTable": {},
        "stackTable": {"frame": [0, 1], "prefix": [null, null]}, "frameTable": {"func": [0, 1]}, "funcTable": {"name": [0, 1]}}]}"#;
    let workspace = Workspace::empty();
    for (profile, expected) in [
        (&*perf, (None, 20)),
        (firefox, (None, 2)),
        (chrome, (Some(500_000_000), 1_500_000_000)),
        (v8, (Some(500_000_000), 1_500_000_000)),
    ] {
        let table = workspace.table_of(profile, "--time 0.5s..2.5s");
        let cost = |name| {
            table
                .rows()
                .find(|row| row["name"] == name)
                .and_then(|row| row["self"].as_i64())
        };
        assert_eq!(
            (cost("load"), cost("serve").unwrap()),
            expected,
            "{profile}"
        );
        assert_eq!(
            workspace.table("input --time 0s..").summary(),
            workspace.table("input").summary()
        );
        assert!(table.rows().all(|row| row["calls"].is_null()));
    }
}

#[test]
fn perf_data_gives_what_perf_report_gives_and_a_stored_run_keeps_its_times() {
    let workspace = Workspace::empty();
    workspace.shell(
        "cp \"$FIXTURES\"/programs/family/* .; sh build -fno-omit-frame-pointer
        perf record -q -N -o perf.data -e cpu-clock:u -c 200000 -g ./other; \"$PROFHINT\" export perf.data --to run -o a.profhint",
    );
    let times = workspace.shell("perf script -G --ns -F time | tr -d ' :.'");
    let times = Vec::from_iter(times.lines().map(|time| time.parse::<u64>().unwrap()));
    let first = times.iter().min().unwrap();
    let inside = times
        .iter()
        .filter(|&time| (2_000_000..9_000_000).contains(&(time - first)))
        .count();
    assert!(inside > 0 && inside < times.len());
    for profile in ["perf.data", "a.profhint"] {
        let table = workspace.table(&format!("{profile} --time 2ms..9ms"));
        let samples: u64 = table.rows().filter_map(|row| row["samples"].as_u64()).sum();
        assert_eq!(
            (samples, table.total()),
            (inside as u64, 200_000 * inside as i64)
        );
    }
}

#[test]
fn a_long_recording_is_merged_and_its_range_is_marked() {
    let sample = |at: u32| {
        format!(
            "app 1 {}.{:03}000: 1 cycles: 10 f{}+0x1 (/b/app)\n",
            at / 1000,
            at % 1000,
            at % 7
        )
    };
    let workspace = Workspace::empty();
    let table = workspace.table_of(
        String::from_iter((0..140_000).map(sample)),
        "--time 10.3s..80.3s",
    );
    assert!(table.total().abs_diff(70_000) < 20, "{}", table.total());
    assert_eq!(table.0["filters"][0], "time ~10.3s..80.3s");
}

#[test]
fn the_times_of_a_released_run_file_still_open() {
    let table = Workspace::empty().table("@stored/timed-1.profhint --time 1s..3s");
    assert_eq!(table.summary(), "serve - 20/20\n");
}
