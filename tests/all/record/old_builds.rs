//! A program that was not built again keeps the text that it was built from.

use serde_json::{Value, json};

use super::programs::*;
use crate::client::Client;
use crate::support::*;

/// Puts two lines above all others, a moment after the last build.
fn edit(workspace: &Workspace, file: &str) {
    workspace.shell(&format!("sleep 0.05; sed -i '1i // a\\n// b' {file}"));
}

#[test]
fn an_unchanged_binary_takes_the_text_of_its_earlier_run() {
    let workspace = built();
    workspace.record("--with callgrind ./app 300");
    edit(&workspace, "app.c");
    let said = workspace.record("--again");
    assert_holds(&said, "is older than app.c");
    assert_holds(&said, "app.c:6  s = s * 31");
    assert_eq!(workspace.hottest(), "total app.c:6");
    Client::start(&workspace).wait("old build · ./app 300", Client::status);

    workspace.shell(BUILD);
    let said = workspace.record("--again");
    assert_holds(&said, "): no change\n");
    assert!(!said.contains("warning"), "{said}");
    // A file that was only saved again needs no build.
    workspace.shell("sleep 0.05; touch app.c");
    assert!(!workspace.record("--again").contains("warning"));
}

#[test]
fn with_no_earlier_run_its_functions_are_a_baseline_but_not_its_lines() {
    let workspace = built();
    // Only a sample on the loop's head shows that the function has moved, so that gets work too.
    let source = C.replace("i < n;", "s = s * 3 % 1000003, i < n;");
    workspace.write("app.c", source).shell(BUILD);
    edit(&workspace, "app.c");
    assert_holds(workspace.record("./app 40000"), "is older than app.c");
    workspace.shell(BUILD);
    let said = workspace.record("--again");
    assert!(
        said.contains("Against") && !said.contains(" new "),
        "{said}"
    );
    let by = |field| workspace.table(&format!("@latest --baseline previous --by {field}"));
    assert!(by("function").row("total")["baseline_self"].as_i64() > Some(0));
    let lines = by("line");
    let mut own = lines.rows().filter(|row| row["name"] == "total").peekable();
    assert!(own.peek().is_some());
    assert!(own.all(|row| row["baseline_self"].is_null() && row["self"] != 0));
}

#[test]
fn so_does_a_profile_that_the_user_made() {
    let workspace = built();
    let profile = |steps: u32| {
        workspace.shell(&format!(
            "valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out ./app {steps}"
        ));
        workspace.hottest()
    };
    assert_eq!(profile(300), "total app.c:4");
    edit(&workspace, "app.c");
    assert_eq!(profile(200), "total app.c:6");
}

#[test]
fn so_do_java_classes() {
    let workspace = Workspace::empty();
    let source = "package shop;\npublic class App {\n  static volatile long s;\n  \
                  public static void main(String[] words) {\n    \
                  for (long i = 0; i < 150_000_000L; i++) s += i % 7;\n  }\n}\n";
    workspace.write("src/shop/App.java", source);
    workspace.shell("javac -d out src/shop/App.java");
    workspace.record("-- java -cp out shop.App");
    edit(&workspace, "src/shop/App.java");
    assert_holds(
        workspace.record("--again"),
        "is older than src/shop/App.java",
    );
    assert_holds(workspace.hottest(), "App.java:7");
}

#[test]
fn so_does_a_script_with_a_source_map_whether_or_not_that_holds_the_source() {
    let code = "function spin() {\n  let s = 1;\n  \
                for (let i = 0; i < 4e7; i++) s = (s * 31 + i) % 1000003;\n}\nspin();\n";
    for content in [json!([code]), json!([null])] {
        let workspace = Workspace::empty();
        let map = json!({
            "version": 3, "sources": ["../app.ts"], "sourcesContent": content, "names": [],
            "mappings": "AAAA;AACA;AACA;AACA;AACA"
        });
        workspace
            .write("app.ts", code)
            .age("app.ts", 9)
            .write("out/app.js.map", map.to_string())
            .write(
                "out/app.js",
                format!("{code}//# sourceMappingURL=app.js.map\n"),
            );
        workspace.record("node out/app.js");
        edit(&workspace, "app.ts");
        assert_holds(workspace.record("--again"), "is older than app.ts");
        assert_holds(workspace.hottest(), "app.ts:5");
    }
}

#[test]
fn an_editor_hears_of_an_old_build_before_it_records() {
    let workspace = built();
    let mut editor = Client::start(&workspace);
    let mut offer = || editor.ask("profhint/unbuilt", json!({}));
    assert_eq!(offer(), Value::Null);
    workspace.record("--with callgrind ./app 1");
    assert_eq!(offer(), Value::Null);
    edit(&workspace, "app.c");
    assert_eq!(
        offer(),
        json!({ "file": "app.c", "program": "app", "build": null })
    );
    workspace.write("Makefile", "").record("--again");
    assert_eq!(
        offer()["build"],
        json!({ "command": "make", "folder": workspace.root })
    );
    workspace.shell(BUILD);
    assert_eq!(offer(), Value::Null);
    // A source of another program is asked about once.
    workspace.shell("sleep 0.05; touch other.c");
    assert_eq!(offer()["file"], "other.c");
    workspace.record("--again");
    assert_eq!(offer(), Value::Null);
}
