//! What must hold whatever a workspace, a profile or an editor contains.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::*;

const STACKS: &str = "main;a 5\nmain;b 7\n";

#[test]
fn an_export_replaces_no_recording_and_no_baseline() {
    let workspace = Workspace::empty();
    workspace
        .write("new.folded", "main;a 1\n")
        .write("other", STACKS);
    workspace.copy("profiles/pprof/go-cpu.pb.gz", "cpu.prof");
    for file in ["other", "cpu.prof"] {
        let refusal = workspace.refusal(&format!("export new.folded --to csv -o {file}"));
        assert_holds(refusal, "is a recording");
    }
    for file in ["base.folded", "piped.folded"] {
        workspace.run(&format!("export other --to folded -o {file}"));
    }
    workspace.write("profhint.toml", "baseline = 'base.folded'");
    let refusal = workspace.refusal("export new.folded --to speedscope -o base.folded");
    assert_holds(refusal, "or the baseline");
    let piped = std::fs::File::open(workspace.root.join("piped.folded")).unwrap();
    let arguments = ["export", "-", "--to", "folded", "-o", "piped.folded"];
    let refusal = workspace.profhint().args(arguments).stdin(piped).output();
    assert_holds(format!("{refusal:?}"), "the profile being read");
    for file in ["other", "base.folded", "piped.folded"] {
        assert_eq!(workspace.read(file), STACKS);
    }
}

#[test]
fn an_export_replaces_an_earlier_one_and_is_dated_when_it_was_written() {
    let workspace = Workspace::empty();
    let date = |file| (workspace.root.join(file).metadata().unwrap().modified()).unwrap();
    for to in "folded callgrind flamegraph pprof speedscope csv markdown json run".split(' ') {
        for _ in 0..2 {
            workspace.write("input", STACKS);
            workspace.run(&format!("export input --to {to} -o out"));
            assert!((date("input")..=std::time::SystemTime::now()).contains(&date("out")));
            workspace.remove(workspace.cache());
        }
    }
}

#[test]
fn an_export_spares_runs_parts_and_a_baseline_above_but_no_ordinary_json() {
    let workspace = Workspace::empty();
    workspace
        .write("sub/input", STACKS)
        .write("plain.json", r#"{"name": "x"}"#);
    workspace.run("export sub/input --to json -o plain.json");
    workspace.copy("stored/version-1/run.profhint", "kept.profhint");
    workspace
        .write("threads/data", b"PERFILE2")
        .write("threads/data.0", [9, 0, 0, 0]);
    for file in ["kept.profhint", "threads/data.0"] {
        let refusal = workspace.refusal(&format!("export sub/input --to csv -o {file}"));
        assert_holds(refusal, "is a recording");
    }
    workspace.run("export sub/input --to folded -o base");
    workspace.write("profhint.toml", "baseline = 'base'");
    let refusal = workspace.refusal("export sub/input --root sub --to csv -o base");
    assert_holds(refusal, "or the baseline");
}

#[test]
fn json_escapes_what_would_steer_a_terminal() {
    let (workspace, name) = (Workspace::empty(), "f\u{9b}2J\u{7f}\u{202e}\u{2066}é");
    let profile = format!("cmd: {name}\nevents: {name}\nfl={name}\nfn={name}\n1 1\n");
    let profile = profile + "fl=a.c\nfn=g\n1 1\n";
    workspace
        .write("input", profile)
        .write("a.c", "void g() {}\n");
    for command in [
        "table input -f json",
        "info input -f json",
        "export input --to speedscope",
        "runs -f json",
    ] {
        let text = workspace.run(command);
        let is_harmless = |next| matches!(next, ' '..='~' | '\n' | 'é');
        assert!(text.chars().all(is_harmless), "{command}: {text:?}");
        assert_holds(serde_json::from_str::<Value>(&text).unwrap(), name);
    }
}

#[cfg(unix)]
#[test]
fn no_link_makes_a_workspace_show_a_text_from_outside() {
    let workspace = Workspace::empty();
    let link = |to, path| std::os::unix::fs::symlink(to, workspace.root.join(path)).unwrap();
    workspace.write("../private/notes.txt", "pin 4821\n");
    workspace.write("a.folded", STACKS).age("a.folded", 60);
    workspace.write("profhint.toml", "baseline = 'docs/notes.txt'");
    let mut client = Client::start(&workspace);
    client.wait("a.folded", Client::status);
    link("../private", "docs");
    link("../private/notes.txt", "b.folded");
    client.wait("cannot name a file outside", Client::status);
    for settings in [
        "",
        "baseline = 'docs/notes.txt'",
        "profiles = ['docs/notes.txt', 'a.folded']",
        "profiles = ['*.folded']",
    ] {
        let table = workspace.write("profhint.toml", settings).run("table");
        assert!(!table.contains("pin"), "{settings}: {table}");
    }
    assert_holds(workspace.run("table b.folded"), "pin");
    workspace
        .write("../private/keys.toml", "pin = 4821")
        .remove("profhint.toml");
    link("../private/keys.toml", "profhint.toml");
    let said = String::from_utf8(workspace.try_run("table").stderr).unwrap();
    assert!(
        said.contains("is a link") && !said.contains("pin"),
        "{said}"
    );
}

#[test]
fn bare_brackets_half_a_pair_and_carriage_returns_are_understood() {
    let (workspace, file) = (Workspace::empty(), "[id]/a.c");
    workspace
        .write(file, "int g() {\r}\rint f() {\r  g();\r}\r")
        .age(file, 60);
    workspace.write("[id]/a.folded", "f (a.c:4) 1\n");
    let root = Client::start(&workspace).uri("[id]");
    let root = root.replace("%5B", "[").replace("%5D", "]");
    let mut client = Client::start_with(&workspace, json!({ "rootUri": root }));
    let uri = format!("{root}/a.c");
    client.wait("[4] 100", |client| client.hints_at(&uri));
    assert_holds(client.lenses(file), "[3] 100");
    client.open(file);
    let start = json!({ "line": 0, "character": 0 });
    let edit = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": {
        "textDocument": { "uri": uri, "version": 2 },
        "contentChanges": [{ "range": { "start": start, "end": start }, "text": "// HALF\r" }],
    }});
    client.send(
        edit.to_string()
            .replace("HALF", r"\ud83d \\ud83d \ud83d\ude00 \ude00"),
    );
    assert_holds(client.hints_at(&uri), "[5] 100");
}
