//! A run says how it ended, and is compared only with its like.

use serde_json::{Value, json};

use super::programs::*;
use crate::client::Client;
use crate::support::*;

/// It does `N` thousand steps, but crashes first if there is a file `early`, and fails after
/// them if there is one called `late`.
const MOODY: &str = "\
#include <stdio.h>
#include <stdlib.h>
volatile long s;
int main(void) {
  int early = fopen(\"early\", \"r\") != 0, late = fopen(\"late\", \"r\") != 0;
  if (early) *(volatile int *)0 = 1;
  for (long i = 0, n = atol(getenv(\"N\")) * 1000; i < n; i++) s += i;
  return late ? 3 : 0;
}
";

fn moody() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("app.c", MOODY).shell(BUILD);
    workspace
}

fn endings(workspace: &Workspace) -> Value {
    let runs: Vec<Value> = serde_json::from_str(&workspace.run("runs --format json")).unwrap();
    runs.iter().map(|run| run["ending"].clone()).collect()
}

#[test]
fn a_crash_is_named_first_and_leaves_the_last_good_hints() {
    let workspace = moody();
    workspace.record("--with callgrind --name good N=900 ./app");
    let mut editor = Client::start(&workspace);
    editor.open("app.c");
    let hints = editor.wait_for_hint("app.c", "%");
    // More of them than the search would try of any other flawed recording.
    let said = workspace.write("early", "").shell(
        "for i in 1 2 3 4 5 6 7 8; do \"$PROFHINT\" record --again --with perf 2>/dev/null || true; done
         \"$PROFHINT\" record --again --with callgrind --name good 2>&1 || true",
    );
    assert_holds(
        &said,
        "\nThe command was killed by SIGSEGV with next to no cost",
    );
    assert!(!said.contains("more work") && !said.contains("Against"));
    editor.wait("last run: SIGSEGV · good · Ir", Client::status);
    assert_eq!(editor.hints("app.c"), hints);
    let mut later = Client::start(&workspace);
    later.open("app.c");
    assert_eq!(later.wait_for_hint("app.c", "%"), hints);
    assert_eq!(endings(&workspace)[0], "SIGSEGV");
    assert_holds(workspace.run("runs"), "  SIGSEGV · N=900 ./app\n");

    assert_holds(said, "the name `good` stays");
    assert!(workspace.table("@good").total() > 1_000_000);

    workspace.remove("early");
    assert_holds(workspace.record("--again"), "): no change");
}

#[test]
fn a_run_that_failed_after_its_work_is_shown_but_is_no_baseline_and_passes_no_gate() {
    let workspace = moody();
    workspace.record("--with callgrind --name good N=900 ./app");
    let again = "\"$PROFHINT\" record --again 2>&1 || true";
    let said = workspace.write("late", "").shell(again);
    assert_holds(&said, "\nThe command exited with status 3.\nRun @");
    assert!(!said.contains("Against"), "{said}");
    Client::start(&workspace).wait("exit 3 · N=900 ./app", Client::status);
    let gate = workspace.try_run("table @latest --baseline @good --fail-above 50");
    assert_eq!(gate.status.code(), Some(3));
    assert_holds(
        String::from_utf8_lossy(&gate.stderr),
        "the baseline succeeded, and this run exited with status 3",
    );
    assert_holds(workspace.shell(again), "): no change");
    assert_eq!(endings(&workspace), json!(["exit 3", "exit 3", "success"]));
}

#[test]
fn other_variables_or_input_are_other_work_and_a_secret_one_is_not_shown() {
    let workspace = moody();
    workspace.write("a.txt", "").write("b.txt", "");
    let is_compared = |command: &str| {
        let said = workspace.record(&format!("--with callgrind {command}"));
        said.contains("Against")
    };
    let commands = [
        "N=900 ./app",
        "N=200 ./app",
        "N=900 ./app < a.txt",
        "N=900 ./app < b.txt",
        "N=900 TOKEN=hush ./app",
    ];
    assert_eq!(commands.map(is_compared), [false; 5]);
    assert_eq!(commands.map(is_compared), [true; 5]);
    workspace.write("a.txt", "more");
    let said = workspace.record("--with callgrind N=900 ./app < a.txt");
    assert_holds(said, "the baseline had 0 bytes in a.txt, and this run 4");
    let listed = workspace.run("runs") + &workspace.run("runs --format json");
    assert_holds(&listed, "N=900 ./app < b.txt");
    assert!(!listed.contains("hush"));
}

#[test]
fn a_chosen_baseline_waits_while_another_command_is_shown() {
    let workspace = moody();
    workspace.record("--with callgrind --name first N=900 ./app");
    workspace.record("--again");
    let mut editor = Client::start(&workspace);
    editor.wait("the previous run", Client::status);
    editor.execute("chooseBaseline", json!({ "path": "@first" }));
    workspace.record("--with callgrind N=200 ./app");
    let status = editor.wait("N=200", Client::status);
    assert_holds(&status, "the baseline first is not used here");
    assert!(!status.contains(" vs "), "{status}");
    workspace.record("--with callgrind N=900 ./app");
    editor.wait("vs first", Client::status);
    workspace.record("--with callgrind N=200 ./app");
    editor.wait("N=200", Client::status);
    editor.execute("chooseBaseline", json!({ "path": "@first" }));
    assert_holds(editor.status(), "a change may be one of work");
}
