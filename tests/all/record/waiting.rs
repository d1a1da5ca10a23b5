//! Waits are on their lines, in every runtime, as the programs' own clocks have them.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};

use super::programs::*;
use crate::client::Client;
use crate::support::*;

const PARTS: [&str; 4] = ["sleep", "network", "child", "compute"];

/// The port of a server on loopback that answers after 30 ms.
fn slow_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut link in listener.incoming().flatten() {
            if link.read(&mut [0; 4096]).is_ok() {
                std::thread::sleep(Duration::from_millis(30));
                link.write_all(b"HTTP/1.0 204 No Content\r\n\r\n").ok();
            }
        }
    });
    port
}

/// Records one of `fixtures/waits` with 20 idle threads. Tests share the machine, so each part need
/// only be within ten points; `scripts/bench waiting` holds them to five.
fn parts_are_right(file: &str, build: &str, command: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.shell(&format!("cp $FIXTURES/waits/{file} .; {build}"));
    let said = workspace.record(&format!("-- {command} {} 20", slow_server()));
    let seconds = PARTS.map(|part| {
        let mut lines = said.lines();
        let found = lines.find_map(|line| line.strip_prefix(part)?.trim().parse::<f64>().ok());
        found.expect(&said)
    });
    let (text, table) = (workspace.read(file), workspace.table("@latest --by line"));
    let rows = PARTS.map(|part| {
        let is_marked = |line: &str| {
            [" // ", " # "]
                .iter()
                .any(|it| line.ends_with(&format!("{it}{part}")))
        };
        let line = text.lines().position(is_marked).unwrap() + 1;
        // Debian's stackprof gives no line for a call.
        let is_it = |row: &&Value| {
            row["file"] == file && row["line"] == line || row["name"] == format!("Object#do_{part}")
        };
        let sum = |key| {
            table
                .rows()
                .filter(is_it)
                .map(|row| row[key].as_f64().unwrap())
                .fold(0.0, f64::max)
        };
        (sum("total"), sum("waiting"))
    });
    let (whole, true_whole): (f64, f64) = (rows.iter().map(|it| it.0).sum(), seconds.iter().sum());
    for ((part, (total, waiting)), seconds) in PARTS.iter().zip(rows).zip(seconds) {
        let report = format!("{part}: {rows:?} against {said}");
        assert!(
            (total / whole - seconds / true_whole).abs() < 0.1,
            "{report}"
        );
        assert_eq!(waiting > total / 2.0, *part != "compute", "{report}");
    }
    assert!(
        whole > 0.6 * table.total() as f64,
        "idle threads count: {said}"
    );
    workspace
}

#[test]
fn c_however_it_was_built() {
    for compiler in ["cc -O0", "cc -O2", "clang -O2 -fno-omit-frame-pointer"] {
        let build = format!("{compiler} -g -pthread parts.c -o parts");
        parts_are_right("parts.c", &build, "./parts");
    }
}

#[test]
fn python_and_what_an_editor_shows_of_it() {
    let workspace = parts_are_right("parts.py", "", "python3 parts.py");
    let mut editor = Client::start(&workspace);
    editor.open("parts.py");
    editor.wait_for_hint("parts.py", "% waiting");
    assert_holds(editor.hover("parts.py", 26), " in a sleep: ");
    assert_holds(editor.hover("parts.py", 29), " for the network: ");
    let heat = editor.ask("profhint/heat", json!({ "uri": editor.uri("parts.py") }));
    let waits = |line: u32| {
        heat.as_array()
            .unwrap()
            .iter()
            .find(|it| it["line"] == line - 1)
            .unwrap()["waiting"]
            .clone()
    };
    assert_eq!([waits(26), waits(33)], [true, false]);
    let tree = editor.ask("profhint/tree", json!({}));
    assert!(tree["rows"][0]["waiting"].as_i64().unwrap() > 1_000_000_000);
    let [counted, all] =
        ["", "--idle"].map(|flag| workspace.table(&format!("@latest {flag}")).total());
    assert!(all > 10 * counted);
}

#[test]
fn workers_wait_where_they_work_and_for_a_pool_of_connections_but_not_for_jobs() {
    let workspace = Workspace::empty();
    let source = "import queue, threading, time
jobs, pool = queue.Queue(), queue.Queue()
def get_connection(): return pool.get()
def work():
    while True:
        jobs.get()
        link = get_connection()
        time.sleep(0.1)
        pool.put(link); jobs.task_done()
pool.put(1)
for _ in range(8): threading.Thread(target=work, daemon=True).start()
for _ in range(5): jobs.put(1); jobs.put(2); jobs.join()
";
    workspace.write("job.py", source).record("python3 job.py");
    let table = workspace.table("@latest --by line");
    let [for_jobs, for_pool, asleep] = [6, 7, 8].map(|line| {
        let row = table
            .rows()
            .find(|row| row["file"] == "job.py" && row["line"] == line);
        row.map_or(0, |row| row["waiting"].as_i64().unwrap() / 1_000_000)
    });
    assert!(
        for_jobs < 80 && for_pool > 350 && asleep > 800,
        "{for_jobs} {for_pool} {asleep}"
    );
    workspace.table("@latest --by wait").row("[work]");
}

#[test]
fn asyncio() {
    parts_are_right("parts_async.py", "", "python3 parts_async.py");
}

#[test]
fn node() {
    parts_are_right("parts.js", "", "node parts.js");
}

#[test]
fn java() {
    parts_are_right(
        "Parts.java",
        "javac -d out Parts.java",
        "java -cp out Parts",
    );
}

#[test]
fn go_test() {
    let command = "go test -count=1 -v . -args";
    parts_are_right("parts_test.go", "cp $FIXTURES/waits/go.mod .", command);
}

/// The sleep begins while the trace is paused, and only a sample can find it.
#[test]
fn a_go_test_that_switches_all_the_time_is_sampled() {
    let workspace = Workspace::empty();
    workspace.shell("cp $FIXTURES/waits/go.mod $FIXTURES/waits/switching/* .");
    let said = workspace.record("go test -count=1 .");
    let table = workspace.table("@latest --by line");
    let of_line = |line: u32| {
        let is_it = |row: &&Value| row["file"] == "switching_test.go" && row["line"] == line;
        table.rows().find(is_it).unwrap()["waiting"]
            .as_i64()
            .unwrap()
            / 1_000_000
    };
    assert!((500..1300).contains(&of_line(22)), "{said}");
    let traced = |row: &Value| row["name"].as_str().unwrap().starts_with("runtime.trace");
    let functions = workspace.table("@latest --metric cpu");
    let tracing: i64 = (functions.rows().filter(|row| traced(row)))
        .map(|row| row["self"].as_i64().unwrap())
        .sum();
    // With no pauses it is a third.
    assert!(tracing < functions.total() / 6, "{said}");
}

#[test]
fn very_short_waits_and_their_system_calls_are_on_their_line() {
    let workspace = Workspace::empty();
    let source = "import time
start, used = time.time(), time.thread_time()
while time.time() < start + 1.5:
    time.sleep(1e-5)
ready = int(open('/proc/thread-self/schedstat').read().split()[1]) / 1e9
print('waited', time.time() - start - (time.thread_time() - used) - ready)
";
    let said = workspace.write("job.py", source).record("python3 job.py");
    let truth = said
        .lines()
        .find_map(|it| it.strip_prefix("waited ")?.parse::<f64>().ok());
    let table = workspace.table("@latest --by line");
    let waited = table.rows().find(|row| row["line"] == 4).unwrap()["waiting"].as_f64();
    assert!(
        (waited.unwrap() / 1e9 - truth.unwrap()).abs() < 0.2,
        "{waited:?} {said}"
    );
    let causes = workspace.table("@latest --by wait");
    assert!(causes.rows().all(|row| row["total"] != 0));
}

#[test]
fn native_waits_that_end_while_their_stack_is_copied_keep_their_line() {
    let workspace = Workspace::empty();
    let source = "int usleep(unsigned);\nint main() {\n  for (int i = 0; i < 9000; i++) {\n    \
                  for (volatile int j = 0; j < 30000; j++);\n    usleep(20);\n  }\n}\n";
    workspace.write("app.c", source).shell(BUILD);
    let said = workspace.record("./app");
    let table = workspace.table("@latest --by line --metric waiting");
    let waited = table.rows().find(|row| row["line"] == 5).unwrap()["total"].as_i64();
    assert!(waited.unwrap() > table.total() * 3 / 4, "{said}");
}

#[test]
fn ruby() {
    parts_are_right("parts.rb", "", "ruby parts.rb");
}

#[test]
fn rust_threads_that_queue_for_a_lock_have_that_on_its_line_and_the_fix_is_a_gain() {
    let workspace = Workspace::empty();
    let record = |body: &str| {
        let source = format!(
            "use std::{{sync::Mutex, thread, time::Duration}};\nstatic LOCK: Mutex<()> = Mutex::new(());\n\
             fn work() {{\n    let held = LOCK.lock().unwrap();\n    {body}\n}}\n\
             fn main() {{ thread::scope(|all| (0..6).for_each(|_| drop(all.spawn(work)))) }}\n"
        );
        workspace
            .write("a.rs", source)
            .shell("rustc -g -O a.rs -o app");
        workspace.record("./app")
    };
    let nap = "thread::sleep(Duration::from_millis(300));";
    assert_holds(record(&format!("{nap} drop(held);")), "waiting  a.rs:4");
    assert_eq!(
        workspace.table("@latest --by wait").rows().next().unwrap()["name"],
        "lock"
    );
    let said = record(&format!("drop(held); {nap}"));
    assert!(
        regex::Regex::new(r"−[78]\d% elapsed")
            .unwrap()
            .is_match(&said),
        "{said}"
    );
    assert_holds(said, "waiting  a.rs:5");
}

#[test]
fn the_gate_goes_by_elapsed_time_and_an_older_run_by_cpu_time() {
    let workspace = built();
    workspace.record("--name before ./app 20000");
    let slower = C.replace("  return 0;", "  usleep(1500000);\n  return 0;");
    workspace
        .write("app.c", format!("int usleep(unsigned);{slower}"))
        .shell(BUILD);
    workspace.record("--again --name after");
    let gate = |flags: &str| workspace.try_run(&format!("table @after --fail-above 150 {flags}"));
    let failed = gate("--baseline @before");
    assert_holds(
        String::from_utf8_lossy(&failed.stderr),
        "the elapsed time grew",
    );
    assert!(gate("--baseline @before --metric cpu").status.success());
    workspace.shell(
        "perf record -q -o perf.data -e cpu-clock --call-graph dwarf --user-callchains ./app 20000",
    );
    let passed = gate("--baseline perf.data");
    assert_holds(
        String::from_utf8_lossy(&passed.stderr),
        "the baseline has CPU time only",
    );
    assert!(passed.status.success());
}

#[test]
fn go_run_has_a_row_for_the_waits_that_have_no_line() {
    let workspace = Workspace::empty();
    let source = "package main\nimport \"time\"\nfunc main() { time.Sleep(time.Second) }\n";
    assert_holds(
        workspace.write("a.go", source).record("go run a.go"),
        "mostly waiting",
    );
    let table = workspace.table("@latest");
    assert!(table.row("[waiting]")["waiting"].as_i64().unwrap() > table.total() / 2);
    let causes = workspace.table("@latest --by wait");
    assert_eq!(
        causes.row("[waiting]")["total"],
        table.row("[waiting]")["total"]
    );
}

#[test]
fn a_busy_machine_is_told_of_a_run_of_any_length_and_is_no_wait() {
    let workspace = built();
    workspace.write("a.js", "for (let i = 0; i < 1e7; i++);");
    for command in ["./app 3000", "node a.js"] {
        let said = workspace.shell(&format!(
            "rivals=; core=$(taskset -cp $$ | grep -o '[0-9]*$')
             for _ in 1 2 3; do taskset -c $core timeout 60 yes > /dev/null & rivals=\"$rivals $!\"; done
             \"$PROFHINT\" record taskset -c $core {command} 2>&1
             kill $rivals"
        ));
        assert_holds(&said, "the machine was busy");
        let table = workspace.table("@latest");
        let waited = table.rows().filter(|row| row["name"] == "[waiting]");
        let waited: i64 = waited.map(|row| row["self"].as_i64().unwrap()).sum();
        // On a machine that other tests load too, we may see the end of the program late.
        assert!(waited < 100_000_000, "{said}");
    }
}

#[test]
fn the_context_switches_of_a_recording_are_waits() {
    let workspace = Workspace::empty();
    workspace.write(
        "app.c",
        format!(
            "int usleep(unsigned);{}",
            C.replace(
                "  return 0;",
                "  for (int i = 0; i < 10; i++) usleep(50000);\n  return 0;"
            )
        ),
    );
    workspace.shell(&format!(
        "{BUILD}; perf record -q -o perf.data -e cpu-clock -e context-switches/period=1/ --switch-events \
         --call-graph dwarf ./app 20000"
    ));
    let table = workspace.table("perf.data --metric wall --by line");
    let waited = table.rows().find(|row| row["line"] == 9).unwrap()["waiting"].as_i64();
    assert!(
        (490_000_000..900_000_000).contains(&waited.unwrap()),
        "{waited:?}"
    );
    assert_eq!(workspace.info("perf.data")["metric"], "cpu-clock");
    assert_eq!(
        workspace
            .table("perf.data -m waiting --by wait")
            .rows()
            .next()
            .unwrap()["name"],
        "sleep"
    );
}
