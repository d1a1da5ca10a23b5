//! Focus, ignore and hide, and the folding of library frames.

use crate::support::*;

const STACKS: &str = "main;parse;wrap;read 50\nmain;draw;wrap;read 20\nmain;wait 30\n";

#[test]
fn samples_and_frames_are_kept_as_pprof_keeps_them() {
    let workspace = Workspace::empty();
    workspace
        .write("a.folded", STACKS)
        .run("export a.folded --to pprof -o a.pb.gz");
    for flags in [
        "focus=parse",
        "ignore=wa.t",
        "hide=wrap|read",
        "hide=main|wait",
        "focus=wrap ignore=draw hide=read",
    ] {
        let flags = Vec::from_iter(flags.split(' ').map(|flag| format!("--{flag}")));
        let ours = workspace.table(&format!("a.folded {}", flags.join(" ")));
        let theirs = workspace.shell(&format!(
            "go tool pprof -top -nodefraction=0 '{}' a.pb.gz 2>/dev/null",
            flags.join("' '")
        ));
        let rows = theirs
            .lines()
            .skip_while(|row| !row.contains("flat%"))
            .skip(1);
        let mut rows = Vec::from_iter(rows.map(|row| {
            let words = Vec::from_iter(row.split_whitespace());
            format!("{} - {}/{}\n", words[5], words[0], words[3])
        }));
        rows.sort();
        assert_eq!(ours.summary(), rows.concat(), "{flags:?}");
    }
}

#[test]
fn each_output_names_the_filters_and_a_baseline_is_filtered_alike() {
    let workspace = Workspace::empty();
    workspace
        .write("a.folded", STACKS)
        .write("old.folded", "main;parse 500\nmain;draw 9\n");
    for command in [
        "table",
        "table -f markdown",
        "table -f json",
        "tree",
        "info",
        "annotate",
    ] {
        assert_holds(
            workspace.run(&format!("{command} a.folded --focus parse")),
            "focus parse",
        );
    }
    for to in ["folded", "flamegraph", "speedscope", "callgrind", "csv"] {
        let said = workspace.shell(&format!(
            "\"$PROFHINT\" export a.folded --to {to} --focus parse 2>&1"
        ));
        assert_holds(said, "focus parse");
    }
    let table = workspace.table("a.folded --focus parse --baseline old.folded");
    assert_eq!(
        (table.total(), &table.0["baseline_total"]),
        (50, &500.into())
    );
    let table = workspace.table("a.folded --focus wait --baseline old.folded");
    assert_eq!(table.0["baseline_total"], 0);
}

#[test]
fn a_filter_that_cannot_work_says_why() {
    let workspace = Workspace::empty();
    workspace.write("a.folded", STACKS);
    for (flags, cause) in [
        ("--focus nope", "no function, file or module matches `nope`"),
        ("--hide f(", "`f(` is no regular expression: unclosed group"),
        ("--ignore main", "no cost is left with ignore main"),
        ("--time 1s..2s", "has no times"),
    ] {
        assert_holds(workspace.refusal(&format!("table a.folded {flags}")), cause);
    }
    assert_holds(
        workspace.shell("\"$PROFHINT\" table a.folded --hide nope 2>&1"),
        "warning: no function",
    );
}

#[test]
fn a_call_graph_is_split_in_proportion_and_marked() {
    let graph = "events: Ir Dr\nfn=a\n1 10\ncfn=shared\ncalls=1 1\n1 75 3\nfn=b\n1 20\n\
                 cfn=shared\ncalls=1 1\n1 25 1\nfn=shared\n1 100 4\n";
    let workspace = Workspace::empty();
    assert_eq!(
        workspace.table_of(graph, "--focus ^a$").summary(),
        "a - 10/~85\nshared - 75/~75\n"
    );
    assert_eq!(
        workspace.table_of(graph, "--hide shared -m Dr").summary(),
        "a - 3/~3\nb - 1/~1\n"
    );
    assert_holds(
        workspace.run("table input --focus ^a$"),
        "estimated from a call graph",
    );
}

#[test]
fn a_tree_starts_at_the_users_code_and_shows_a_library_by_its_entry() {
    let workspace = Workspace::empty();
    workspace.write("a.c", "int main() {\n}\nint compare() {\n}\n").write(
        "a.folded",
        "_start;libc;main;qsort;msort;msort;compare 50\n_start;libc;main;qsort;msort 40\n_start;loader 10\n",
    );
    let names = |flags: &str| {
        let tree = workspace.run(&format!("tree a.folded {flags}"));
        let rows = tree
            .lines()
            .skip(3)
            .map(|row| Vec::from_iter(row.split_whitespace()).join(" "));
        Vec::from_iter(rows).join("\n")
    };
    assert_eq!(
        names(""),
        "90 90.0% main a.c:1\n90 90.0% 40.0% └ qsort\n50 50.0% 50.0% └ compare a.c:3\n\
         10 10.0% _start\n10 10.0% 10.0% └ loader"
    );
    assert_holds(names("--libraries"), "90 90.0% 40.0% │ └ msort");
    assert_holds(names("--function msort"), "└ msort");
}

#[test]
fn a_pattern_may_fit_the_baseline_alone() {
    let workspace = Workspace::empty();
    workspace.write("old", STACKS);
    workspace.write("new", STACKS.replace("parse", "scan"));
    let compare = |flags: &str| workspace.try_run(&format!("table new --baseline old {flags}"));
    let gone = String::from_utf8(compare("--focus parse").stdout).unwrap();
    assert_holds(gone, "0 in all, against 50 in the baseline");
    assert_eq!(compare("--ignore parse").stderr, b"");
    let gate = String::from_utf8(compare("--focus scan --fail-above 5").stderr).unwrap();
    assert_holds(gate, "the baseline has no cost with focus scan");
}

#[test]
fn what_hiding_drops_is_told_and_an_exported_part_is_named_so() {
    let workspace = Workspace::empty();
    let told = workspace
        .write("a", STACKS)
        .try_run("table a --hide main|wait");
    assert_holds(
        String::from_utf8(told.stderr).unwrap(),
        "30.0% has only hidden frames",
    );
    workspace.run("export a --focus parse --to callgrind -o part");
    assert_holds(workspace.run("info part"), "[focus parse]");
}
