use expect_test::expect;
use serde_json::json;

use crate::client::Client;
use crate::support::*;

pub fn profiled() -> Workspace {
    let demo = Workspace::demo();
    demo.copy("profiles/callgrind/c.callgrind", "build/callgrind.out.4242")
        .age("build/callgrind.out.4242", 30);
    demo
}

#[test]
fn shows_hints_lenses_and_hovers_then_exits_cleanly() {
    let demo = profiled();
    let mut client = Client::start(&demo);
    let hints = client.wait_for_hint(STATS, "18.3%");
    expect![[r#"
        [7] 4.7%
        [8] 0.7%
        [15] 6.9%
        [22] 21.7%
        [23] 18.3%

        [4] 5.4% total · 175,702 calls
        [11] 18.3% total · 2 calls
        [20] 40.0% total · 2 calls

        `stats_summary` **40.0% total · ~16.4% own (self and libraries) · 0.0% self · 2 calls**

        - `Ir`: 10,505,691 (40.0%) total, 52 self

        **Hottest path**
        ```text
         ~90.8% worker
         ~40.0% └ stats_summary  ◀
         ~21.7%  └ qsort
          ~5.4%   └ by_value
        ```

        **Callers**
        - 40.0% `worker` · 2 calls · [`src/c/main.c:43`](/src/c/main.c#L43)

        **Callees**
        - 21.7% `qsort` · 2 calls
        - 18.3% `checksum` · 2 calls · [`src/c/stats/util.c:11`](/src/c/stats/util.c#L11)
        - 0.0% `_dl_runtime_resolve_xsave` · 1 call

        From `build/callgrind.out.4242`
        **21.7% total · ~16.4% own (self and libraries) · 0.0% self** in `stats_summary`

        - `Ir`: 5,705,313 (21.7%) total, 12 self

        **Hottest path**
        ```text
         ~90.8% worker
         ~40.0% └ stats_summary  ◀
         ~21.7%  └ qsort
          ~5.4%   └ by_value
        ```

        **Callees**
        - 21.7% `qsort` · 2 calls
        - 0.0% `_dl_runtime_resolve_xsave` · 1 call

        **Callers**
        - 40.0% `worker` · 2 calls · [`src/c/main.c:43`](/src/c/main.c#L43)

        From `build/callgrind.out.4242`"#]]
    .assert_eq(
        &[
            hints,
            client.lenses(STATS),
            client.hover(STATS, 20),
            client.hover(STATS, 22),
        ]
        .join("\n"),
    );
    client.ask("shutdown", json!(null));
    client.send(json!({ "jsonrpc": "2.0", "method": "exit" }));
    let _still_open = client.process.stdin.take();
    assert_eq!(client.process.wait().unwrap().code(), Some(0));
}

#[test]
fn finds_each_format_unaided() {
    for (profiles, file, lens, hovered, hint) in [
        (
            &["written/vtune-topdown.csv"][..],
            STATS,
            "[11] 35.0% total",
            (11, "stats_summary"),
            None,
        ),
        (
            &["written/vtune-lines-tab.csv"],
            STATS,
            "",
            (16, "vtune -report top-down"),
            Some("[16] 40.0%\n"),
        ),
        (
            &["profiles/trace/c-addr2line.trace"],
            "src/c/main.c",
            "[8] 1.2% total · 177 calls",
            (8, "main"),
            Some("[57] 1.2%"),
        ),
        (
            &["written/hotpath.txt"],
            STATS,
            "[20] 45.0% total",
            (20, "by_value"),
            None,
        ),
        (
            &[
                "profiles/apitrace/shaders.dump.txt",
                "profiles/apitrace/shaders.profile.txt",
            ],
            "src/gl/shaders.c",
            "100.0% total",
            (52, "glDrawArrays"),
            Some("[52] 54.6%"),
        ),
        (
            &["profiles/python/orders.pyprof2calltree"],
            "src/python/orders.py",
            "[25] ",
            (25, "main"),
            None,
        ),
        (
            &["profiles/xdebug/php.xdebug"],
            "src/php/Cart.php",
            "[13] ",
            (13, "php::preg_replace"),
            Some("[15] "),
        ),
        (
            &["profiles/pprof/go-cpu.pb.gz"],
            "src/go/main.go",
            "% total",
            (25, "samples"),
            Some("[25] 31.6%"),
        ),
        (
            &["profiles/node/routes.cpuprofile"],
            "src/js/routes.js",
            "[27] ",
            (27, "shortest"),
            Some("%\n"),
        ),
        (
            &["profiles/python/orders.pyspy.folded"],
            "src/python/orders.py",
            "[34] 49.",
            (39, "ways_to_pay"),
            Some("[39] 49.2%"),
        ),
        (
            &["profiles/callgrind/rust.callgrind"],
            "src/rust/src/main.rs",
            "[34] ",
            (34, "main"),
            Some("[30] 1.2%"),
        ),
    ] {
        let demo = Workspace::demo();
        profiles
            .iter()
            .for_each(|profile| _ = demo.copy(profile, &format!("out/{profile}")));
        let mut client = Client::start(&demo);
        client.wait(hovered.1, |client| client.hover(file, hovered.0));
        assert_holds(client.lenses(file), lens);
        let hints = client.hints(file);
        hint.map_or_else(|| assert_eq!(hints, ""), |hint| assert_holds(&hints, hint));
    }
}

#[test]
fn one_lens_covers_all_instantiations_and_counts_a_sample_once() {
    let workspace = Workspace::empty();
    workspace
        .write("a.cc", "template <class T>\nT\nsum(T x) { return x; }\n")
        .write(
            "a.folded",
            "main;sum<int>(int);sum<long>(long) 3\nmain;sum<int>(int) [clone .cold] 1\n\
             main;other 4\n",
        );
    let mut client = Client::start(&workspace);
    assert_eq!(
        client.wait("[", |client| client.lenses("a.cc")),
        "[3] 50.0% total · 3 variants\n"
    );
    assert_holds(client.hover("a.cc", 3), "- 37.5% `sum<long>(long)`");
}

#[test]
fn the_editors_settings_outrank_the_file_and_wrong_ones_are_named() {
    let demo = profiled();
    let mut client = Client::start_with(
        &demo,
        json!({ "initializationOptions": { "minShare": 20 } }),
    );
    demo.write(
        "profhint.toml",
        "minShare = 1\ndisplay = 'both'\nminshare = 2\nrelativeTo = 'line'\n",
    );
    assert_eq!(client.wait_for_hint(STATS, "5.71M"), "[22] 21.7% 5.71M\n");
    client.wait_to_hear("`minshare`: there is no such setting; did you mean `minShare`?");
    client.wait_to_hear("`relativeTo`: it must be `profile` or `function`");
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "profhint": { "relativeTo": "function" } } }),
    );
    client.wait_for_hint(STATS, "[15] 37.5% 1.80M");
}

#[test]
fn commands_choose_and_offer_their_lists_without_a_plugin() {
    let demo = profiled();
    demo.shell(
        "mkdir ../elsewhere; cp $FIXTURES/profiles/callgrind/c-{cache,threads}* ../elsewhere",
    );
    let mut client = Client::start_with(
        &demo,
        json!({
            "capabilities": { "window": { "showMessage": {}, "showDocument": { "support": true } } },
        }),
    );
    client.wait_for_hint(STATS, "18.3%");
    let position = json!({ "line": 14, "character": 0 });
    let params = json!({
        "textDocument": { "uri": client.uri(STATS) },
        "range": { "start": position, "end": position },
        "context": { "diagnostics": [] },
    });
    assert_holds(
        client.ask("textDocument/codeAction", params),
        "Profhint: Callers",
    );
    assert_holds(
        &client.execute("hottestLines", json!({}))["result"][0],
        "src/c/main.c:32",
    );
    client.wait_to_hear("window/showDocument");
    assert_holds(
        &client.execute("chooseMetric", json!("D1mr"))["error"],
        "choose from: Ir",
    );
    client.execute(
        "chooseProfile",
        json!({ "path": "../elsewhere/c-cache.callgrind" }),
    );
    client.execute("chooseMetric", json!("D1mr"));
    assert_holds(client.hints(STATS), "[23] 79.5%");
    client.execute(
        "chooseProfile",
        json!("../elsewhere/c-threads.callgrind-02"),
    );
    client.execute("chooseThread", json!("1"));
    assert_holds(client.hints("src/c/main.c"), "[57] 92.8%");
    client.execute("toggle", json!({}));
    assert_eq!(client.hints("src/c/main.c"), "");
}

#[test]
fn each_folder_has_its_own_profile_and_a_long_load_reports_progress() {
    let (demo, other) = (Workspace::demo(), Workspace::demo());
    demo.write(
        "callgrind.out.1",
        fixture_text("profiles/callgrind/c.callgrind").repeat(50),
    );
    other.write(
        "callgrind.out.1",
        format!("events: Ir\nfl={STATS}\nfn=checksum\n15 1\n"),
    );
    let mut client = Client::start_with(
        &demo,
        json!({ "capabilities": { "window": { "workDoneProgress": true } } }),
    );
    let added = json!([{ "uri": client.uri(other.root.to_str().unwrap()), "name": "other" }]);
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({ "event": { "added": added, "removed": [] } }),
    );
    client.wait_for_hint(other.root.join(STATS).to_str().unwrap(), "[15] 100.0%\n");
    client.wait_for_hint(STATS, "[23] 18.3%");
    client.wait_to_hear("\"kind\":\"end\"");
}

#[test]
fn survives_bad_requests_and_hostile_folders_and_ends_with_its_editor() {
    let demo = profiled();
    demo.shell(
        "mkfifo callgrind.out.9; ln -s . loop; ln -s a.folded a.folded; \
         mkdir -m 0 closed; mkdir callgrind.out.8",
    );
    let mut client = Client::start(&demo);
    client.open(STATS);
    client.wait_for_hint(STATS, "18.3%");
    for body in [
        "{ not json",
        "[]",
        r#"{"id":"x","method":5}"#,
        r#"{"jsonrpc":"2.0","id":900,"method":"profhint/tree","params":{}}"#,
    ] {
        client.send(body);
    }
    client.notify("$/cancelRequest", json!({ "id": 900 }));
    assert_eq!(
        client.try_ask("textDocument/hover", json!({ "position": 3 }))["error"]["code"],
        -32602
    );
    assert_eq!(
        client.ask(
            "textDocument/codeLens",
            json!({ "textDocument": { "uri": "untitled:a" } })
        ),
        json!([])
    );
    assert_holds(
        &client.execute("chooseProfile", json!("callgrind.out.9"))["error"],
        "not a file that can be read",
    );
    client.replace(STATS, (9999, 9999), (u32::MAX, 0), "\x0c");
    client.replace(STATS, (1, 9999), (1, 3), "\x0c😀");
    assert_eq!(client.hover(STATS, u32::MAX), "");
    assert_holds(client.hints(STATS), "[23] 18.3%");
    demo.shell("chmod 700 closed");
    assert_eq!(client.process.wait().unwrap().code(), Some(1));
}

#[test]
fn lists_rank_functions_and_what_got_dearer() {
    let workspace = Workspace::empty();
    workspace
        .write("a.py", "def f():\n    pass\n\ndef g():\n    f()\n")
        .age("a.py", 90);
    workspace
        .write("old.folded", "g (a.py:5);f (a.py:2) 10\ng (a.py:5) 40\n")
        .age("old.folded", 60);
    workspace
        .write("new.folded", "g (a.py:5);f (a.py:2) 75\ng (a.py:5) 25\n")
        .age("new.folded", 30);
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.py", "75.0%");
    client.execute("chooseBaseline", json!("old.folded"));
    let mut list = |name: &str| {
        let items = client.ask("profhint/list", json!({ "name": name }));
        let row = |item: &serde_json::Value| {
            format!(
                "{} {}\n",
                item["label"], item["location"]["range"]["start"]["line"]
            )
        };
        items
            .as_array()
            .unwrap()
            .iter()
            .map(row)
            .collect::<String>()
    };
    assert_eq!(
        list("hottestFunctions"),
        "\"75.0% (75.0% total)  f\" 0\n\"25.0% (100.0% total)  g\" 3\n"
    );
    assert_eq!(
        list("losses"),
        "\"+650%, +65  f\" 0\n\"+650%, +65  pass\" 1\n"
    );
}
