use expect_test::expect;
use serde_json::json;

use crate::support::*;

fn mapped(files: &[&str], recorded: &[&str], flags: &str) -> serde_json::Value {
    let workspace = Workspace::empty();
    files
        .iter()
        .for_each(|file| _ = workspace.write(file, "int f(void) {}\n"));
    let profile = recorded
        .iter()
        .fold("events: Ir\n".to_owned(), |text, path| {
            format!("{text}fl={path}\nfn=f\n1 1\n")
        });
    workspace
        .write("input", profile)
        .info(&format!("input {flags}"))["files"]
        .take()
}

#[test]
fn a_learned_root_places_its_files_and_keeps_look_alikes_out() {
    expect![[r#"
        by_value src/c/stats/util.c:7 200/200
        inflate_main /usr/src/zlib-1.3/main.c:12 250/250
        main src/c/main.c:57 100/100
        other_main /opt/other/main.c:9 150/150
        tool::run /home/ci/.cargo/registry/src/index/tool-1.2.0/src/main.rs:29 300/300
    "#]]
    .assert_eq(
        &Workspace::demo()
            .table("@written/lookalike.callgrind --by line")
            .summary(),
    );
    assert_eq!(
        mapped(
            &["api/a.c", "api/b.c", "tools/app/a.c"],
            &["/usr/src/app/a.c", "/usr/src/app/b.c"],
            ""
        )["mapped"],
        json!(["api/a.c", "api/b.c"])
    );
    assert_eq!(
        mapped(&["src/a.c"], &["D:\\ci\\Src\\x\\..\\A.c"], "")["mapped"],
        json!(["src/a.c"])
    );
    assert_eq!(
        mapped(&["src/a b.c"], &["file:///ci/src/a%20b.c", "src/a b.c"], "")["mapped"],
        json!(["src/a b.c"])
    );
}

#[test]
fn system_and_dependency_paths_never_land_on_the_users_files() {
    let recorded = [
        "/usr/include/a.h",
        "/app/node_modules/x/a.h",
        "/home/u/.cargo/registry/src/x/a.h",
        "./malloc/./malloc/a.h",
    ];
    assert_eq!(mapped(&["a.h"], &recorded, "")["mapped"], json!([]));
    let workspace = Workspace::empty();
    workspace
        .write("util.c", "void other(void) {}\n")
        .write("input", "events: Ir\nfl=/opt/lib/util.c\nfn=inflate\n1 1\n");
    assert_eq!(
        workspace.info("input")["files"]["missing"],
        json!(["/opt/lib/util.c"])
    );
}

#[test]
fn equal_candidates_are_ambiguous_until_the_user_chooses() {
    assert_eq!(
        mapped(&["x/a.c", "y/a.c"], &["/ci/a.c"], "")["ambiguous"],
        json!(["/ci/a.c"])
    );
    assert_eq!(
        mapped(&["x/a.c", "y/a.c"], &["/ci/a.c"], "--path-map /ci=y")["mapped"],
        json!(["y/a.c"])
    );
}

#[test]
fn a_profile_or_its_settings_cannot_show_a_file_outside_the_workspace() {
    let workspace = Workspace::empty();
    workspace
        .write("../outside.c", "private\n")
        .shell("ln -s ../outside.c link.c");
    workspace.write(
        "profhint.toml",
        "baseline = '../old'\n[pathMap]\n'/ci' = '..'\n",
    );
    workspace.write(
        "input",
        "events: Ir\nfn=f\nfl=../outside.c\n1 1\nfl=link.c\n1 1\nfl=/ci/outside.c\n1 1\n",
    );
    assert!(!workspace.run("annotate input").contains("private"));
    assert_holds(
        String::from_utf8_lossy(&workspace.try_run("table input").stderr),
        "`baseline` cannot name a file outside",
    );
    assert_holds(workspace.run("annotate input -I=.."), "3 (100.0%)  private");
}

#[test]
fn names_find_their_definitions_by_qualifier_overload_and_caller() {
    let workspace = Workspace::empty();
    workspace.write(
        "table.cc",
        "namespace db {\nstruct Table {\nint find(int key) { return 0; }\n\
         int find(const char *key, int n) { return 1; }\nint size() { return 2; }\n};\n\
         template <class T> T sum(T x) { return x; }\n}\n",
    );
    workspace
        .write("Cargo.toml", "[package]\nname = \"word-freq\"\n")
        .write(
            "src/graph.rs",
            "impl<T> Graph<T> {\n    fn walk(&self) {}\n}\nfn map() {}\n",
        );
    workspace
        .write(
            "a.c",
            "static void step(void) {}\nvoid run_a(void) { step(); }\n",
        )
        .write(
            "b.c",
            "\nstatic void step(void) {}\nvoid run_b(void) { step(); }\n",
        );
    let stacks = [
        "db::Table::find(int)",
        "db::Table::find(char const*, int)",
        "std::vector<int>::size()",
        "long db::sum<long>(long)",
        "word_freq::graph::Graph<T>::walk",
        "core::iter::map",
        "serde::graph::map",
        "run_a;step",
        "run_b;step",
        "step",
    ];
    expect![[r#"
        core::iter::map - 1/1
        db::Table::find(char const*, int) table.cc:4 1/1
        db::Table::find(int) table.cc:3 1/1
        long db::sum<long>(long) table.cc:7 1/1
        run_a a.c:2 0/1
        run_b b.c:3 0/1
        serde::graph::map - 1/1
        std::vector<int>::size() - 1/1
        step - 1/1
        step a.c:1 1/1
        step b.c:2 1/1
        word_freq::graph::Graph<T>::walk src/graph.rs:2 1/1
    "#]]
    .assert_eq(
        &workspace
            .table_of(stacks.map(|stack| format!("{stack} 1\n")).concat(), "")
            .summary(),
    );
}

#[test]
fn external_files_give_their_cost_to_their_callers() {
    let functions = Workspace::demo().table("@written/vtune-topdown.csv --external src/c/parse");
    assert_eq!(
        (
            &functions.row("parse_records")["own"],
            &functions.row("worker")["own"]
        ),
        (&0.into(), &500_000_000.into())
    );
}

#[test]
fn a_generated_method_does_not_take_the_definition_of_a_namesake() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.rs",
        "#[derive(Default)]\nstruct A;\nimpl Default for B {\n    fn default() -> Self { B }\n}\n",
    );
    workspace.write(
        "input",
        "events: Ir\nfl=a.rs\nfn=<x::A as Default>::default\n1 1\ncfn=g\ncalls=1 1\n1 0\n",
    );
    assert_eq!(
        workspace.table("input").row("<x::A as Default>::default")["line"],
        json!(1)
    );
}

#[test]
fn the_documented_settings_file_is_read_whole() {
    let example = include_str!("../../docs/settings.md")
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("toml")
        .unwrap();
    let workspace = Workspace::empty();
    let (settings, problems) =
        profhint::engine::Settings::from_file(&workspace.write("profhint.toml", example).root)
            .unwrap();
    assert_eq!(problems, []);
    let origin = settings.origin_of("ci/cpu.pb.gz".as_ref());
    assert_eq!(
        (
            origin.revision.as_deref(),
            origin.path_map.len(),
            settings.min_share
        ),
        (Some("v1.4.0"), 2, 1.0)
    );
}

/// A workspace whose source is long enough for its definitions to be cached, and a profile of it.
fn worth_caching() -> Workspace {
    let workspace = Workspace::empty();
    for name in ["a", "b"] {
        let function = |number| format!("int {name}{number}(void) {{\n  return 1;\n}}\n");
        workspace.write(
            &format!("{name}.c"),
            String::from_iter((0..200).map(function)),
        );
    }
    workspace.write(
        "input",
        "events: Ir\nfl=a.c\nfn=a1\n5 1\nfl=b.c\nfn=b2\n8 2\n",
    );
    workspace
}

/// The table of `input`, and how many texts were parsed for it.
fn table_and_parses(workspace: &Workspace, flags: &str) -> (String, usize) {
    let output = workspace.try_run(&format!("-v table input {flags}"));
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    let table = String::from_utf8(output.stdout).unwrap();
    (table, log.matches("parsed a text").count())
}

#[test]
fn only_source_that_has_changed_is_parsed_again() {
    let workspace = worth_caching();
    let (table, parses) = table_and_parses(&workspace, "");
    assert_eq!(parses, 2);
    assert_eq!(table_and_parses(&workspace, ""), (table, 0));
    workspace
        .write("b.c", workspace.read("b.c").replace("b2(", "c2("))
        .write("input", workspace.read("input").replace("b2", "c2"));
    let (table, parses) = table_and_parses(&workspace, "");
    assert_eq!(parses, 1);
    assert_holds(table, "b.c:7");
}

#[test]
fn a_baseline_on_unchanged_source_parses_nothing() {
    let workspace = worth_caching();
    workspace.write("old", workspace.read("input") + "8 1\n");
    assert_eq!(table_and_parses(&workspace, "--baseline old").1, 2);
}

#[test]
fn cached_definitions_that_are_damaged_or_of_another_text_are_not_used() {
    let workspace = worth_caching();
    let fresh = table_and_parses(&workspace, "");
    let folder = workspace.cache().join("profhint/definitions");
    let paths = Vec::from_iter(
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    let entries = Vec::from_iter(paths.iter().map(|path| std::fs::read(path).unwrap()));
    let mut flipped = entries[0].clone();
    flipped[40] ^= 1;
    for damaged in [
        [&entries[1][..], &entries[0]],
        [&flipped, &entries[1][..100]],
        [&[], &[0xff; 64]],
    ] {
        for (path, content) in paths.iter().zip(damaged) {
            std::fs::write(path, content).unwrap();
        }
        assert_eq!(table_and_parses(&workspace, ""), fresh);
    }
    #[cfg(unix)]
    for path in [&folder, &paths[0]] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
    }
}

#[cfg(unix)]
#[test]
fn lines_are_in_doubt_once_a_checkout_brings_another_text_that_may_have_run() {
    let doubts_after = |recorded: &str, change: &str| {
        let workspace = Workspace::empty();
        let recorded = recorded.replace("ROOT", workspace.root.to_str().unwrap());
        let said = workspace.shell(&format!(
            r#"commit() {{ git -c user.name=a -c user.email=a@b commit -qam x; }}
            write() {{ printf "int f(int n) {{\n$1  n--;\n  return n;\n}}\n" >a.c; }}
            git init -q; write ''; git add a.c; commit; git branch first
            write '  n++;\n'; commit; write '  n += 2;\n'
            printf 'events: Ir\nfl={recorded}\nfn=f\n3 1\n' >input
            "$PROFHINT" info input >/dev/null 2>&1; {change}; touch -d tomorrow a.c
            "$PROFHINT" info input 2>&1"#
        ));
        said.contains("checked out at another commit")
    };
    assert!(doubts_after("a.c", "git checkout -qf first"));
    assert!(!doubts_after("ROOT/a.c", "git checkout -qf first"));
    assert!(!doubts_after("a.c", "git reset -q --hard"));
    assert!(!doubts_after("a.c", "write ''; commit"));
}

#[test]
fn a_baseline_follows_a_rename_however_much_the_file_has_changed_since() {
    let workspace = Workspace::empty();
    for (profile, word, cost) in [("old", "before", 5), ("new", "after", 7)] {
        let body = String::from_iter((0..9).map(|number| format!("  {word}({number});\n")));
        workspace
            .write("a.c", format!("void f(void) {{\n  hot();\n{body}}}\n"))
            .write(profile, format!("events: Ir\nfl=a.c\nfn=f\n2 {cost}\n"))
            .info(profile);
    }
    workspace.write("b.c", workspace.read("a.c")).remove("a.c");
    let table = workspace.table("new --baseline old --by line");
    assert_eq!(table.row("b.c:2")["baseline_self"], 5);
}
