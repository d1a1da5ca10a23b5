//! A program does under each profiler what it does bare.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use regex::Regex;

use super::conduct;
use super::programs::SAMPLY_BY_PERF;
use crate::support::*;

/// What the program does, the signals that it is sent, and how its bare output starts. `$1` is the
/// command's process and `-$1` its group, as for a terminal.
const CASES: [(&str, &[&str], &str); 8] = [
    ("report", &[], "--b c;$d fed\n"),
    ("catch", &["-INT -$1"], "up\ngot 2\n"),
    (
        "catch",
        &["-TERM $1", "-HUP -$1", "-INT $1", "-TERM -$1"],
        "up\ngot 15\ngot 1\ngot 2\ngot 15\n",
    ),
    ("spin", &["-INT -$1"], "up\n"),
    ("spin", &["-TERM $1"], "up\n"),
    ("spin", &["-KILL $1"], "up\n"),
    ("leave", &[], ""),
    ("kill", &[], "15\n"),
];

/// All that can be seen of a command from outside.
#[derive(Debug, PartialEq)]
struct Conduct {
    output: String,
    complaints: String,
    status: ExitStatus,
    /// How many processes run on in the workspace.
    survivors: usize,
}

/// The processes whose folder is the workspace's.
fn processes(workspace: &Workspace) -> Vec<String> {
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    let is_here = |folder| folder == workspace.root;
    all.filter(|entry| entry.path().join("cwd").read_link().is_ok_and(is_here))
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect()
}

fn observe(workspace: &Workspace, command: &str, case: &str, signals: &[&str]) -> Conduct {
    let mut child = (workspace.command("bash"))
        .arg("-c")
        .arg(format!(
            "PATH=$PWD/../bin:$PATH exec env --default-signal {command}"
        ))
        .env("CASE", case)
        .env("LEAVE", "sleep 99 <&- >&- 2>&- &")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(workspace.root.join("../errors")).unwrap())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"fed\n").unwrap();
    let (mut pipe, mut output) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    if !signals.is_empty() {
        pipe.read_line(&mut output).unwrap();
    }
    for signal in signals {
        workspace.shell(&format!("set -- {}; kill {signal}", child.id()));
        if case == "catch" {
            pipe.read_line(&mut output).unwrap();
            // A signal that came twice would show in this time.
            std::thread::sleep(Duration::from_millis(150));
        }
    }
    workspace.write("stop", "");
    let status = child.wait().unwrap();
    let (ended, expected) = (Instant::now(), usize::from(case == "leave"));
    while processes(workspace).len() > expected && ended.elapsed().as_secs() < 10 {
        std::thread::sleep(Duration::from_millis(20));
    }
    let survivors = processes(workspace);
    workspace.remove("stop");
    workspace.shell(&format!("kill -KILL {} || true", survivors.join(" ")));
    pipe.read_to_string(&mut output).unwrap();
    let ours = Regex::new(r"(?m)^profhint: .*\n|\n(The command .*\n)?Run @(?s:.*)").unwrap();
    let seconds = Regex::new(r"\d\.\d+s").unwrap();
    Conduct {
        output: seconds.replace(&output, "").into(),
        complaints: ours.replace_all(&workspace.read("../errors"), "").into(),
        status,
        survivors: survivors.len(),
    }
}

fn compare(workspace: &Workspace, command: &str, recordings: &[&str]) {
    let is_go = command.starts_with("go ");
    let command = format!("{command} {}", if is_go { "" } else { "'--b c;$d'" });
    // `go test` itself dies of any signal but Ctrl-C, and leaves its test running.
    let applies = |signals: &[&str]| !is_go || signals.iter().all(|&it| it == "-INT -$1");
    for (case, signals, start) in CASES.into_iter().filter(|case| applies(case.1)) {
        let bare = observe(workspace, &command, case, signals);
        assert!(bare.output.starts_with(start), "{case}: {bare:?}");
        assert_eq!(bare.survivors, usize::from(case == "leave"), "{case}");
        for flags in recordings {
            let record = format!("\"$PROFHINT\" record {flags} -- {command}");
            let recorded = observe(workspace, &record, case, signals);
            assert_eq!(recorded, bare, "{flags}: {case} {signals:?}");
        }
    }
}

fn project(file: &str, text: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write(file, text);
    workspace
}

#[test]
fn native_code() {
    let workspace = project("a.c", conduct::C);
    workspace.write("../bin/samply", SAMPLY_BY_PERF);
    workspace.shell("cc -g a.c -o a; chmod +x ../bin/samply");
    let all = ["perf", "samply", "callgrind", "heaptrack", "dhat"];
    let all = all.map(|name| format!("--with {name}"));
    compare(&workspace, "./a", &all.each_ref().map(String::as_str));
}

#[test]
fn python() {
    let all = ["--with py-spy", "--with cprofile"];
    compare(&project("a.py", conduct::PYTHON), "python3 a.py", &all);
}

#[test]
fn node() {
    let all = ["--with v8", "--memory"];
    compare(&project("a.js", conduct::NODE), "node a.js", &all);
}

#[test]
fn ruby() {
    let all = ["--with stackprof", "--with rbspy"];
    compare(&project("a.rb", conduct::RUBY), "ruby a.rb", &all);
}

#[test]
fn php() {
    compare(
        &project("a.php", conduct::PHP),
        "php a.php",
        &["--with xdebug"],
    );
}

#[test]
fn java() {
    let workspace = project("A.java", conduct::JAVA);
    workspace.shell("javac A.java");
    compare(&workspace, "java A", &["--with jfr"]);
}

#[test]
fn go_test() {
    let workspace = project("a_test.go", conduct::GO_TEST);
    workspace.write("go.mod", "module a\n");
    compare(&workspace, "go test", &["--with pprof"]);
}
