//! The user's words: runs, threads, methods and metrics by their names.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{Workspace, assert_holds};

const SOURCE: &str = "class Reader:\n    def run(self):\n        parse()\n";

fn with_reader() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("a.py", SOURCE);
    workspace
}

fn status(client: &mut Client) -> Value {
    client.ask("profhint/status", json!({}))
}

fn wait_for_status(client: &mut Client, text: &str) {
    let line = |client: &mut Client| format!("<{}>", status(client)["text"].as_str().unwrap());
    client.wait(&format!("<{text}>"), line);
}

fn labels(client: &mut Client, list: &str) -> Vec<String> {
    let items = client.ask("profhint/list", json!({ "name": list }));
    let items = items.as_array().unwrap().iter();
    items
        .map(|it| it["label"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_method_has_its_class_for_people_and_its_recorded_name_for_scripts() {
    let workspace = with_reader();
    workspace.write("a.folded", "run (a.py:3) 10\n");
    assert_holds(workspace.run("table a.folded"), "Reader.run  a.py:2");
    assert_holds(workspace.run("table a.folded -f csv"), "\nrun,");
    let mut client = Client::start(&workspace);
    client.wait("`Reader.run`", |client| client.hover("a.py", 3));
}

#[test]
fn a_thread_has_its_name_and_is_listed_once() {
    let workspace = with_reader();
    let sample = |name: &str, thread: u32, cost: u32| {
        format!(
            "{name} 7/{thread} 1.00000{thread}: {cost} cpu-clock:\n\t1 run (/app)\n  a.py:3\n\n"
        )
    };
    let samples = [
        sample("app", 7, 30),
        sample("pool", 8, 20),
        sample("pool", 9, 10),
    ];
    workspace.write("perf.txt", samples.concat());
    let mut client = Client::start(&workspace);
    wait_for_status(&mut client, "perf.txt · CPU");
    assert_eq!(
        labels(&mut client, "chooseThread").join(", "),
        "All samples, thread app (7), thread pool (8), thread pool (9), process pool"
    );
    client.execute("chooseThread", json!("8"));
    wait_for_status(&mut client, "perf.txt · CPU · thread pool (8)");
    assert_eq!(status(&mut client)["filters"], json!(["thread 8"]));
    assert_holds(workspace.run("table perf.txt --by thread"), "pool (9)");
}

#[test]
fn a_python_thread_has_its_name_first() {
    let workspace = with_reader();
    let profile = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": { "frames": [{ "name": "run", "file": "a.py", "line": 3 }] },
        "profiles": [{
            "type": "sampled", "name": "Thread 7 \"MainThread\"", "unit": "seconds",
            "startValue": 0, "endValue": 1, "samples": [[0]], "weights": [1],
        }],
    });
    workspace.write("a.json", profile.to_string());
    assert_holds(workspace.run("table a.json --by thread"), "MainThread (7)");
}

#[test]
fn the_status_names_both_runs_and_a_newer_one() {
    let workspace = with_reader();
    let profile = |cost| format!("events: Ir\nfl=a.py\nfn=run\n3 {cost}\ntotals: {cost}\n");
    workspace.write("callgrind.out.1", profile(100));
    let mut client = Client::start(&workspace);
    wait_for_status(&mut client, "callgrind.out.1 · Ir");
    assert_eq!(status(&mut client)["canRecordAgain"], false);
    client.execute("nameRun", json!({ "run": "@latest", "name": "before" }));
    wait_for_status(&mut client, "before · Ir");

    workspace.write("callgrind.out.2", profile(40));
    wait_for_status(&mut client, "callgrind.out.2 · Ir");
    client.execute("chooseBaseline", json!("@before"));
    wait_for_status(&mut client, "callgrind.out.2 · Ir · −60% vs before");
    let runs = client.ask("profhint/list", json!({ "name": "runs" }));
    let marks = |run: &Value| json!([run["current"], run["baseline"], run["name"]]);
    assert_eq!(marks(&runs[0]), json!([true, null, null]));
    assert_eq!(marks(&runs[1]), json!([null, true, "before"]));

    client.execute("chooseProfile", json!("@before"));
    wait_for_status(
        &mut client,
        "before · Ir · vs before, which is this run · not the newest",
    );
    client.execute("chooseBaseline", json!({ "path": null }));
    wait_for_status(&mut client, "before · Ir · not the newest");
    assert_eq!(status(&mut client)["newer"], "callgrind.out.2");
}

#[test]
fn what_your_code_calls_is_placed_and_pythons_own_source_is_no_loss() {
    let workspace = with_reader();
    workspace.write(
        "callgrind.out",
        "events: Ir\nfl=a.py\nfn=run\n3 1\ncob=/opt/py/bin/python3.12\ncfi=/src/Python/ceval.c\n\
         cfn=eval\ncalls=1 9\n3 99\nob=/opt/py/bin/python3.12\nfl=/src/Python/ceval.c\nfn=eval\n9 99\n",
    );
    let info = workspace.run("info callgrind.out");
    assert_holds(&info, "Placed     100.0% in or under your code, in 1 file");
    assert!(!info.contains("pathMap"), "{info}");
}
