//! The store: what survives a rebuild, a restart, a crash and a full disk.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::*;

const SOURCE: &str = "int f(int n) {\n  n *= 3;\n  return n;\n}\n";

fn profile(command: &str, cost: u32) -> String {
    let sum = cost + 10;
    format!("cmd: {command}\nevents: Ir\nfl=a.c\nfn=f\n2 {cost}\n3 10\nsummary: {sum}\n")
}

fn project() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("a.c", SOURCE).age("a.c", 900);
    workspace
}

/// Overwrites `callgrind.out`, and lets a command see it.
fn record(workspace: &Workspace, command: &str, cost: u32, age: u64) {
    workspace
        .write("callgrind.out", profile(command, cost))
        .age("callgrind.out", age)
        .run("info");
}

fn runs(workspace: &Workspace) -> Vec<Value> {
    serde_json::from_str(&workspace.run("runs --format json")).unwrap()
}

fn totals(workspace: &Workspace) -> Vec<i64> {
    runs(workspace)
        .iter()
        .map(|run| run["total"].as_i64().unwrap())
        .collect()
}

#[test]
fn runs_are_listed_named_and_forgotten_and_need_no_file() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    record(&workspace, "./other", 990, 200);
    record(&workspace, "./app", 40, 100);
    workspace
        .write("foreign", "events: Ir\nfl=/x/z.c\nfn=z\n1 5\n")
        .run("info foreign");
    workspace.remove("callgrind.out");
    assert_eq!(totals(&workspace), [50, 1000, 100]);
    let other = runs(&workspace)[1]["id"].as_str().unwrap().to_owned();
    workspace.run("runs name @previous slow");
    let total = |word: &str| workspace.table(word).total();
    assert_eq!(
        [
            "@latest",
            "@previous",
            "@slow",
            &format!("@{}", &other[..6])
        ]
        .map(total),
        [50, 100, 100, 1000]
    );
    assert_eq!(
        workspace.table("@latest --baseline previous").0["baseline_total"],
        100
    );
    assert_eq!(
        workspace
            .write("@slow", profile("x", 1))
            .table("@slow")
            .total(),
        11
    );
    workspace.run("runs forget slow");
    assert_holds(
        workspace.refusal("table @nothing"),
        "no stored run `@nothing`",
    );
    assert_holds(
        workspace.refusal(&format!("table @{other} --baseline previous")),
        "no previous run of `./other`",
    );
    assert_holds(workspace.refusal("runs name latest ../x"), "no slash");
}

#[test]
fn a_copy_of_an_old_profile_is_no_new_run() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    workspace.shell("cp callgrind.out ../kept");
    record(&workspace, "./app", 40, 100);
    workspace.run("info ../kept");
    assert_eq!(totals(&workspace), [50, 100]);
}

#[test]
fn both_sides_keep_their_inlining_through_a_rebuild_or_else_both_do_without() {
    let workspace = Workspace::empty();
    let source = "volatile unsigned sink;\n\
                  static inline unsigned mix(unsigned x) { return x * 77 % 1009; }\n\
                  int main(void) {\n  for (unsigned i = 0; i < 90000; i++) sink = mix(i);\n}\n";
    let record = |name: &str| {
        workspace.shell(&format!(
            "cc -g -O2 a.c -o app; valgrind -q --tool=callgrind --dump-instr=yes \
             --callgrind-out-file={name} ./app"
        ))
    };
    workspace.write("a.c", source).age("a.c", 5);
    record("old");
    let before = workspace.table("old").row("mix")["self"].clone();
    workspace.write(
        "a.c",
        format!(
            "void pad(void) {{}}\n{}",
            source.replace("int main", "int main(void);\nint main")
        ),
    );
    workspace.shell("sed -i 's/sink = mix(i);/& sink = 1;/' a.c");
    record("new");
    let functions = workspace.table("new --baseline old");
    assert_eq!(
        [
            &functions.row("mix")["self"],
            &functions.row("mix")["baseline_self"]
        ],
        [&before; 2]
    );
    workspace.run("runs forget previous");
    let output = workspace.try_run("table new --baseline old");
    assert_holds(
        String::from_utf8_lossy(&output.stderr),
        "so both runs are compared without",
    );
    assert!(!String::from_utf8_lossy(&output.stdout).contains("mix"));
}

#[test]
fn the_server_keeps_choices_and_shows_a_lines_last_runs() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    record(&workspace, "./app", 70, 200);
    workspace
        .write("callgrind.out", profile("./app", 40))
        .age("callgrind.out", 100);
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.c", "80.0%");
    client.execute("chooseBaseline", json!("previous"));
    drop(client);
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.c", "[2] 80.0% (−43%)");
    assert_holds(client.status(), "−38% vs the previous callgrind.out");
    client.wait("last 3 runs: 90 → 70 → 40", |client| {
        client.hover("a.c", 2)
    });
    let list = client.ask("profhint/list", json!({ "name": "runs" }));
    assert_eq!(list[2]["label"], "./app");
    let oldest = list[2]["command"]["arguments"][0]["run"].clone();
    client.execute("nameRun", json!({ "run": oldest, "name": "first" }));
    client.execute("chooseBaseline", json!("@first"));
    client.wait_for_hint("a.c", "[2] 80.0% (−56%)");
    client.execute("chooseProfile", json!("@previous"));
    client.wait_for_hint("a.c", "[2] 87.5% (−22%)");
    client.execute("forgetRun", list[1]["command"]["arguments"][0].clone());
    client.wait_for_hint("a.c", "[2] 80.0% (−56%)");
    assert_eq!(totals(&workspace), [50, 100]);
}

#[test]
fn a_chosen_profile_that_is_deleted_and_a_missing_binary_setting_are_noticed() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    let mut client = Client::start(workspace.write("profhint.toml", "binaries = ['bild']"));
    client.execute("chooseProfile", json!("callgrind.out"));
    client.wait_to_hear("`binaries` names bild, which does not exist");
    workspace.remove("callgrind.out");
    client.wait_to_hear("callgrind.out is gone");
}

#[test]
fn a_recording_with_cost_in_the_workspace_beats_a_newer_one_without() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    workspace.write("requests.txt", "2026-01-01;INFO;done in 5\n".repeat(9));
    assert_eq!(workspace.info("")["profiles"], json!(["callgrind.out"]));
}

#[test]
fn two_servers_and_many_commands_share_the_store() {
    let workspace = project();
    let mut servers = [Client::start(&workspace), Client::start(&workspace)];
    for cost in 1..=60 {
        workspace.write(&format!("callgrind.out.{cost}"), profile("./app", cost));
    }
    let errors = workspace
        .shell("for file in callgrind.out.*; do $PROFHINT info $file 2>&1 >/dev/null & done; wait");
    assert_eq!(errors, "");
    for server in &mut servers {
        server.wait_for_hint("a.c", "%");
    }
    let stored = runs(&workspace);
    assert!((40..=52).contains(&stored.len()), "{}", stored.len());
    for run in stored.iter().take(10) {
        assert_eq!(
            workspace
                .table(&format!("@{}", run["id"].as_str().unwrap()))
                .total(),
            run["total"]
        );
    }
}

/// A limit on file size ends a write part of the way, by a signal or else by an error.
#[test]
fn a_kill_in_the_middle_of_a_write_and_a_full_disk_damage_nothing() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    let rows: String = (0..9000)
        .map(|index| format!("fn=g{}\n1 {index}\n", index * 7919))
        .collect();
    workspace.write("large", profile("./app", 1) + &rows);
    let files = || {
        workspace
            .shell("find $XDG_DATA_HOME/profhint/runs -type f")
            .lines()
            .count()
    };
    assert_eq!(
        workspace.shell("ulimit -c 0 -f 4; $PROFHINT info large >/dev/null || kill -l $?"),
        "XFSZ\n"
    );
    assert_eq!((totals(&workspace), files()), (vec![100], 2));
    assert_holds(
        workspace.shell("trap '' XFSZ; ulimit -f 4; $PROFHINT info large -v 2>&1"),
        "a run was not stored",
    );
    assert_eq!((totals(&workspace), files()), (vec![100], 2));
    workspace.run("info large");
    assert_eq!(totals(&workspace).len(), 2);
    assert_holds(
        workspace.shell("XDG_DATA_HOME=/dev/null $PROFHINT table callgrind.out"),
        "100 in all",
    );
}

#[test]
fn the_saving_of_a_deleted_line_has_a_row() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    workspace
        .write("a.c", SOURCE.replace("  n *= 3;\n", ""))
        .age("a.c", 200);
    workspace.write(
        "callgrind.out",
        "cmd: ./app\nevents: Ir\nfl=a.c\nfn=f\n2 10\nsummary: 10\n",
    );
    let table = workspace.run("table --by line --baseline previous");
    assert!(
        table
            .lines()
            .any(|row| row.contains("−90") && row.ends_with("a.c (removed)")),
        "{table}"
    );
}

#[test]
fn source_is_doubted_if_it_is_newer_than_its_binary_or_was_put_back_with_an_old_date() {
    let workspace = project();
    let table = |cost: u32| {
        let (binary, rows) = (workspace.root.join("app"), profile("./app", cost));
        workspace
            .write("callgrind.out", format!("ob={}\n{rows}", binary.display()))
            .run("table --by line")
    };
    workspace.write("app", "").age("app", 2000);
    assert_holds(table(1), "a.c:2?");
    workspace.write("app", "");
    assert_holds(table(2), "a.c:2\n");
    workspace.shell("sleep 0.1; printf '\\n\\n\\n' | cat - a.c > b; touch -r a.c b; mv b a.c");
    assert_holds(table(3), "a.c:2 (stale)");
}

#[test]
fn runs_that_only_their_file_names_connect_are_suspect_if_they_share_no_main_file() {
    let workspace = Workspace::empty();
    workspace
        .write("a.py", "def a():\n    pass\n")
        .write("b.py", "def b():\n    pass\n");
    workspace
        .write("cpu.1.folded", "a (a.py:2) 5\n")
        .age("cpu.1.folded", 9)
        .write("cpu.2.folded", "b (b.py:2) 9\n");
    assert_holds(
        workspace.shell("$PROFHINT table --baseline previous 2>&1"),
        "may be runs of different programs",
    );
}

#[test]
fn the_file_on_screen_stays_the_baseline_when_it_is_overwritten_between_two_servers() {
    let workspace = project();
    record(&workspace, "./app", 90, 300);
    let mut client = Client::start(&workspace);
    client.wait_for_hint("a.c", "90.0%");
    client.execute("chooseBaseline", json!("callgrind.out"));
    drop(client);
    workspace
        .write("callgrind.out", profile("./app", 40))
        .age("callgrind.out", 9);
    Client::start(&workspace).wait_for_hint("a.c", "[2] 80.0% (−56%)");
}

#[test]
fn a_source_file_and_a_binary_that_come_back_are_noticed() {
    let workspace = Workspace::empty();
    let source = "volatile unsigned sink;\nint main(void) {\n  \
                  for (unsigned i = 0; i < 200000000; i++) sink = i;\n}\n";
    workspace.write("a.c", source).shell(
        "cc -g -O1 a.c -o app; perf record -q -N -e cpu-clock -o perf.data ./app; mv app ..",
    );
    let mut client = Client::start(&workspace);
    client.wait_to_hear("app was not found");
    workspace.shell("mv ../app .");
    client.wait_for_hint("a.c", "[3] ");

    let workspace = Workspace::empty();
    let mut client = Client::start(workspace.write("callgrind.out", profile("./app", 90)));
    client.wait_to_hear("a.c is not in the workspace");
    workspace.write("a.c", SOURCE);
    client.wait_for_hint("a.c", "[2] 90.0%");
}

#[test]
fn a_revision_reaches_into_submodules_and_gits_complaint_is_passed_on() {
    let workspace = Workspace::empty();
    workspace.write("../lib/a.c", SOURCE).write("old", profile("./app", 90)).shell(
        "g() { git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always $@; }
         g -C ../lib init -q; g -C ../lib add .; g -C ../lib commit -qm one
         g init -q; g submodule -q add ../lib lib; g commit -qm one; sed -i '2i n++;' lib/a.c",
    );
    assert_eq!(
        workspace
            .table("old --by line --revision HEAD")
            .row("lib/a.c:3")["self"],
        90
    );
    workspace.write(".git/config", "[broken");
    assert_holds(
        workspace.refusal("table old --revision HEAD"),
        "git says: fatal: bad config",
    );
}

#[test]
fn the_gate_fails_on_a_run_that_is_cut_short_or_empty() {
    let workspace = Workspace::empty();
    let head = "creator: callgrind-3.19.0\nevents: Ir\nfn=f\n";
    workspace
        .write("whole", format!("{head}1 9\ntotals: 9\n"))
        .write("cut", format!("{head}1 2\n"));
    workspace.write("empty", format!("{head}totals: 0\n"));
    let status = |[new, old]: [&str; 2]| {
        workspace
            .try_run(&format!("table {new} --baseline {old} --fail-above 900"))
            .status
            .code()
    };
    let pairs = [
        ["whole", "whole"],
        ["cut", "whole"],
        ["empty", "whole"],
        ["whole", "cut"],
    ];
    assert_eq!(pairs.map(status), [0, 3, 3, 3].map(Some));
}

#[test]
fn a_go_tests_two_profiles_are_one_run_that_opens_on_time() {
    let demo = Workspace::demo();
    demo.shell(
        "cp $FIXTURES/profiles/pprof/*cpu* cpu.out; cp $FIXTURES/profiles/pprof/*heap* mem.out",
    );
    let info = demo.info("");
    assert_eq!(
        [&info["profiles"], &info["metric"]],
        [&json!(["cpu.out", "mem.out"]), &json!("cpu")]
    );
}
