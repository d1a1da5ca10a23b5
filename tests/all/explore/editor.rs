//! What the server adds for editors.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::*;

const SOURCE: &str = "def main():\n    parse()\n    draw()\n    parse()\ndef parse():\n    spin()\ndef draw():\n    pass\ndef rare():\n    pass\n";

fn project() -> Workspace {
    let workspace = Workspace::empty();
    let library = workspace
        .root
        .with_file_name("site-packages")
        .join("fast.py");
    let stacks = format!(
        "main (a.py:2);parse (a.py:6);spin ({}:2) 5000\nmain (a.py:4);parse (a.py:6) 1000\n\
         main (a.py:3);draw (a.py:8) 3999\nmain (a.py:3);rare (a.py:10) 1\n",
        library.display()
    );
    workspace
        .write("../site-packages/fast.py", "def spin():\n    pass\n")
        .age("../site-packages/fast.py", 60);
    workspace
        .write("a.py", SOURCE)
        .age("a.py", 60)
        .write("a.folded", stacks);
    workspace
}

#[test]
fn hints_follow_the_filters_which_outlive_the_server() {
    let workspace = project();
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.py", "[2] 50.0%");
    let cursor = json!({ "uri": client.uri("a.py"), "position": { "line": 5, "character": 0 } });
    assert_holds(client.execute("focus", cursor), "focus parse");
    assert_eq!(client.hints("a.py"), "[2] 83.3%\n[4] 16.7%\n[6] 100.0%\n");
    assert_holds(client.hover("a.py", 2), "(`focus parse`)");
    assert_holds(client.execute("ignore", json!("parse")), "no cost is left");
    assert_holds(
        client.execute("chooseTime", json!("1s..2s")),
        "has no times",
    );
    assert_holds(
        client.execute("hide", json!({ "function": 1, "name": "other" })),
        "has changed",
    );
    drop(client);
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.py", "[2] 83.3%");
    workspace.write("a.folded", "main (a.py:3);draw (a.py:8) 7\n");
    client.wait("the filters are not applied", Client::status);
    let status = client.execute("clearFilters", json!("focus parse"));
    assert_eq!(
        (&status["result"]["filters"], &status["result"]["problems"]),
        (&json!([]), &json!([]))
    );
}

#[test]
fn a_lens_has_one_figure_its_hover_the_rest_and_calls_are_told_apart() {
    let workspace = project();
    let mut client = Client::start(&workspace);
    assert_eq!(
        client.wait("total", |client| client.lenses("a.py")),
        "[1] 100.0% total\n[5] 60.0% total\n[7] 40.0% total\n"
    );
    assert_holds(client.hover("a.py", 5), "**60.0% total · 10.0% self**");
    let hover = client.hover("a.py", 1);
    assert_holds(&hover, "- 50.0% `parse` · on line 2");
    assert_holds(&hover, "- 10.0% `parse` · on line 4");
    assert!(hover.find("Hottest path") < hover.find("Callees"));
}

#[test]
fn a_librarys_file_has_hints_only_while_it_is_open_and_is_never_stored() {
    let workspace = project();
    let library = workspace
        .root
        .with_file_name("site-packages")
        .join("fast.py");
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.py", "50.0%");
    let tree = client.ask("profhint/tree", json!({}));
    let spin = tree["rows"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == "spin")
        .unwrap();
    let uri = &spin["dependency"]["uri"];
    assert!(spin["location"].is_null() && uri.as_str().unwrap().ends_with("site-packages/fast.py"));
    let heat = |client: &mut Client| {
        client
            .ask("profhint/heat", json!({ "uri": uri }))
            .to_string()
    };
    assert_eq!(heat(&mut client), "[]");
    let text = std::fs::read_to_string(&library).unwrap();
    let document = json!({ "uri": uri, "languageId": "", "version": 1, "text": text });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    client.wait("50.0%", heat);
    let own = client.ask("profhint/table", json!({ "search": "parse" }));
    assert_eq!(own["rows"][0]["own"], "60.0%");
    client.execute("export", json!({ "to": "run", "path": "a.profhint" }));
    let mut packed = std::fs::read(workspace.root.join("a.profhint")).unwrap();
    let body = packed.split_off(
        packed
            .windows(2)
            .position(|pair| pair == [0x1f, 0x8b])
            .unwrap(),
    );
    workspace.write("body.gz", body);
    assert_eq!(
        workspace.shell("zcat body.gz | grep -ac 'def spin' || true"),
        "0\n"
    );
}

#[test]
fn a_compared_tree_has_the_paths_of_both_runs() {
    let workspace = project();
    workspace.write("../old", "main (a.py:3);draw (a.py:8) 400\nmain (a.py:3);gone (a.py:10) 3000\nmain (a.py:2);parse (a.py:6) 6000\n");
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.py", "50.0%");
    client.execute("chooseBaseline", json!("../old"));
    let tree = client.ask("profhint/tree", json!({ "compared": true }));
    let row = |row: &Value| {
        format!(
            "{} {} {}",
            row["name"], row["change"]["before"], row["change"]["text"]
        )
    };
    let rows = Vec::from_iter(tree["rows"].as_array().unwrap().iter().map(row))
        .join(", ")
        .replace('"', "");
    assert_eq!(
        rows,
        "main 9400 ≈, parse 6000 ≈, spin 0 new, draw 400 +900%, gone 3000 −100%"
    );
}

#[test]
fn the_dynamic_linker_makes_no_call() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.c",
        "#include <stdio.h>\nint main() {\n  for (int i = 0; i < 2; i++)\n    puts(\"\");\n}\n",
    );
    workspace.shell("cc -g -Wl,-z,lazy a.c -o app; valgrind -q --tool=callgrind ./app");
    assert_eq!(workspace.table("--by line").row("a.c:4")["calls"], 2);
}

#[test]
fn a_wrong_setting_is_told_in_plain_words() {
    let workspace = project();
    workspace.write(
        "profhint.toml",
        "minShare = 'much'\ndisplay = 'loud'\nbinaries = 3\n",
    );
    let said = workspace.shell("\"$PROFHINT\" table 2>&1");
    assert_holds(
        &said,
        r#"`minShare`: it must be a percentage from 0 to 100, not "much""#,
    );
    assert_holds(
        &said,
        r#"`display`: it must be `percent`, `value` or `both`, not "loud""#,
    );
    assert!(
        !said.contains("expected") && !said.contains("variant"),
        "{said}"
    );
}
