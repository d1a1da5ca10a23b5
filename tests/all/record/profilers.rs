//! One command for each language, and the hottest line is the user's.

use super::programs::*;
use crate::support::*;

#[test]
fn perf_gives_whole_stacks_and_leaves_nothing_behind() {
    let workspace = built();
    let said =
        workspace.shell("mkdir ../tmp; TMPDIR=$PWD/../tmp \"$PROFHINT\" record ./app 40000 2>&1");
    assert_holds(&said, "recording with perf: ./app 40000");
    assert_holds(&said, "app.c:4  s = s * 31 % 1000003");
    let table = workspace.table("@latest --metric cpu");
    assert!(table.row("main")["total"].as_i64().unwrap() > table.total() * 9 / 10);
    assert!(table.row("total")["samples"].as_u64().unwrap() > 50);
    assert_eq!(workspace.listing(), "app app.c\n");
    assert_eq!(workspace.shell("ls -A ../tmp"), "");
}

#[test]
fn perf_follows_the_children_of_a_script_and_no_other_process() {
    let workspace = built();
    workspace.write("run.sh", "#!/bin/sh\n./app 20000\n");
    workspace.shell(
        "chmod +x run.sh; cp app other; ./other 60000 & \"$PROFHINT\" record ./run.sh; wait",
    );
    let processes = workspace.table("@latest --by process").summary();
    assert!(
        processes.contains("app ") && !processes.contains("other"),
        "{processes}"
    );
}

#[test]
fn callgrind_shows_an_exact_gain_and_that_the_rest_is_the_same() {
    let workspace = built();
    workspace.record("--with callgrind --name slow ./app 100");
    workspace
        .write("app.c", format!("\n{}", C.replace("i++", "i += 2")))
        .shell(BUILD);
    let said = workspace.record("--again");
    assert_holds(said.split("Gains").nth(1).unwrap(), "−50%");
    assert!(
        !said.contains("Losses") && !said.contains("warning"),
        "{said}"
    );
    let table = workspace.table("@latest --baseline @slow --by line");
    assert_eq!(table.row("app.c:5")["significant"], true);
    assert_eq!(table.row("app.c:11")["significant"], false);
    assert!(table.row("app.c:5")["samples"].is_null());
}

#[test]
fn heaptrack_and_dhat_count_allocated_bytes() {
    let workspace = Workspace::empty();
    let program = "void *malloc(unsigned long), free(void *);\n\
                   void f(void) {\nfree(malloc(1000));\n}\nint main(void) {\nf();\nf();\n}\n";
    workspace.write("a.c", program).shell("cc -g a.c -o a");
    for (flag, profiler) in [("--memory", "heaptrack"), ("--with dhat", "dhat")] {
        let output = workspace.try_run(&format!("record {flag} ./a"));
        assert_eq!(output.stdout, b"");
        assert_holds(String::from_utf8(output.stderr).unwrap(), profiler);
        let table = workspace.table("@latest --by line");
        assert_eq!(table.row("a.c:3")["self"], 2000);
        assert_eq!(table.row("a.c:6")["total"], 1000);
        assert_eq!(workspace.listing(), "a a.c\n");
    }
    workspace
        .write("../run.sh", "#!/bin/sh\n./a\n./a\n")
        .shell("chmod +x ../run.sh");
    for (command, bytes) in [("timeout 60 ./a", 2000), ("../run.sh", 4000)] {
        let said = workspace.record(&format!("--memory {command}"));
        assert!(!said.contains("warning"), "{said}");
        assert_eq!(
            workspace.table("@latest --by line").row("a.c:3")["self"],
            bytes
        );
    }
}

#[test]
fn cprofile_counts_the_calls_of_a_process_and_of_its_fork() {
    let workspace = Workspace::empty();
    let program = "import os\ndef step():\n    return sum(range(9999))\nstep()\n\
                   child = os.fork()\nfor _ in range(100):\n    step()\nchild and os.wait()\n";
    workspace.write("a.py", program);
    workspace.record("--with cprofile python3 -B a.py");
    assert_eq!(workspace.table("@latest").row("step")["calls"], 201);
}

#[test]
fn jfr_leaves_the_output_alone_and_reaches_java_through_a_script() {
    let workspace = Workspace::empty();
    let program = "class A {\nstatic byte[] kept;\npublic static void main(String[] words) {\n\
                   long s = 1;\nfor (long i = 1; i < 6e7; i++) s += (s ^ i) % (i | 3);\n\
                   for (int i = 0; i < 2000; i++) kept = new byte[99999];\n\
                   System.out.print(s != 1);\n}\n}\n";
    workspace.write("A.java", program).shell("javac A.java");
    for (arguments, line) in [
        ("java A", 5),
        ("--with jfr sh -c java␣A", 5),
        ("--memory java A", 6),
    ] {
        assert_eq!(workspace.run(&format!("record {arguments}")), "true");
        assert_holds(workspace.hottest(), &format!(" A.java:{line}"));
    }
    assert_eq!(workspace.listing(), "A.class A.java\n");
}

#[test]
fn cargo_builds_with_debug_information_and_the_build_is_not_profiled() {
    let workspace = Workspace::empty();
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[profile.release]\nstrip = true\n";
    let program = "fn main() {\nlet mut s = 1u64;\nfor i in 0..std::hint::black_box(40_000_000) {\n\
                   s = s * 31 % 1000003 + i / (s | 1);\n}\nprintln!(\"{s}\");\n}\n\
                   #[test]\nfn t() { main() }\n";
    workspace
        .write("Cargo.toml", manifest)
        .write("src/main.rs", program);
    for command in ["run", "test"] {
        workspace.shell(&format!(
            "CARGO_TARGET_DIR=target \"$PROFHINT\" record cargo {command} --release"
        ));
        assert_eq!(workspace.hottest(), "a::main src/main.rs:4");
        assert!(
            !workspace
                .table("@latest --by process")
                .summary()
                .contains("rustc")
        );
    }
}

#[test]
fn go_is_recorded_by_perf_and_its_tests_by_pprof() {
    let workspace = Workspace::empty();
    let program = "package main\nvar s, kept = 1, []byte{}\nfunc main() {\nfor i := 0; i < 40000000; i++ {\n\
                   s = s*31%1000003 + i/(s|1)\n}\nkept = make([]byte, 1<<24)\n}\n";
    let test = "package main\nimport \"testing\"\nfunc TestA(t *testing.T) { main() }\n";
    workspace
        .write("go.mod", "module a\n")
        .write("a.go", program)
        .write("a_test.go", test);
    workspace.write("b/b_test.go", test.replace("main()", ""));
    workspace.record("go run . -x");
    assert_eq!(workspace.hottest(), "main.main a.go:5");
    workspace.record("go test ./...");
    assert_eq!(workspace.hottest(), "a.main a.go:5");
    workspace.record("--memory go test");
    assert_eq!(workspace.hottest(), "a.main a.go:7");
    assert_eq!(
        workspace.table("@latest --by line").row("a.go:7")["samples"],
        1
    );
    assert_eq!(workspace.listing(), "a.go a_test.go b go.mod\n");
}

#[test]
fn py_spy_reaches_python_through_a_script_and_a_fork_and_keeps_the_users_sitecustomize() {
    let workspace = Workspace::empty();
    let program = "import os, sys\ndef total():\n    for i in range(1_500_000):\n        \
                   i * i % 7 + i * i % 11 + i * i % 13\nprint(sys.customised)\n\
                   os.wait() if os.fork() else total()\n";
    workspace
        .write("a.py", program)
        .write("run.sh", "python3 -B a.py\n");
    workspace.write(
        "site/sitecustomize.py",
        "import sys\nsys.customised = 'as before'\n",
    );
    assert_holds(
        workspace.record("--with py-spy PYTHONPATH=site sh run.sh"),
        "as before",
    );
    assert_eq!(workspace.hottest(), "total a.py:4");
    assert_eq!(workspace.info("--metric cpu")["metrics"][0]["kind"], "cpu");
}

const JAVASCRIPT: &str = "\
function total(n) {
  let s = 1;
  for (let i = 0; i < n; i++) s = (s * 31 + i) % 1000003;
  return Array.from({ length: 1e6 }, () => s);
}
total(4e7);
";

#[test]
fn v8_profiles_the_script_that_npm_starts_and_not_npm() {
    let workspace = Workspace::empty();
    workspace
        .write("a.js", JAVASCRIPT)
        .write("package.json", r#"{"scripts": {"start": "node a.js"}}"#);
    workspace.record("npm start --no-update-notifier");
    assert_eq!(workspace.hottest(), "total a.js:3");
    assert!(
        !workspace
            .table("@latest --by file")
            .summary()
            .contains("npm")
    );
    workspace.record("--memory node a.js");
    let table = workspace.table("@latest");
    assert!(table.row("total")["total"].as_i64().unwrap() > 4_000_000);
}

#[test]
fn a_script_that_is_transpiled_on_loading_is_followed_through_the_map_that_node_saw() {
    let workspace = Workspace::empty();
    // The loader drops two lines, as a transpiler drops types.
    let loader = r#"require.extensions[".ts"] = (module, file) => {
      const code = require("fs").readFileSync(file, "utf8").split("\n").slice(2).join("\n");
      const mappings = "AAEA" + ";AACA".repeat(5);
      const map = btoa(JSON.stringify({ version: 3, sources: [file], names: [], mappings }).replace("ø", "\\u00f8"));
      module._compile(`${code}\n//# sourceMappingURL=data:application/json;base64,${map}`, file);
    };"#;
    workspace
        .write("loader.js", loader)
        .write("a.ts", format!("type A = 1;\n\n{JAVASCRIPT}"));
    let said = workspace.record("node -r ./loader.js a.ts");
    assert_eq!(workspace.hottest(), "total a.ts:5");
    assert!(!said.contains("moved"), "{said}");
}

#[test]
fn xdebug_gives_time_and_memory() {
    let workspace = Workspace::empty();
    let program = "<?php\nfunction total() { for ($s = $i = 0; $i < 999999; $i++) $s += $i % 7; }\n\
                   function keep() { return range(1, 99999); }\ntotal();\n$kept = keep();\n";
    workspace.write("a.php", program).record("php a.php");
    assert_eq!(workspace.hottest(), "total a.php:null");
    workspace.record("--memory php a.php");
    assert_eq!(workspace.hottest(), "keep a.php:3");
    assert_eq!(workspace.listing(), "a.php\n");
}

#[test]
fn stackprof_gives_lines_even_after_an_exec_and_rbspy_gives_none() {
    let workspace = Workspace::empty();
    let program = "def total(n)\n  while (n -= 1) > 0\n    n * n % 7 + n * n % 11 + n * n % 13\n  end\n  nil\nend\n\
                   1.times { total(8_000_000) }\n";
    workspace
        .write("a.rb", program)
        .write("start.rb", "exec 'ruby', 'a.rb'\n");
    workspace.record("ruby start.rb");
    assert_eq!(workspace.hottest(), "Object#total a.rb:3");
    // It would put all on line 6.
    workspace.record("--with rbspy ruby a.rb");
    assert_eq!(workspace.hottest(), "total a.rb:null");
    assert_eq!(workspace.table("@latest").row("total")["line"], 1);
}

#[test]
fn repeats_give_their_mean() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.php",
        "<?php\nfunction f() { usleep(1000); }\nf();\nf();\necho 'ran';\n",
    );
    assert_holds(workspace.record("--repeat 3 php a.php"), "ranranran");
    assert_eq!(workspace.table("@latest").row("f")["calls"], 2);
    assert_eq!(workspace.table("@latest --by repeat").rows().count(), 3);
}
