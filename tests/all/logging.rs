//! The log and `explain`, through the command line and the protocol.

use serde_json::json;

use crate::client::Client;
use crate::server::profiled;
use crate::support::*;

#[test]
fn a_command_logs_only_when_asked_and_never_to_its_output() {
    let demo = profiled();
    let log = |script: &str| {
        demo.shell(&format!(
            "{script} 2>&1 >out; $PROFHINT table 2>/dev/null | cmp - out"
        ))
    };
    assert_eq!(
        log("$PROFHINT table"),
        "profhint: reading: build/callgrind.out.4242\n"
    );
    let steps = [
        "read a recording",
        "mapped a path",
        "looked for a definition",
    ];
    for (script, count) in [
        ("PROFHINT_LOG=info $PROFHINT table -vv", 1),
        ("$PROFHINT -v table", 2),
        ("$PROFHINT table -vv", 3),
        ("PROFHINT_LOG=trace $PROFHINT table", 3),
    ] {
        let log = log(script);
        assert_eq!(
            steps.map(|step| log.contains(step)),
            [0, 1, 2].map(|step| step < count),
            "{script}"
        );
    }
    assert_holds(
        log("PROFHINT_LOG=loud $PROFHINT table"),
        "PROFHINT_LOG is `loud`; use info",
    );
}

#[test]
fn a_name_cannot_steer_the_terminal_through_the_log_or_an_explanation() {
    let workspace = Workspace::empty();
    workspace
        .write("a.py", "def f():\n    pass\n")
        .write("input", "f\x1b[2J (/x\x1b[2J/a.py:2) 1\n");
    let text = workspace.shell("$PROFHINT explain a.py:2 input -vv 2>&1");
    assert!(text.contains("[2J") && !text.contains('\x1b'), "{text}");
}

#[test]
fn the_editor_gets_the_log_and_the_same_explanation_as_the_command_line() {
    let demo = profiled();
    let mut client = Client::start(&demo);
    client.wait_for_hint(STATS, "18.3%");
    client.wait_to_hear("mapped a path");
    let at = |line: u32| {
        json!({
            "uri": client.uri(STATS),
            "position": { "line": line - 1, "character": 0 },
        })
    };
    let (hinted, added) = (at(23), at(1));
    let reply = client.execute("explain", hinted)["result"].take();
    assert_eq!(
        reply["answer"],
        "src/c/stats/util.c:23 has the hint \"18.3%\"."
    );
    let without_age = |text: &str| {
        text.lines()
            .filter(|row| !row.starts_with("Profile"))
            .collect::<String>()
    };
    assert_eq!(
        without_age(reply["text"].as_str().unwrap()),
        without_age(&demo.run(&format!("explain {STATS}:23")))
    );
    client.open(STATS);
    client.replace(STATS, (1, 0), (1, 0), "int unsaved;\n");
    assert_holds(
        client.execute("explain", added),
        "has no hint: it was added after the recording",
    );
    assert_holds(
        demo.refusal("explain no/such.c:1"),
        "no/such.c is not a file",
    );
}
