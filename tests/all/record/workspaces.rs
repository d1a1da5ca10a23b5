//! Where a recorded run belongs, and how it reaches the editor.

use serde_json::json;
use tower_lsp_server::ls_types::Uri;

use super::programs::*;
use crate::client::Client;
use crate::support::*;

#[test]
fn hints_follow_a_recording_unasked_and_compare_it_with_the_one_before() {
    let workspace = built();
    workspace.write("a.callgrind", "events: Ir\nfl=app.c\nfn=main\n8 1\n");
    let mut client = Client::start(&workspace);
    client.wait_for_hint("app.c", "[8]");
    client.execute("chooseProfile", json!("a.callgrind"));
    workspace.record("--with callgrind ./app 100");
    assert!(!client.wait_for_hint("app.c", "[4]").contains('('));
    workspace
        .write("app.c", C.replace("i++", "i += 2"))
        .shell(BUILD);
    workspace.record("--again");
    client.wait_for_hint("app.c", "(−50%)");
    assert_holds(client.status(), "./app 100 · Ir · −");
    assert_holds(client.status(), "% vs the previous run");
    client.execute("chooseBaseline", json!("none"));
    assert!(!client.hints("app.c").contains('−'));
}

#[test]
fn a_run_from_a_subfolder_belongs_to_the_folder_that_an_editor_has_open() {
    let workspace = built();
    let mut client = Client::start(&workspace);
    client.wait("No profile was found", Client::status);
    workspace.shell("mkdir build; cd build; \"$PROFHINT\" record --with callgrind ../app 100");
    client.wait_for_hint("app.c", "[4]");
    drop(client);
    assert_holds(
        workspace.shell("cd build; \"$PROFHINT\" table @latest --by line"),
        "  app.c:4",
    );
}

#[test]
fn with_no_editor_it_belongs_to_the_top_of_the_project_and_knows_its_commit() {
    let workspace = built();
    workspace.shell(
        "git init -q; git add app.c; git -c user.name=a -c user.email=a@example.com commit -qm a",
    );
    workspace.shell("mkdir one two; for d in one two; do (cd $d; \"$PROFHINT\" record --with callgrind ../app 1); done");
    let commit = workspace.shell("git rev-parse HEAD");
    assert_holds(workspace.run("runs --format json"), commit.trim());
    // The same words in another folder may be another program.
    assert_holds(
        workspace.refusal("table --baseline previous"),
        "no previous run",
    );
    assert_holds(
        workspace.shell("mkdir three; cd three; \"$PROFHINT\" runs"),
        "../app 1",
    );
    workspace.record("--again");
    workspace.run("table --baseline previous --fail-above 1");
}

#[test]
fn each_of_two_folders_shows_what_was_recorded_in_it() {
    let workspace = Workspace::empty();
    workspace
        .write("one/app.c", C)
        .write("two/app.c", C)
        .shell("git init -q");
    let uri = |name| Uri::from_file_path(workspace.root.join(name)).unwrap();
    let folders = ["one", "two"].map(|name| json!({ "name": name, "uri": uri(name) }));
    let mut client = Client::start_with(&workspace, json!({ "workspaceFolders": folders }));
    client.execute("reload", json!({ "uri": client.uri("two/app.c") }));
    workspace.shell(&format!(
        "cd two; {BUILD}; \"$PROFHINT\" record --with callgrind ./app 100"
    ));
    client.wait_for_hint("two/app.c", "[4]");
    assert_eq!(client.hints("one/app.c"), "");
}

#[test]
fn the_innermost_runnable_at_the_cursor_is_found_in_the_buffer() {
    let workspace = Workspace::empty();
    workspace.write(
        "test_a.py",
        "def test_a():\n    pass\nif __name__ == '__main__':\n    pass\n",
    );
    let mut client = Client::start(&workspace);
    client.open("test_a.py");
    client.replace("test_a.py", (1, 9), (1, 10), "b");
    let mut at = |line: u32| {
        let cursor =
            json!({ "uri": client.uri("test_a.py"), "position": { "line": line, "character": 0 } });
        client.ask("profhint/runnables", cursor)[0]["command"].clone()
    };
    assert_eq!(
        at(1),
        json!(["python3", "-m", "pytest", "test_a.py::test_b"])
    );
    assert_eq!(at(3), json!(["python3", "test_a.py"]));
}
