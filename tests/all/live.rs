//! The optimising loop: edits, new recordings and baselines.

use serde_json::json;

use crate::client::Client;
use crate::server::profiled;
use crate::support::*;

const PROFILE: &str = "build/callgrind.out.4242";

fn checksum_costs(line: u32, first: u32, second: u32) -> String {
    format!("events: Ir\nfl={STATS}\nfn=checksum\n{line} {first}\n+1 {second}\n")
}

#[test]
fn costs_follow_edits_go_stale_and_come_back_on_undo() {
    let demo = profiled();
    let mut client = Client::start(&demo);
    client.open(STATS);
    client.wait_for_hint(STATS, "[23] 18.3%");
    client.replace(STATS, (1, 0), (1, 0), "// é😀\r\n\n");
    client.replace(STATS, (25, 4), (25, 4), "/* 😀 */ ");
    assert_holds(client.hints(STATS), "[25] 18.3% stale\n");
    assert_holds(client.lenses(STATS), "[22] 40.0% total · 2 calls · edited");
    client.replace(STATS, (25, 4), (25, 13), "");
    assert_holds(client.hints(STATS), "[25] 18.3%\n");
    client.replace(STATS, (25, 0), (26, 0), "");
    assert!(!client.hints(STATS).contains("18.3%"));
}

#[test]
fn unopened_files_are_followed_across_a_restart_and_a_lost_store_loses_only_that() {
    let demo = profiled();
    let mut client = Client::start(&demo);
    client.wait_for_hint("src/c/main.c", "[57] 8.6%");
    // `shutdown` gives the store a second, which is too little for an emulator.
    if std::env::var_os("PROFHINT_EMULATOR").is_some() {
        client.ask("profhint/list", json!({ "name": "runs" }));
    }
    client.ask("shutdown", serde_json::Value::Null);
    drop(client);
    demo.write(STATS, format!("\n\n\n\n\n{}", demo.read(STATS)));
    Client::start(&demo).wait_for_hint(STATS, "[28] 18.3%\n");
    assert_eq!(
        demo.table("--by line").row("src/c/stats/util.c:28")["recorded_line"],
        23
    );
    // A file in the folder's place fails every read and write, even for root.
    demo.remove(demo.cache()).write("../cache", "");
    let mut client = Client::start(&demo);
    client.wait_for_hint("src/c/main.c", "[57] 8.6%");
    assert_eq!(client.hints(STATS), "");
    demo.write("src/c/main.c", format!("\n{}", demo.read("src/c/main.c")));
    assert_holds(client.hints("src/c/main.c"), "[58] 8.6%");
}

#[test]
fn a_new_recording_replaces_the_old_unless_it_is_broken_exported_or_another_was_chosen() {
    let demo = profiled();
    let mut client = Client::start(&demo);
    client.wait_for_hint(STATS, "[23] 18.3%");
    demo.copy("written/truncated.callgrind", PROFILE);
    client.wait(
        "is cut short; has the profiler finished? The last good profile is shown",
        Client::status,
    );
    assert_holds(client.hints(STATS), "[23] 18.3%");
    for (path, content, reason) in [
        (PROFILE, "", "is no longer a profile"),
        ("callgrind.out.7", "junk", "this is not a profile"),
        ("a.folded", "a;b 1\na;c 1\na;", "a.folded is cut short"),
    ] {
        demo.write(path, content);
        client.wait(reason, Client::status);
    }
    demo.remove("callgrind.out.7");
    assert_holds(client.hints(STATS), "[23] 18.3%");
    demo.write(
        "new/deep/folder/callgrind.out.2",
        checksum_costs(15, 60, 40),
    );
    client.wait_for_hint(STATS, "[15] 60.0%");
    demo.write("a.folded", "main;stats_summary (src/c/stats/util.c:22) 1\n");
    client.wait_for_hint(STATS, "[22] 100.0%");
    client.execute("export", json!({ "to": "folded", "path": "b.folded" }));
    demo.remove(demo.cache().join("profhint/exports"));
    assert_holds(
        client.execute("reload", json!({})),
        "\"profile\":\"a.folded\"",
    );
    client.execute("chooseProfile", json!("new/deep/folder/callgrind.out.2"));
    demo.write("callgrind.out.3", checksum_costs(15, 10, 90))
        .write(
            "new/deep/folder/callgrind.out.2",
            checksum_costs(15, 70, 30),
        )
        .age("new/deep/folder/callgrind.out.2", 5);
    client.wait_for_hint(STATS, "[15] 70.0%");
    client.execute("chooseProfile", json!({ "path": null }));
    client.wait_for_hint(STATS, "[15] 10.0%");
    for path in ["new", "build", "callgrind.out.3", "a.folded"] {
        demo.remove(path);
    }
    client.wait("\"state\":\"none\"", Client::status);
}

#[test]
fn the_previous_run_is_compared_through_both_texts_even_when_overwritten() {
    let demo = Workspace::demo();
    demo.write("profhint.toml", "baseline = 'previous'\n")
        .write(PROFILE, checksum_costs(15, 600, 400));
    let mut client = Client::start(&demo);
    client.wait_for_hint(STATS, "[15] 60.0%\n");
    demo.write(
        STATS,
        format!("\n\n{}", demo.read(STATS).replace("i++)", "i += 2)")),
    )
    .write(PROFILE, checksum_costs(17, 100, 400));
    assert_eq!(
        client.wait_for_hint(STATS, "(−83%)"),
        "[17] 20.0% (−83%)\n[18] 80.0%\n"
    );
    assert_holds(client.lenses(STATS), "[13] 100.0% self (−50%)");
    assert_holds(
        client.ask("profhint/list", json!({ "name": "gains" })),
        "−83%, −500  for (int i = 0; i < n; i += 2)",
    );
    let other_unit = fixture("written/vtune-topdown.csv");
    assert_holds(
        &client.execute("chooseBaseline", json!({ "path": other_unit }))["error"],
        "other metrics or units",
    );
}

#[test]
fn a_profile_of_an_older_commit_is_withheld_until_revision_is_set() {
    let demo = Workspace::demo();
    demo.shell(
        "git init -q; git add .; git -c user.name=test -c user.email=test@example.com \
         commit -qm old",
    );
    demo.write(
        STATS,
        format!("/* a */\n/* b */\n/* c */\n{}", demo.read(STATS)),
    )
    .copy("profiles/callgrind/c.callgrind", PROFILE);
    let mut client = Client::start(&demo);
    assert_holds(
        client.wait("[23]", |client| client.lenses(STATS)),
        "[23] 40.0% total · 2 calls · moved: set revision",
    );
    // The lines of the two short functions above it still fall inside them.
    assert_eq!(client.hints(STATS), "[7] 4.7%?\n[8] 0.7%?\n[15] 6.9%?\n");
    assert_holds(client.hints("src/c/main.c"), "[57] 8.6%\n");
    demo.write(
        "profhint.toml",
        "[perProfile.'build/*']\nrevision = 'HEAD'\n",
    );
    client.wait_for_hint(STATS, "[26] 18.3%\n");
    assert_holds(
        demo.refusal("table --revision=--output=x"),
        "no commit of this repository",
    );
}

#[test]
fn a_profile_that_is_rewritten_or_deleted_while_it_loads_gives_way() {
    for (meddling, wanted) in [("cat small >", "[15] 70.0%"), ("rm", "[15] 10.0%")] {
        let demo = Workspace::demo();
        demo.write("small", checksum_costs(15, 70, 30))
            .write("callgrind.out.1", checksum_costs(15, 10, 90));
        demo.write(
            PROFILE,
            checksum_costs(15, 50, 50) + &"15 0\n".repeat(1 << 21),
        );
        demo.age("callgrind.out.1", 60).age(PROFILE, 30);
        let capabilities = json!({ "capabilities": { "window": { "workDoneProgress": true } } });
        let mut client = Client::start_with(&demo, capabilities);
        client.wait_to_hear("\"kind\":\"begin\"");
        demo.shell(&format!("{meddling} {PROFILE}"));
        client.wait_for_hint(STATS, wanted);
        client.wait_to_hear("\"kind\":\"end\"");
    }
}

#[test]
fn a_profile_may_be_named_after_its_script() {
    let demo = Workspace::demo();
    demo.write("callgrind.out.app.py", checksum_costs(15, 70, 30))
        .write("profile.py", checksum_costs(15, 10, 90));
    assert_eq!(
        demo.table("--by line").row(&format!("{STATS}:15"))["self"],
        70
    );
}

#[test]
fn two_hundred_reloads_do_not_grow_the_server() {
    let demo = Workspace::demo();
    demo.copy("profiles/callgrind/c-threads.callgrind-02", PROFILE)
        .age(PROFILE, 30);
    let mut client = Client::start(&demo);
    let mut memory_after = |reloads| {
        (0..reloads).for_each(|_| assert_holds(client.execute("reload", json!({})), "ready"));
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
        status
            .split("RssAnon:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<i64>()
            .unwrap()
    };
    let (warm, later) = (memory_after(30), memory_after(200));
    assert!(later - warm < 4096, "from {warm} to {later} KiB");
}
