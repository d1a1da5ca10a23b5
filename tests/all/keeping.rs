//! Runs are not lost: to a full store, to a name that is given again, to a move or to a shutdown.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::client::Client;
use crate::support::*;

const SOURCE: &str = "int f(int n) {\n  n *= 3;\n  return n;\n}\n";

fn profile(command: &str, cost: u32) -> String {
    format!("cmd: {command}\nevents: Ir\nfl=a.c\nfn=f\n2 {cost}\nsummary: {cost}\n")
}

fn project() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("a.c", SOURCE).age("a.c", 900);
    workspace
}

/// Stores a run whose file is gone, and returns its id.
fn store(workspace: &Workspace, command: &str, cost: u32) -> String {
    workspace
        .write("once", profile(command, cost))
        .run("info once");
    workspace.remove("once");
    let runs = runs(workspace);
    let run = runs.iter().find(|run| run["total"] == cost).unwrap();
    run["id"].as_str().unwrap().to_owned()
}

fn runs(workspace: &Workspace) -> Vec<Value> {
    serde_json::from_str(&workspace.run("runs --format json")).unwrap()
}

#[test]
fn looking_at_many_files_removes_only_their_own_runs() {
    let workspace = project();
    let baseline = store(&workspace, "./app", 1);
    let older = [
        store(&workspace, "./app", 2),
        store(&workspace, "./other", 3),
    ];
    workspace.write("profhint.toml", format!("baseline = '@{baseline}'"));
    for cost in 100..160 {
        let file = format!("{cost}.callgrind");
        workspace
            .write(&file, profile("./ci", cost))
            .run(&format!("info {file}"));
    }
    let left = workspace.run("runs");
    assert!(left.contains(&baseline) && older.iter().all(|id| left.contains(id)));
    assert_eq!(runs(&workspace).len(), 53);
}

#[test]
fn a_name_that_is_given_again_says_who_loses_it_and_always_has_one_run() {
    let workspace = project();
    let ids = [1, 2, 3, 4].map(|cost| store(&workspace, "./app", cost));
    workspace.run(&format!("runs name {} before", ids[0]));
    let said = workspace.shell(&format!("\"$PROFHINT\" runs name {} before 2>&1", ids[1]));
    assert_holds(
        said,
        &format!("@{}, a run of `./app`, has lost the name", ids[0]),
    );
    for _ in 0..10 {
        let all = ids.join(" ");
        workspace.shell(&format!(
            "for id in {all}; do \"$PROFHINT\" runs name $id before 2>/dev/null & done; wait"
        ));
        let named = runs(&workspace)
            .into_iter()
            .filter(|it| it["name"] == "before");
        assert_eq!(named.count(), 1);
    }
}

const COMMIT: &str =
    "git init -q . && git add a.c && git -c user.name=a -c user.email=a@b commit -qm a";

/// What `profhint` prints in a folder beside the workspace, or "fails".
fn beside(workspace: &Workspace, folder: &str, arguments: &str) -> String {
    workspace.shell(&format!(
        "cd ../{folder}; \"$PROFHINT\" {arguments} 2>/dev/null || echo fails"
    ))
}

#[test]
fn named_runs_are_found_from_a_worktree_but_not_from_another_project() {
    let workspace = project();
    workspace.shell(COMMIT);
    let [named, plain] = [77, 88].map(|cost| store(&workspace, "./app", cost));
    workspace.run(&format!("runs name {named} before"));
    workspace.shell("git worktree add -q ../tree; mkdir ../other; cp a.c ../other");
    let table = beside(&workspace, "tree", "table @before --by line --format csv");
    assert_holds(table, "f,a.c,2,77");
    let listed = beside(&workspace, "tree", "runs");
    assert!(
        listed.contains(&named) && !listed.contains(&plain),
        "{listed}"
    );
    assert_eq!(beside(&workspace, "tree", "table @latest"), "fails\n");
    assert_eq!(beside(&workspace, "other", "table @before"), "fails\n");
}

#[test]
fn all_runs_follow_a_folder_that_is_renamed() {
    let workspace = project();
    workspace.shell("mkdir ../one; cp -p a.c ../one");
    workspace.write("../one/once", profile("./app", 77));
    beside(&workspace, "one", "info once");
    workspace.shell("rm ../one/once; mv ../one ../two");
    let table = beside(&workspace, "two", "table @latest --by line --format csv");
    assert_holds(table, "f,a.c,2,77");
}

#[test]
fn a_file_that_is_dated_tomorrow_is_not_the_latest_for_ever() {
    let workspace = project();
    workspace.write("a.callgrind", profile("./app", 1));
    let file = std::fs::File::options()
        .write(true)
        .open(workspace.root.join("a.callgrind"));
    let tomorrow = SystemTime::now() + Duration::from_secs(86_400);
    file.unwrap().set_modified(tomorrow).unwrap();
    assert_eq!(workspace.table("@latest").total(), 1);
    std::thread::sleep(Duration::from_millis(50));
    workspace.write("b.callgrind", profile("./app", 2));
    assert_eq!(
        workspace.table("@latest --baseline previous").0["baseline_total"],
        1
    );
    assert_eq!(runs(&workspace)[0]["total"], 2);
}

#[test]
fn shutdown_waits_for_a_store_that_is_slow() {
    let workspace = project();
    // The server asks git for the commit before it stores a run.
    workspace.write("../bin/git", "#!/bin/sh\nsleep 2.5; exit 1\n");
    workspace.shell("chmod +x ../bin/git");
    workspace
        .write("callgrind.out", profile("./app", 5))
        .age("callgrind.out", 9);
    let mut server = workspace.profhint();
    server.env("PATH", format!("{}/../bin:/bin", workspace.root.display()));
    let mut editor = Client::start_from(server, &workspace, serde_json::json!({}));
    editor.open("a.c");
    editor.wait_for_hint("a.c", "100");
    editor.ask("shutdown", Value::Null);
    assert_eq!(runs(&workspace).len(), 1);
}
