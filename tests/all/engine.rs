//! Holds the command line against the server: the same profiles, edits and baseline must give the
//! same rows in the same order.

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::*;

const CLASSES: &str = "\
class Reader:
    def run(self):
        spin()
class Writer:
    def run(self):
        crunch()
def main():
    Reader().run()
    Writer().run()
";

fn stacks(reading: u32, writing: u32, in_library: u32) -> String {
    format!(
        "main (a.py:8);run (a.py:3) {reading}\nmain (a.py:9);run (a.py:6) {writing}\n\
         main (a.py:9);run (a.py:6);dumps (/usr/lib/python3.12/json/encoder.py:9) {in_library}\n"
    )
}

/// From the baseline to the profile, `Reader.run` grows by itself, and `Writer.run` grows more, in
/// a library.
fn classes() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("a.py", CLASSES).age("a.py", 99);
    workspace
        .write("old.folded", stacks(3000, 100, 1000))
        .age("old.folded", 60);
    workspace
        .write("new.folded", stacks(5000, 100, 9000))
        .age("new.folded", 50);
    workspace
}

fn started(workspace: &Workspace) -> Client<'_> {
    let mut client = Client::start(workspace);
    client.wait("\"ready\"", Client::status);
    client
}

fn rows(reply: &Value) -> impl Iterator<Item = &Value> {
    reply["rows"].as_array().unwrap().iter()
}

/// `name place` for each row of the table that people read.
fn printed_table(workspace: &Workspace, arguments: &str) -> Vec<String> {
    let text = workspace.run(&format!("table {arguments} --format markdown"));
    let row = |row: &str| {
        let cells = row
            .split(" | ")
            .take(2)
            .map(|cell| cell.trim_matches(['|', ' ', '`']));
        Vec::from_iter(cells).join(" ")
    };
    text.lines()
        .filter(|row| row.starts_with("| `"))
        .map(row)
        .collect()
}

fn served_table(client: &mut Client, params: Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |row: &Value| text(&row["name"]) + " " + &text(&row["place"]);
    rows(&client.ask("profhint/table", params))
        .map(row)
        .collect()
}

#[track_caller]
fn assert_same_tables(workspace: &Workspace, client: &mut Client) {
    for by in ["function", "line"] {
        for sort in [
            None,
            Some("own"),
            Some("self"),
            Some("total"),
            Some("change"),
            Some("name"),
        ] {
            let flag = sort
                .map(|sort| format!("--sort {sort}"))
                .unwrap_or_default();
            let printed = printed_table(workspace, &format!("--by {by} {flag} -n 200"));
            let served = served_table(client, json!({ "lines": by == "line", "sort": sort }));
            assert!(printed.len() > 1);
            // A long name is shortened for the editor.
            let place = |row: &String| {
                row.rsplit_once([')', '…'])
                    .map_or(row.clone(), |it| it.1.to_owned())
            };
            assert_eq!(
                Vec::from_iter(printed.iter().map(place)),
                Vec::from_iter(served.iter().map(place)),
                "{by} {flag}"
            );
        }
    }
}

/// The share and the current line of each row, where it is in the workspace.
#[track_caller]
fn assert_same_trees(workspace: &Workspace, client: &mut Client, extension: &str) {
    for flag in ["callers", "libraries", "neither"] {
        let argument = if flag == "neither" {
            String::new()
        } else {
            format!("--{flag}")
        };
        let text = workspace.run(&format!("tree --min-share 1 {argument}"));
        let printed = text.lines().skip(3).map(|row| {
            let line = row
                .rsplit_once(&format!("{extension}:"))
                .map(|(_, line)| line.split(' ').next().unwrap());
            (
                row.split_whitespace().nth(1).unwrap().to_owned(),
                line.map(|line| line.parse::<u64>().unwrap()),
            )
        });
        let reply = client.ask("profhint/tree", json!({ flag: true, "minShare": 1 }));
        let served = rows(&reply).map(|row| {
            let line = row["location"]["range"]["start"]["line"].as_u64();
            let is_meant = row["location"]["uri"]
                .as_str()
                .is_some_and(|uri| uri.ends_with(extension));
            (
                row["share"].as_str().unwrap().replace('~', ""),
                line.filter(|_| is_meant).map(|line| line + 1),
            )
        });
        assert_eq!(Vec::from_iter(printed), Vec::from_iter(served), "{flag}");
    }
}

#[test]
fn both_give_the_same_rows_with_a_baseline_and_after_an_edit() {
    let workspace = classes();
    workspace.write("profhint.toml", "baseline = 'old.folded'");
    let mut client = started(&workspace);
    let order = ["Writer.run a.py:5", "Reader.run a.py:2"];
    assert_eq!(printed_table(&workspace, "")[..2], order);
    assert_eq!(
        printed_table(&workspace, "--by line")[0],
        "Writer.run a.py:6"
    );
    assert_same_tables(&workspace, &mut client);
    assert_same_trees(&workspace, &mut client, ".py");

    workspace.write(
        "a.py",
        format!("\n\n{}", CLASSES.replace("main()", "main(n)")),
    );
    assert_holds(workspace.run("tree"), "Writer.run  a.py:7");
    assert_holds(workspace.run("tree"), "main  a.py:9 (stale)");
    assert_same_tables(&workspace, &mut client);
    assert_same_trees(&workspace, &mut client, ".py");
}

#[test]
fn both_give_the_same_rows_for_a_real_call_graph() {
    let demo = crate::server::profiled();
    let mut client = started(&demo);
    client.wait_for_hint(STATS, "%");
    demo.write(STATS, format!("\n\n\n{}", demo.read(STATS)));
    client.execute("reload", json!({}));
    assert_same_tables(&demo, &mut client);
    assert_same_trees(&demo, &mut client, ".c");
}

#[test]
fn instantiations_are_summed_under_their_definition_except_for_scripts() {
    let workspace = Workspace::empty();
    let source =
        "template <class T> T sum(T x) {\n  return x + x;\n}\nint other() {\n  return 1;\n}\n";
    let profile = |second: &str| {
        format!(
            "events: Ir\nfl=a.cc\nfn=int sum<int>(int)\n2 30\nfn={second} sum<{second}>({second})\n2 30\nfn=other()\n5 40\n"
        )
    };
    workspace.write("a.cc", source).age("a.cc", 99);
    workspace
        .write("old.out", profile("long"))
        .age("old.out", 60);
    workspace.write("callgrind.out.1", profile("double"));
    let summed = ["sum a.cc:1", "other() a.cc:4"];
    assert_eq!(printed_table(&workspace, ""), summed);
    assert_eq!(served_table(&mut started(&workspace), json!({})), summed);
    assert_eq!(workspace.table("").row("int sum<int>(int)")["self"], 30);
    // An instantiation that only the baseline has is still of the same definition.
    assert_eq!(
        printed_table(&workspace, "--baseline old.out --sort own"),
        summed
    );
}

#[test]
fn an_id_picks_one_of_two_methods_of_one_name_in_any_run() {
    let workspace = classes();
    let mut client = started(&workspace);
    let id_of = |client: &mut Client, label: &str| {
        let tree = client.ask("profhint/tree", json!({}));
        rows(&tree).find(|row| row["label"] == label).unwrap()["function"].clone()
    };
    let writer = id_of(&mut client, "Writer.run");
    assert_ne!(writer, id_of(&mut client, "Reader.run"));
    assert_holds(
        client.execute("focus", json!({ "function": writer })),
        "focus Writer.run",
    );
    assert_eq!(client.hints("a.py"), "[6] 100.0%\n[9] 100.0%\n");

    workspace
        .write("a.py", format!("\n{CLASSES}"))
        .age("a.py", 9);
    workspace.write(
        "new.folded",
        "main (a.py:9);run (a.py:4) 7\nmain (a.py:10);run (a.py:7) 3\n",
    );
    client.wait("3 in all", Client::status);
    assert_eq!(client.hints("a.py"), "[7] 100.0%\n[10] 100.0%\n");
    assert_eq!(id_of(&mut client, "Writer.run"), writer);
}

#[test]
fn a_method_is_compared_with_itself_even_if_the_baseline_never_ran_its_namesake() {
    let workspace = classes();
    workspace.write("old.folded", "main (a.py:9);run (a.py:6) 100\n");
    let table = workspace.table("new.folded --baseline old.folded");
    let before =
        |line: u32| table.rows().find(|row| row["line"] == line).unwrap()["baseline_self"].clone();
    assert_eq!([before(2), before(5)], [0, 100]);
}

#[test]
fn the_server_reads_no_run_twice() {
    let workspace = classes();
    workspace
        .write("profhint.toml", "baseline = 'previous'")
        .remove("old.folded");
    let mut client = started(&workspace);
    for cost in 1..=5 {
        workspace.write("new.folded", stacks(cost, 0, 0));
        client.wait(&format!(": {cost} in all"), Client::status);
    }
    client.wait("2 → 3 → 4 → 5", |client| client.hover("a.py", 3));
    let heard = format!("{:?}", client.heard);
    assert_eq!(heard.matches("read a recording").count(), 6);
}

#[test]
fn a_tree_for_an_editor_keeps_its_heaviest_rows_and_says_that_it_is_cut() {
    let workspace = Workspace::empty();
    let deep = |job| format!("main;job{job};{} 10\n", ["walk"; 300].join(";"));
    workspace.write(
        "a.folded",
        String::from_iter((0..100).map(deep)) + "main;heavy;leaf 500\n",
    );
    let tree = started(&workspace).ask("profhint/tree", json!({}));
    assert_holds(&tree["heading"], "cut at 20,000 rows");
    assert_eq!(rows(&tree).count(), 20_000);
    assert_eq!(rows(&tree).filter(|row| row["depth"] == 1).count(), 101);
}

#[test]
fn diagnostics_have_codes_for_scripts_and_plugins() {
    let workspace = Workspace::empty();
    workspace
        .write("profhint.toml", "\nmetric =")
        .write("a.folded", "f (/ci/gone.py:1) 1\n");
    let lost = &workspace.info("a.folded")["diagnostics"][0];
    assert_eq!(
        [&lost["code"], &lost["severity"], &lost["location"]["file"]],
        ["unplaced-file", "advice", "/ci/gone.py"]
    );
    assert_holds(&lost["remedy"], "pathMap");
    let status = started(&workspace).ask("profhint/status", json!({}));
    let all = status["diagnostics"].as_array().unwrap();
    let setting = all.iter().find(|it| it["code"] == "bad-setting").unwrap();
    assert_eq!(
        setting["location"],
        json!({ "file": "profhint.toml", "line": 2 })
    );
    assert!(all.contains(lost));
}

#[test]
fn a_method_answers_to_its_class_in_every_filter_and_in_the_gate() {
    let workspace = classes();
    let gate = |method: &str| {
        let arguments = "table new.folded --baseline old.folded --fail-above 100 --format json";
        let output = workspace.try_run(&format!("{arguments} --filter {method}"));
        let table: Value = serde_json::from_slice(&output.stdout).unwrap();
        (rows(&table).count(), output.status.code())
    };
    assert_eq!(
        [gate("writer"), gate("Reader.run")],
        [(1, Some(3)), (1, Some(0))]
    );
    // The class counts even where no other `run` was sampled.
    workspace.write(
        "one.folded",
        "main (a.py:9);run (a.py:6) 3\nmain (a.py:8) 4\n",
    );
    assert_eq!(workspace.table("one.folded --focus Writer.run").total(), 3);
    assert_holds(
        workspace.run("tree one.folded --function Writer.run"),
        "run  a.py:5",
    );
}

#[test]
fn library_code_that_was_inlined_has_no_own_cost_on_either_side() {
    let workspace = Workspace::empty();
    workspace
        .write("a.c", "void f() {\n  g();\n}\n")
        .age("a.c", 99);
    workspace.write(
        "a.out",
        "events: Ir\nfl=a.c\nfn=f\n2 1\nfi=/usr/include/g.h\n7 50\n",
    );
    let table = workspace.table("a.out --baseline a.out --by line");
    assert_eq!(table.rows().count(), 2);
    assert!(table.rows().all(|row| row["own"] == row["baseline_own"]));
}

#[test]
fn a_focus_stays_on_its_closure_when_another_is_added_and_its_file_is_renamed() {
    let workspace = Workspace::empty();
    let source = |first: &str| {
        format!("def main():\n{first}    f = lambda: 1\n    g = lambda: 2\n    f(g())\n")
    };
    let profile = |line: u32, cost: u32| {
        format!(
            "main (a.py:{0});<lambda> (a.py:{line}) 70\nmain (a.py:{0});<lambda> (a.py:{1}) {cost}\n",
            line + 2,
            line + 1
        )
    };
    workspace
        .write("a.py", source(""))
        .age("a.py", 99)
        .write("a.folded", profile(2, 30));
    let mut client = started(&workspace);
    let cursor = json!({ "uri": client.uri("a.py"), "position": { "line": 2, "character": 16 } });
    assert_holds(client.execute("focus", cursor), "30 in all");

    let edited = source("    h = lambda: 0\n");
    workspace
        .write("a.py", &edited)
        .age("a.py", 9)
        .write("a.folded", profile(3, 20));
    client.wait("20 in all", Client::status);
    workspace.write("b.py", &edited).remove("a.py");
    client.wait_for_hint("b.py", "[4] 100.0%");
}
