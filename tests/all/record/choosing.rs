//! Which profiler is taken, and what the user is told.

use super::programs::*;
use crate::support::*;

#[test]
fn where_perf_is_forbidden_callgrind_is_used_and_the_remedy_is_given() {
    let workspace = built();
    let deny = workspace.denying("SYS_perf_event_open");
    let said = workspace.shell(&format!("{deny} \"$PROFHINT\" record ./app 100 2>&1"));
    assert_holds(&said, "perf is not allowed here");
    assert_holds(&said, "Meanwhile callgrind is used");
    assert_eq!(workspace.hottest(), "total app.c:4");
    let said = workspace.shell(&format!(
        "! {deny} \"$PROFHINT\" record --with perf ./app 100 2>&1"
    ));
    assert_holds(said, "error: perf is not allowed here");
}

#[test]
fn a_user_who_is_not_root_gets_whole_stacks() {
    let workspace = built();
    let script = r#"cp "$PROFHINT" ..; chmod -R a+rwX ..; export HOME=$PWD/.. TMPDIR=$PWD/..
        if ((EUID == 0)); then set -- setpriv --reuid=65534 --regid=65534 --clear-groups; fi
        "$@" ../profhint record ./app 20000 2>&1"#;
    let said = workspace.shell(script);
    let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap();
    let is_allowed = level.trim().parse::<i32>().unwrap() <= 2;
    assert_holds(
        said,
        if is_allowed {
            "recording with perf"
        } else {
            "sudo sysctl"
        },
    );
    let table = workspace.table("@latest");
    assert!(table.row("main")["total"].as_i64().unwrap() > table.total() * 9 / 10);
}

#[test]
fn with_no_profiler_nothing_runs_and_each_remedy_is_given() {
    let said = built().shell("! PATH= \"$PROFHINT\" record ./app 1 2>&1");
    assert_holds(&said, "apt install linux-perf");
    assert_holds(&said, "apt install valgrind");
}

#[test]
fn an_interpreter_that_another_command_starts_gets_its_profiler_named() {
    let workspace = Workspace::empty();
    workspace.write("a.php", "<?php for ($i = 0; $i < 9999999; $i++);");
    assert_holds(workspace.record("sh -c 'php a.php'"), "add `--with xdebug`");
    assert_holds(
        workspace.record("timeout 60 php a.php"),
        "recording with xdebug",
    );
}

#[test]
fn a_dry_run_runs_nothing() {
    let workspace = Workspace::empty();
    let said = workspace.record("--dry-run touch made");
    assert_holds(&said, "attach:   perf record");
    assert_eq!(workspace.listing(), "\n");
    assert_holds(
        workspace.refusal("record --again"),
        "nothing was recorded here yet",
    );
}

#[test]
fn the_user_hears_of_a_binary_without_lines_a_short_run_and_a_forgotten_build() {
    let workspace = built();
    workspace.shell("cc app.c -o bare");
    assert_holds(
        workspace.record("./bare 2000"),
        "bare has no debug information",
    );
    assert_holds(workspace.record("./app 500"), "too short to mean much");
    workspace.age("app", 10).write("app.c", format!("{C}\n"));
    let said = workspace.record("./app 9000");
    assert_holds(&said, "app.c:4?");
    assert_holds(&said, "the build that ran is older than app.c");
}

#[test]
fn a_command_that_cannot_be_recorded_is_refused_with_the_cause() {
    let workspace = built();
    for (arguments, cause) in [
        ("app", "try ./app"),
        ("./gone", "is it built?"),
        ("cargo build", "`run`, `test` and `bench`"),
        ("--memory ruby", "--memory works for"),
        ("--memory --with perf ./app", "does not measure memory"),
        ("--name latest ./app", "has a meaning already"),
        ("./app␣<␣input", "needs a shell"),
    ] {
        assert_holds(workspace.refusal(&format!("record {arguments}")), cause);
    }
}

#[test]
fn what_is_typed_in_an_editor_may_start_with_options() {
    let workspace = built();
    workspace.record("-- '--with callgrind --name \"my run\" SECRET=hush ./app 1'");
    let runs = workspace.run("runs");
    assert!(
        runs.contains("my run") && runs.contains("Ir  SECRET=…") && runs.contains(" ./app 1"),
        "{runs}"
    );
    assert!(!runs.contains("hush"));
}

#[test]
fn what_samply_writes_is_kept_and_its_refusal_gets_a_remedy() {
    let workspace = built();
    let record =
        "chmod +x ../bin/samply; PATH=$PWD/../bin:$PATH \"$PROFHINT\" record --with samply";
    workspace.write("../bin/samply", SAMPLY_BY_PERF);
    let said = workspace.shell(&format!("{record} ./app 20000 2>&1"));
    assert_holds(said, "recording with samply");
    assert_holds(workspace.hottest(), "total app.c:");
    let refusal = "#!/bin/sh\necho \"'/proc/sys/kernel/perf_event_paranoid' is 2\" >&2; exit 1";
    workspace.write("../bin/samply", refusal);
    let said = workspace.shell(&format!("{record} ./app 2>&1 || true"));
    assert_holds(said, "kernel.perf_event_paranoid=1`");
}
