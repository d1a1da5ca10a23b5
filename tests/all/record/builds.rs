//! Commands that build what they run, and builds that come in between.

use super::programs::*;
use crate::support::*;

#[test]
fn a_cargo_projects_own_runner_still_starts_the_program() {
    let workspace = Workspace::empty();
    let program = "fn main() {\nlet mut s = 1u64;\nfor i in 0..std::hint::black_box(20_000_000) {\n\
                   s = s * 31 % 1000003 + i / (s | 1);\n}\n\
                   print!(\"{} {}\", s > 0, env(\"BY\"));\n}\n\
                   fn env(name: &str) -> String { std::env::var(name).unwrap() }\n";
    workspace
        .write(
            "Cargo.toml",
            "[package]\nname = \"a\"\nedition = \"2021\"\n",
        )
        .write("src/main.rs", program);
    let host = workspace.shell("rustc --print host-tuple");
    for (target, runner) in [
        (host.trim(), r#""env BY=runner""#),
        (host.trim(), r#"["env", "BY=runner"]"#),
        ("'cfg(unix)'", r#""env BY=runner""#),
    ] {
        let settings = format!("[target.{target}]\nrunner = {runner}\n");
        workspace.write(".cargo/config.toml", settings);
        let output = workspace.shell("CARGO_TARGET_DIR=target \"$PROFHINT\" record cargo r -qrpa");
        assert_eq!(output, "true runner");
        assert_eq!(workspace.hottest(), "a::main src/main.rs:4");
    }
}

const GO: &str = "package main\nvar s = 1\nfunc main() {\nfor i := 0; i < 30000000; i++ {\n\
                  s = s*31%1000003 + i/(s|1)\n}\nprintln(\"ran\")\n}\n";

#[test]
fn go_run_takes_another_folder_and_a_version() {
    let workspace = Workspace::empty();
    workspace
        .write("job/go.mod", "module example.com/job\n")
        .write("job/a.go", GO);
    for command in ["go run -C job .", "go -C job run a.go"] {
        workspace.record(command);
        assert_eq!(workspace.hottest(), "main.main job/a.go:5");
    }
    workspace.shell(
        "mkdir -p ../proxy/example.com/job/@v ../example.com; cp -r job ../example.com/job@v1.0.0
         cd ..; to=proxy/example.com/job/@v; echo v1.0.0 >$to/list; cp example.com/*/go.mod $to/v1.0.0.mod
         echo '{\"Version\": \"v1.0.0\"}' >$to/v1.0.0.info; jar cMf $to/v1.0.0.zip example.com/*/*",
    );
    let variables = "GOPROXY=file://$(realpath ../proxy) GOPATH=$(realpath ..)/go GOSUMDB=off GOFLAGS=-modcacherw";
    let said = workspace.record(&format!("{variables} go run example.com/job@v1.0.0"));
    assert_holds(said, "\nran\n");
    assert_holds(workspace.hottest(), "main.main ");
}

#[test]
fn a_build_during_the_recording_costs_nothing() {
    let workspace = Workspace::empty();
    let rebuild =
        "int system(const char *);\n  system(\"echo 'int main(){}' | cc -xc - -o app\");\n  total(";
    workspace
        .write("app.c", C.replace("  total(", rebuild))
        .shell(BUILD);
    let said = workspace.record("./app 60000");
    assert_eq!(workspace.hottest(), "total app.c:4");
    assert!(!said.contains("app.c:4?"), "{said}");
}
