//! `profhint compare`. Its programs sleep, or are counted by callgrind, so that a busy machine changes
//! no verdict. The statistics are tested on simulated timings, in `analysis/estimate`.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::support::*;

const COMMIT: &str = "git add -A; git -c user.name=a -c user.email=a@b commit -qm a";
const COUNTED: &str = "volatile long s;\nint main(void) {\n  for (long i = 0; i < 100000; i++) s += i;\n  \
                       for (long i = 0; i < 900000; i++) s += i;\n}\n";

fn nap(seconds: f64) -> String {
    format!("import time\ndef work():\n    time.sleep({seconds})\n")
}

impl Workspace {
    fn commit(&self) -> &Self {
        self.shell(&format!("git init -qb main . 2>/dev/null; {COMMIT}"));
        self
    }

    /// Its exit status, its standard output and its standard error.
    fn compare(&self, arguments: &str) -> (i32, String, String) {
        let script = format!("unset GITHUB_BASE_REF; \"$PROFHINT\" compare {arguments}");
        let done = self.command("bash").args(["-c", &script]).output().unwrap();
        let [out, error] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
        (done.status.code().unwrap(), out, error)
    }

    fn verdict(&self, arguments: &str) -> Value {
        let (_, out, error) = self.compare(&format!("--format json {arguments}"));
        serde_json::from_str(&out).expect(&error)
    }

    fn refused(&self, arguments: &str) -> String {
        let (status, out, error) = self.compare(&format!("--format json {arguments}"));
        assert_eq!((status, &*out), (1, ""), "{error}");
        error
    }

    fn copies(&self) -> String {
        self.shell("find \"$XDG_CACHE_HOME\" -name copies")
    }
}

/// `shop.work` was slower in the last commit.
fn shop(folder: &str) -> Workspace {
    let (workspace, file) = (Workspace::empty(), format!("{folder}shop.py"));
    (workspace.write("job.py", "import shop\nshop.work()\n"))
        .write(".gitignore", ".venv\n__pycache__\ndata\n")
        .write(&file, nap(0.6))
        .commit()
        .write(&file, nap(0.05));
    workspace
}

fn assert_gain(result: &Value, file: &str, line: u32) {
    assert_eq!(result["verdict"], "faster", "{result}");
    let top = &result["rows"][0];
    assert_eq!(
        (&top["file"], &top["line"]),
        (&file.into(), &line.into()),
        "{top}"
    );
}

#[test]
fn an_exact_gain_is_on_its_line_and_nothing_of_the_users_is_touched() {
    let workspace = Workspace::empty();
    (workspace.write("a.c", COUNTED).write(".gitignore", "app\n")).commit();
    workspace.write(
        "a.c",
        format!("// new\n{}", COUNTED.replace("100000", "50000")),
    );
    let state = || workspace.shell("find . -printf '%p %T@ %s\\n' | sort");
    let (before, command) = (
        state(),
        "--with callgrind --build 'cc -g a.c -o app' -- ./app",
    );
    let result = workspace.verdict(command);
    assert_gain(&result, "a.c", 4);
    assert_eq!(
        (&result["rounds"], &result["low"]),
        (&1.into(), &result["high"])
    );
    assert!((-0.05..-0.045).contains(&result["change"].as_f64().unwrap()));
    assert_eq!((state(), workspace.copies()), (before, String::new()));
    let (_, text, _) = workspace.compare(command);
    assert_holds(&text, " for Ir, counted exactly against HEAD.\n\n  −50%  ");
    assert_holds(&text, "a.c:4  for (long i = 0; i < 50000;");
    // The stored runs need no copy.
    assert_holds(
        workspace.run("table @latest --by line --baseline previous"),
        "a.c:4",
    );
}

#[test]
fn a_change_that_is_spread_over_a_function_names_that() {
    let workspace = Workspace::empty();
    let spread = format!(
        "{COUNTED}void __attribute__((destructor)) last(void) {{\n  for (int i = 0; i < 400; i++) {{\n{}}} }}\n",
        "s++;\n".repeat(200)
    );
    workspace
        .write("a.c", &spread)
        .commit()
        .write("a.c", spread.replace("400", "1200"));
    let (_, text, _) = workspace.compare("--with callgrind --build 'cc -g a.c' -- ./a.out");
    assert_holds(text, "a.c:6  (all of last)");
}

#[test]
fn a_loss_on_a_branch_fails_the_gate_and_stays_text_in_each_format() {
    let workspace = Workspace::empty();
    workspace
        .write("app/a,b.c", COUNTED)
        .commit()
        .shell("git checkout -qb feature");
    let slower = COUNTED.replace("100000; i++) s += i;", "300000; i++) s |= i; // <b>`%");
    workspace.write("app/a,b.c", slower).commit();
    let report = |flags: &str| {
        workspace.compare(&format!(
            "--with callgrind --build 'cc -g app/*.c' {flags} -- ./a.out"
        ))
    };
    let (status, markdown, _) = report("--format markdown --fail-above 10");
    assert_eq!(status, 3);
    assert_holds(&markdown, "against `main`.**\n");
    assert_holds(
        &markdown,
        "| `app/a,b.c:3` | `` for (long i = 0; i < 300000; i++) s \\|= i; // <b>`% `` |",
    );
    let (status, github, _) = report("--format github --fail-above 30");
    assert_eq!(status, 0);
    assert_holds(&github, "\n::warning file=app/a%2Cb.c,line=3,title=+1");
    assert_holds(&github, "// <b>`%25\n");
}

#[test]
fn each_side_has_its_own_ignored_files_and_the_same_input() {
    let workspace = shop("");
    let job = "import shop, sys\nassert sys.stdin.read() == open('data/in').read() == 'a\\n'\n\
               open('data/out', 'w').write('theirs')\nprint(__file__)\nshop.work()\n";
    (workspace.write("job.py", job).write("data/in", "a\n")).write("data/out", "mine");
    workspace
        .shell("git -c user.name=a -c user.email=a@b commit -qm a job.py; truncate -s 1G data/big");
    assert_holds(workspace.refused("-- python3 job.py"), "add `--skip data`");
    let result = workspace.verdict("--share data/big -- python3 job.py < <(echo a)");
    assert_gain(&result, "shop.py", 3);
    assert_eq!(result["same_output"], true);
    assert_eq!(workspace.read("data/out"), "mine");
}

#[test]
fn a_side_that_fails_gives_no_verdict_and_other_output_is_pointed_out() {
    let workspace = shop("");
    workspace.write("shop.py", "raise SystemExit('no such table')\n");
    let said = workspace.refused("-- python3 job.py");
    assert_holds(&said, "no such table\n");
    assert_holds(
        &said,
        "the command failed with your files: it exited with status 1",
    );
    assert_holds(
        workspace.refused("--build 'echo oh; false' -- true"),
        "oh\n",
    );
    workspace.write("shop.py", nap(0.05) + "open('once', 'x')\n");
    assert_holds(
        workspace.refused("-- python3 job.py"),
        "though it had worked",
    );
    workspace.write("shop.py", nap(0.05) + "print(1)\n");
    let (_, text, _) = workspace.compare("--budget 0s -- python3 job.py");
    assert_holds(&text, "in one round against HEAD. The output differs.");
    assert_holds(&text, "too few to tell. For 40, add --budget ");
}

#[test]
fn an_editable_install_is_mended_wherever_its_environment_is() {
    for (environment, command) in [(".venv", "python"), ("../outer", "../outer/bin/python")] {
        let workspace = shop("src/");
        workspace.shell(&format!(
            "python3 -m venv --without-pip {environment}
             echo $PWD/src > $(echo {environment}/lib/*/site-packages)/shop.pth"
        ));
        assert_gain(
            &workspace.verdict(&format!("-- {command} job.py")),
            "src/shop.py",
            3,
        );
    }
}

#[test]
fn sides_that_would_run_one_code_are_refused() {
    let workspace = shop("src/");
    workspace
        .shell("python3 -m venv --without-pip .venv; cp src/shop.py .venv/lib/*/site-packages");
    assert_holds(
        workspace.refused("-- python job.py"),
        "an installed copy of src/shop.py",
    );
    let of_users = format!(
        "import sys\nsys.path[:0] = [{:?}]\nimport shop\nshop.work()\n",
        workspace.root.join("src")
    );
    workspace.write("absolute.py", of_users);
    assert_holds(
        workspace.refused("-- python absolute.py"),
        "the code of your own src/shop.py",
    );

    let workspace = Workspace::empty();
    (workspace.write("a.c", COUNTED).write(".gitignore", "app\n")).commit();
    workspace
        .write("a.c", COUNTED.replace("900000", "9"))
        .shell("cc -g a.c -o app");
    assert_holds(workspace.refused("-- ./app"), "add --build COMMAND");
    assert_holds(
        workspace.refused("--with callgrind -- true"),
        "runs none of this project's code",
    );
}

#[test]
fn a_package_of_a_node_workspace_is_each_sides_own() {
    let workspace = Workspace::empty();
    let nap = |time| {
        format!("exports.work = () =>\n  new Promise((done) => setTimeout(done, {time}));\n")
    };
    (workspace.write("job.js", "require('pad');\nrequire('@our/shop').work();\n"))
        .write(".gitignore", "node_modules\n")
        .write("node_modules/pad/index.js", "")
        .write("shop/index.js", nap(700))
        .commit()
        .write("shop/index.js", nap(50))
        .shell("mkdir node_modules/@our; ln -s ../../shop node_modules/@our/shop");
    assert_gain(&workspace.verdict("-- node job.js"), "shop/index.js", 2);
    workspace.compare("--build 'rm -r node_modules/*' --budget 0s -- true");
    workspace.commit().write("yarn.lock", "pad@2").commit();
    assert_holds(workspace.refused("-- node job.js"), "yarn.lock has changed");
    let install = "--build 'echo install > node_modules/pad/index.js' --budget 0s -- true";
    assert_eq!(workspace.verdict(install)["verdict"], "undecided");
    assert_eq!(workspace.read("node_modules/pad/index.js"), "");
}

#[test]
fn a_submodule_is_at_the_commit_of_each_side_and_a_new_script_runs_on_both() {
    let workspace = Workspace::empty();
    workspace.write("../part/shop.py", nap(0.6)).shell(&format!(
        "(cd ../part; git init -q; {COMMIT}); git init -q
         git -c protocol.file.allow=always submodule -q add ../part part; {COMMIT}; git tag v1"
    ));
    workspace
        .write("part/shop.py", nap(0.05))
        .shell(&format!("(cd part; {COMMIT})"));
    (workspace.write("job.py", "import helper\n"))
        .write("helper.py", "from part import shop\nshop.work()\n");
    let result = workspace.verdict("--build 'git describe --tags' -- python3 job.py");
    assert_gain(&result, "part/shop.py", 3);
}

#[test]
fn a_shallow_clone_gets_the_command_that_fetches_its_base() {
    let workspace = shop("");
    workspace.shell(&format!("git checkout -qb feature; {COMMIT}"));
    for base in ["", "main", "origin/main"] {
        workspace.shell(&format!(
            "git clone -q --depth 1 \"file://$PWD\" ../clone; cd ../clone; unset GITHUB_BASE_REF
             compare() {{ \"$PROFHINT\" compare {base} --budget 0s -- python3 job.py 2>&1; }}
             $(compare | grep -o 'git fetch[^`]*') 2>/dev/null; compare; rm -rf ../clone"
        ));
    }
}

#[test]
fn cargo_needs_no_build_and_builds_its_dependencies_once() {
    let workspace = Workspace::empty();
    let main = |time| {
        format!(
            "fn main() {{\n    std::thread::sleep(std::time::Duration::from_millis({time}));\n}}\n"
        )
    };
    let package = |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let count = format!(
        "fn main() {{ std::fs::create_dir({:?}.to_owned() + &std::process::id().to_string()).unwrap() }}",
        workspace.cache().join("built-")
    );
    (workspace
        .write("../part/Cargo.toml", package("part"))
        .write("../part/src/lib.rs", ""))
    .write("../part/build.rs", count)
    .write(
        "Cargo.toml",
        package("app") + "[dependencies]\npart = { path = \"../part\" }\n",
    )
    .write("src/main.rs", main(900))
    .commit()
    // A debug build of profhint on a busy machine can take 150 ms to find its first stack.
    .write("src/main.rs", main(300));
    for _ in 0..2 {
        let result = workspace.verdict("-- cargo run --offline");
        assert_gain(&result, "src/main.rs", 2);
        assert_eq!(
            workspace
                .shell("ls -d \"$XDG_CACHE_HOME\"/built-* | wc -l")
                .trim(),
            "2"
        );
    }
    assert!(!workspace.root.join("target").exists());
}

#[test]
fn go_needs_no_build_and_a_benchmark_is_judged_by_one_operation() {
    let workspace = Workspace::empty();
    let main = |time| {
        format!(
            "package main\nimport \"time\"\nfunc main() {{ time.Sleep({time} * time.Millisecond) }}\n"
        )
    };
    let tests = "package main\nimport \"testing\"\nfunc TestA(*testing.T) { main() }\n\
                 func BenchmarkA(b *testing.B) { for range b.N { main() } }\n";
    (workspace
        .write("go.mod", "module a\ngo 1.22\n")
        .write("a_test.go", tests))
    .write("a.go", main(300))
    .commit()
    .write("a.go", main(30));
    assert_eq!(workspace.verdict("-- go run .")["verdict"], "faster");
    assert_gain(&workspace.verdict("-- go test ."), "a.go", 3);
    let result = workspace.verdict("-- go test -run=- -bench=. -benchtime=300ms");
    assert!(result["change"].as_f64().unwrap() < -0.8, "{result}");
}

#[test]
fn ctrl_c_gives_what_is_known_and_leaves_nothing_behind() {
    let workspace = Workspace::empty();
    // The fifth run, which follows the first timed round, would last.
    let job = "import os, sys, time\nopen(sys.argv[1], 'a').write('.')\n\
               time.sleep(600 if os.path.getsize(sys.argv[1]) == 5 else 0.05)\n";
    workspace.write("job.py", job).commit();
    let runs = workspace.root.with_file_name("runs");
    // A shell's background job, as these tests may be, ignores the signal.
    let mut command = workspace.command("env");
    command.args(["--default-signal=INT", env!("CARGO_BIN_EXE_profhint")]);
    command
        .args(["compare", "HEAD", "--", "python3", "job.py"])
        .arg(&runs);
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let has_come = |_| {
        std::thread::sleep(Duration::from_millis(50));
        runs.metadata().is_ok_and(|file| file.len() == 5)
    };
    assert!((0..1200).any(has_come));
    workspace.shell(&format!("kill -INT {}", child.id()));
    let done = child.wait_with_output().unwrap();
    assert_eq!(done.status.code(), Some(130));
    assert_holds(
        String::from_utf8_lossy(&done.stdout),
        "in one round against HEAD",
    );
    assert_eq!(workspace.copies(), "");
    let is_left = |process: std::fs::DirEntry| {
        let command = std::fs::read_to_string(process.path().join("cmdline"));
        command.is_ok_and(|it| it.contains(runs.to_str().unwrap()))
    };
    assert!(!std::fs::read_dir("/proc").unwrap().flatten().any(is_left));
}

/// The text of each code block of a page that is marked with a language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let page = std::fs::read_to_string(fixture("../docs").join(page)).unwrap();
    let blocks = page
        .split("```")
        .filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'));
    blocks.map(str::to_owned).collect()
}

#[test]
fn the_commands_for_agents_work() {
    let workspace = shop("");
    let printed = Vec::from_iter(
        blocks("agents.md", "sh")
            .iter()
            .map(|it| workspace.shell(&format!("PATH=$(dirname \"$PROFHINT\"):$PATH; {it}"))),
    );
    let [recorded, _, compared] = &printed[..] else {
        panic!("{printed:?}");
    };
    let recorded: Value = serde_json::from_str(recorded).unwrap();
    assert!(recorded["elapsed"].as_u64().unwrap() > 50_000_000 && recorded["verdict"].is_null());
    assert_gain(&serde_json::from_str(compared).unwrap(), "shop.py", 3);
}
