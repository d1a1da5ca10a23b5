//! The program's streams, arguments, signals and exit status are its own.

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Output, Stdio};
use std::time::Duration;

use super::programs::*;
use crate::support::*;

/// Starts a recording, and once the program has printed a line, runs `script` with `$1` as the
/// id of profhint and of its process group.
fn meanwhile(workspace: &Workspace, command: &str, script: &str) -> Output {
    let mut child = workspace
        .command("env")
        .args(["--default-signal", env!("CARGO_BIN_EXE_profhint"), "record"])
        .args(command.split(' '))
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    std::thread::sleep(Duration::from_millis(400));
    workspace.shell(&format!("set -- {}; {script}", child.id()));
    child.stdout = Some(output.into_inner());
    child.wait_with_output().unwrap()
}

fn endless() -> Workspace {
    let workspace = Workspace::empty();
    let start = "int write(int, const char *, int);\n  write(1, \"up\\n\", 3);\n  for (;;) total(";
    workspace
        .write("app.c", C.replace("  total(", start))
        .shell(BUILD);
    workspace
}

#[test]
fn ctrl_c_keeps_the_run_and_ends_profhint_as_it_ended_the_program() {
    let workspace = endless();
    workspace.write(
        "a.js",
        "require('fs').writeSync(1, 'up\\n');\nfor (let s = 0; ; ) s = (s * 31 + 1) % 7;\n",
    );
    workspace.write("a.py", "print('up', flush=True)\nwhile True: 3 ** 999\n");
    let commands = [
        ("./app 9", "app.c:4"),
        ("--with callgrind ./app 9", "app.c:4"),
        ("node a.js", "a.js:2"),
        ("python3 a.py", "a.py:2"),
    ];
    for (command, place) in commands {
        let output = meanwhile(&workspace, command, "kill -INT -$1");
        assert_eq!(output.status.signal(), Some(2), "{command}: {output:?}");
        assert!(
            !String::from_utf8_lossy(&output.stderr).contains("debugger"),
            "{output:?}"
        );
        assert_holds(workspace.hottest(), place);
    }
}

#[test]
fn a_signal_for_profhint_goes_to_the_program_which_may_end_in_its_own_time() {
    let workspace = Workspace::empty();
    let program = "process.on('SIGTERM', () => setTimeout(() => process.exit(console.log('bye') ?? 3), 300));\n\
                   setInterval(() => { for (let i = 0; i < 1e6; i++); });\nconsole.log('up');\n";
    let output = meanwhile(
        workspace.write("a.js", program),
        "node a.js",
        "kill -TERM $1",
    );
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(3), &b"bye\n"[..])
    );
    assert_holds(workspace.hottest(), "a.js:2");
}

#[test]
fn the_source_is_taken_before_the_program_starts() {
    let workspace = endless();
    meanwhile(
        &workspace,
        "./app 9",
        "sed -i '1i // typed meanwhile' app.c; kill -INT -$1",
    );
    let table = workspace.table("@latest --by line");
    assert_eq!(table.row("app.c:5")["recorded_line"], 4);
    assert!(!workspace.run("table @latest --by line").contains('?'));
}

#[test]
fn a_crash_is_reported_as_a_shell_would_and_is_no_baseline_for_a_whole_run() {
    let workspace = built();
    let crash = C.replace("return 0", "return *(volatile int *)0");
    workspace.write("app.c", crash).shell(BUILD);
    assert_eq!(
        workspace.shell("ulimit -c 0; \"$PROFHINT\" record ./app 9000 || echo $?"),
        "139\n"
    );
    workspace.write("app.c", C).shell(BUILD);
    assert!(!workspace.record("./app 9000").contains("previous run"));
}

#[test]
fn each_repeat_gets_the_same_input_from_a_file_or_a_pipe() {
    let workspace = built();
    let record = "\"$PROFHINT\" record --repeat 3 sh -c 'cat; ./app 2000'";
    workspace.write("input", "title\nrow\n");
    for script in [
        format!("{{ read title; {record}; }} <input"),
        format!("echo row | {record}"),
    ] {
        assert_eq!(workspace.shell(&script), "row\nrow\nrow\n");
    }
}

#[test]
fn a_program_of_one_thread_has_one_in_the_mean_of_its_repeats() {
    let workspace = built();
    workspace.record("--repeat 3 ./app 5000");
    for (label, count) in [("thread", 1), ("pid", 1), ("repeat", 3)] {
        let table = workspace.table(&format!("@latest --metric cpu --by {label}"));
        let costly = table.rows().filter(|row| row["total"] != 0);
        assert_eq!(costly.count(), count, "{label}");
    }
}

#[test]
fn a_child_that_outlives_the_command_is_named_and_not_waited_for() {
    let workspace = built();
    let said = workspace.record("sh -c 'sleep 99 <&- >&- 2>&- & echo $! >id; ./app 9000'");
    assert_holds(said, "sleep is still running");
    workspace.shell("kill $(cat id)");
}
