//! `--pid`, and the list of processes.

use serde_json::Value;

use super::programs::built;
use super::services::*;
use crate::support::*;

/// Joins it under a load, and then for a set time while it has clients of its own.
fn is_joined_and_goes_on(
    service @ (file, _, command): Service,
) -> (Workspace, Background, u16, u32) {
    let workspace = workspace_of(service);
    let (running, port, id) = workspace.serve(command);
    let said = workspace.record(&format!("--pid {id} {LOAD}"));
    workspace.assert_only_requests(file, &said);
    assert!(!said.contains("older"), "{said}");
    let clients = workspace.in_background("python3 load.py 2000");
    let said = workspace.record(&format!("--pid {id} --for 3s"));
    workspace.assert_only_requests(file, &said);
    drop(clients);
    workspace.shell("python3 load.py 1");
    (workspace, running, port, id)
}

#[test]
fn python_is_right_or_marked_once_it_is_edited_and_found_again_once_it_is_started_anew() {
    let (workspace, running, _, id) = is_joined_and_goes_on(PYTHON);
    workspace.shell("sed -i '1i # new' shop.py");
    let said = workspace.record(&format!("--pid {id} {LOAD}"));
    assert_holds(said, "the code that the process runs is older than shop.py");
    // The earlier runs have the text that it has loaded.
    workspace.assert_only_requests("shop.py", "");
    workspace.shell("rm \"$XDG_DATA_HOME\"/profhint/runs/*/*.profhint");
    workspace.record("--again");
    assert_holds(workspace.run("table @latest --by line"), "?");
    drop(running);
    until("it has ended", || !is_running(id));
    assert_holds(
        workspace.refusal("record --again"),
        "is not running any more",
    );
    let _running = workspace.serve(PYTHON.2);
    let said = workspace.record("--again");
    workspace.assert_only_requests("shop.py", &said);
    assert!(
        said.contains("previous run") && !said.contains("older"),
        "{said}"
    );
}

#[test]
fn a_binary_that_was_replaced_or_removed_keeps_its_lines() {
    let (workspace, _running, _, id) = is_joined_and_goes_on(NATIVE);
    for change in [
        "sed -i '1i // new' shop.c; cc -g -O2 -pthread shop.c -o shop",
        "rm shop",
    ] {
        workspace.shell(change);
        let said = workspace.record(&format!("--pid {id} {LOAD}"));
        // The earlier run has the text that it was built from.
        workspace.assert_only_requests("shop.c", &said);
        assert_holds(said, "older than shop.c");
    }
}

#[test]
fn a_jvm_is_left_with_no_recording_even_if_profhint_is_killed() {
    let (workspace, _running, _, id) = is_joined_and_goes_on(JAVA);
    let records = || {
        workspace
            .shell(&format!("jcmd {id} JFR.check"))
            .contains("profhint")
    };
    assert!(!records());
    let mut recorder = workspace
        .profhint()
        .args(["record", "--pid", &id.to_string()])
        .spawn()
        .unwrap();
    until("it records", records);
    recorder.kill().and_then(|()| recorder.wait()).unwrap();
    until("it does not", || !records());
}

/// A Node has a port of its own for its inspector here, as tests run side by side.
const NODE_WITH_PORT: Service = (NODE.0, "", "node --inspect-port=0 shop.cjs");

#[test]
fn node_is_left_as_it_was_even_if_profhint_is_killed() {
    let (workspace, _running, port, id) = is_joined_and_goes_on(NODE_WITH_PORT);
    let state = |port| {
        workspace.shell(&format!("python3 -c 'import urllib.request as u; print(u.urlopen(\"http://127.0.0.1:{port}/state\").read())'"))
    };
    let (_untouched, other_port, _) = workspace.serve(NODE.2);
    let before = state(other_port);
    until("the hook has left", || state(port) == before);
    let mut recorder = workspace
        .profhint()
        .args(["record", "--pid", &id.to_string()])
        .spawn()
        .unwrap();
    until("the hook is in", || state(port).contains("profhint.tick"));
    until("the port is closed", || !state(port).contains("ws://"));
    assert_holds(
        workspace.refusal(&format!("record --pid {id} --for 1s")),
        "another profhint is recording it",
    );
    recorder.kill().and_then(|()| recorder.wait()).unwrap();
    until("the hook has left", || state(port) == before);
}

#[test]
fn the_loops_of_a_busy_node_and_of_its_worker_have_their_lines() {
    let workspace = Workspace::empty();
    let program = "const threads = require('worker_threads');\n\
        function main(s) {\n  for (;;) s = (s * 31 + 1) % 7; // main\n}\n\
        function work(s) {\n  for (;;) s = (s * 37 + 1) % 11; // worker\n}\n\
        if (threads.isMainThread) new threads.Worker(__filename), main(0);\n\
        require('fs').writeFileSync('ready', `0 ${process.pid}\\n`), work(0);\n";
    let (_running, _, id) = workspace
        .write("a.js", program)
        .serve("node --inspect-port=0 a.js");
    std::thread::sleep(std::time::Duration::from_secs(1));
    let said = workspace.record(&format!("--pid {id} --for 2s"));
    let whole = workspace.table("@latest").total() as f64;
    for mark in ["main", "worker"] {
        assert!(workspace.cost_of("a.js", mark, "") > 0.3 * whole, "{said}");
    }
}

#[test]
fn children_are_joined_too_whenever_they_start() {
    let workspace = Workspace::empty();
    let spin = |mark| {
        format!(
            "import time\nopen('{mark}', 'w')\nend = time.time() + 60\nwhile time.time() < end: 3 ** 999 # {mark}\n"
        )
    };
    workspace
        .write("a.py", spin("early"))
        .write("b.py", spin("late"));
    let script =
        "python3 a.py & echo 0 $$ >ready; until [ -e go ]; do sleep 0.1; done; python3 b.py";
    let (_running, _, id) = workspace.write("both.sh", script).serve("sh both.sh");
    until("Python runs", || workspace.root.join("early").exists());
    let said = workspace.record(&format!("--pid {id} --wait 0 --load 'touch go; sleep 4'"));
    assert!(
        workspace
            .cost_of("a.py", "early", "")
            .min(workspace.cost_of("b.py", "late", ""))
            > 2e8,
        "{said}"
    );
}

/// Records a shell that runs a command again and again, and returns what `record` said too.
fn join_a_loop_of(command: &str, time: &str) -> (Workspace, String) {
    let workspace = built();
    let script = format!("echo 0 $$ >ready; while :; do {command}; done");
    let (_running, _, id) = workspace.write("loop.sh", script).serve("sh loop.sh");
    let said = workspace.record(&format!("--pid {id} --for {time}"));
    (workspace, said)
}

#[test]
fn a_process_is_joined_though_its_children_end_all_the_time() {
    let (workspace, said) = join_a_loop_of("./app 500", "2s");
    assert_eq!(workspace.hottest(), "total app.c:4", "{said}");
    // The shell's wait for a child that works is no cost besides that work.
    assert!(workspace.table("@latest").total() < 2_300_000_000, "{said}");
}

#[test]
fn children_that_end_before_a_sample_are_named_as_the_cause() {
    let (_, said) = join_a_loop_of("./app 1", "3s");
    assert_holds(said, "the rest is of short-lived children");
}

#[test]
fn a_python_child_is_joined_at_once_and_its_cpu_time_counts_though_nothing_collects_it() {
    let workspace = Workspace::empty();
    let script = "import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print(0, os.getpid(), file=open('ready', 'w'), flush=True)
while True:
    ended, living = os.pipe()
    if os.fork() == 0:
        while time.process_time() < 0.25: 3 ** 999 # work
        os._exit(0)
    os.close(living)
    os.read(ended, 1)
    os.close(ended)
";
    let (_running, _, id) = workspace.write("a.py", script).serve("python3 a.py");
    let said = workspace.record(&format!("--pid {id} --for 4s"));
    let cpu = workspace.table("@latest --metric cpu").total() as f64;
    assert!(workspace.cost_of("a.py", "work", "") > cpu / 2.0, "{said}");
    let counted = workspace.stored()[0]["cpu"].as_f64().unwrap();
    assert!(counted >= cpu && cpu > 5e8, "{counted} of {cpu}: {said}");
}

#[test]
fn a_python_child_that_starts_another_script_is_joined_again() {
    let workspace = Workspace::empty();
    let script = "import os, sys, time
print(0, os.getpid(), file=open('ready', 'w'), flush=True)
while not os.path.exists('go'): time.sleep(0.05)
if os.fork() == 0:
    time.sleep(1)
    os.execv(sys.executable, [sys.executable, 'b.py'])
time.sleep(60)
";
    workspace.write(
        "b.py",
        "import time\nwhile time.process_time() < 3: 3 ** 999 # work\n",
    );
    let (_running, _, id) = workspace.write("a.py", script).serve("python3 a.py");
    let said = workspace.record(&format!("--pid {id} --wait 0 --load 'touch go; sleep 4'"));
    assert!(workspace.cost_of("b.py", "work", "") > 2e8, "{said}");
}

#[test]
fn go_has_its_work_and_says_how_to_get_its_waits() {
    let workspace = workspace_of(GO);
    let (_running, port, id) = workspace.serve(GO.2);
    let said = workspace.record(&format!("--pid {id} {LOAD}"));
    assert_holds(&said, "record its /debug/pprof with --url");
    assert!(
        workspace.cost_of("shop.go", "render", "")
            > 0.7 * workspace.table("@latest").total() as f64,
        "{said}"
    );
    let listed: Value = serde_json::from_str(&workspace.run("processes --format json")).unwrap();
    let wanted = serde_json::json!([id, "./shop", true, [port]]);
    assert_eq!(
        Value::from_iter(
            ["pid", "command", "in_workspace", "ports"].map(|key| listed[0][key].clone())
        ),
        wanted
    );
}

#[test]
fn what_cannot_be_joined_says_why() {
    let workspace = workspace_of(ASYNCIO);
    let (_running, _, id) = workspace.serve(ASYNCIO.2);
    let refused = |flags: &str| workspace.refusal(&format!("record --pid {id} --for 1s {flags}"));
    assert_holds(
        refused("--with callgrind"),
        "callgrind cannot join a running process",
    );
    assert_holds(refused("--memory"), "for Go with --url");
    assert_holds(
        workspace.refusal("record --pid 4194999"),
        "there is no process 4194999",
    );
    let deny = workspace.denying("SYS_process_vm_readv");
    let said = workspace.shell(&format!(
        "{deny} \"$PROFHINT\" record --pid {id} --for 1s 2>&1 || true"
    ));
    assert_holds(said, "py-spy may not read Python's memory here; ");
    assert_holds(
        workspace.record(&format!("--pid {id} {LOAD}")),
        "the time of its awaits is not seen",
    );
}
