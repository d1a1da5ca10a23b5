//! The services of `fixtures/services`. Each request waits for 30 ms and works for 10.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::*;

pub const LOAD: &str = "--load 'python3 load.py 40'";

/// Its source, its build and its command.
pub type Service = (&'static str, &'static str, &'static str);

pub const PYTHON: Service = ("shop.py", "", "python3 shop.py");
pub const ASYNCIO: Service = ("tasks.py", "", "python3 tasks.py");
pub const NODE: Service = ("shop.cjs", "", "node shop.cjs");
pub const NATIVE: Service = ("shop.c", "cc -g -O1 -pthread shop.c -o shop", "./shop");
pub const JAVA: Service = ("Shop.java", "javac Shop.java", "java Shop");
pub const GO: Service = (
    "shop.go",
    "printf 'module shop\\ngo 1.22\\n' >go.mod; go build",
    "./shop",
);

pub fn workspace_of((file, build, _): Service) -> Workspace {
    let workspace = Workspace::empty();
    workspace.shell(&format!(
        "cp $FIXTURES/services/{{{file},load.py}} .; {build}"
    ));
    workspace
}

/// A process that is killed when this is dropped, and else after two minutes.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let end = format!("kill {}", self.0.id());
        std::process::Command::new("sh")
            .args(["-c", &end])
            .stderr(Stdio::null())
            .status()
            .ok();
        self.0.wait().ok();
    }
}

pub fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Workspace {
    pub fn in_background(&self, command: &str) -> Background {
        let script = format!("exec timeout 120 {command}");
        let mut command = self.command("bash");
        Background(
            command
                .args(["-c", &script])
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    /// Returns once the service listens, with its port and its process.
    pub fn serve(&self, command: &str) -> (Background, u16, u32) {
        self.write("ready", "");
        let service = self.in_background(command);
        until("it listens", || self.read("ready").ends_with('\n'));
        let ready = self.read("ready");
        let (port, id) = ready.trim().split_once(' ').unwrap();
        (service, port.parse().unwrap(), id.parse().unwrap())
    }

    pub fn stored(&self) -> Vec<Value> {
        serde_json::from_str(&self.run("runs --format json")).unwrap()
    }

    /// The total of the line that ends in a comment, in the last run.
    pub fn cost_of(&self, file: &str, mark: &str, flags: &str) -> f64 {
        let is_marked = |line: &str| {
            [" // ", " # "]
                .iter()
                .any(|it| line.ends_with(&format!("{it}{mark}")))
        };
        let line = self.read(file).lines().position(is_marked).unwrap() + 1;
        let table = self.table(&format!("@latest --by line {flags}"));
        let rows = table
            .rows()
            .filter(|row| row["file"] == file && row["line"] == line);
        rows.map(|row| row["total"].as_f64().unwrap())
            .fold(0.0, f64::max)
    }

    /// Holds the last run to what its requests did. Tests share the machine, so the bounds are wide.
    #[track_caller]
    pub fn assert_only_requests(&self, file: &str, said: &str) {
        let whole = self.table("@latest").total() as f64;
        let marks = ["query", "render", "start", "timer"];
        let parts @ [query, render, start, timer] =
            marks.map(|it| self.cost_of(file, it, "") / whole);
        let report = format!("{marks:?}: {parts:?}\n{said}");
        assert!(
            (0.5..0.9).contains(&query) && (0.1..0.45).contains(&render),
            "{report}"
        );
        assert!(
            start == 0.0 && timer < 0.05 && query + render > 0.8,
            "{report}"
        );
    }
}

pub fn is_running(process: u32) -> bool {
    std::fs::read_link(format!("/proc/{process}/exe")).is_ok()
}
