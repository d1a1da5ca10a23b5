//! Python's environments, threads and children, and what happens where py-spy may not look.

use crate::support::*;

/// `total` is hot, on line 4.
const TOTAL: &str = "\
import concurrent.futures, multiprocessing, os, subprocess, sys, threading
def total(_=0):
    for i in range(1_000_000):
        i * i % 7 + i * i % 11 + i * i % 13
";

fn project(rest: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("a.py", format!("{TOTAL}{rest}"));
    workspace
}

/// With a launcher `tool`, which runs `a.py`.
fn make_environment(workspace: &Workspace, folder: &str) {
    let tool = "#!/bin/sh\n'''exec' \"${0%/*}/python\" \"$0\"\n'''\nimport runpy; runpy.run_path('a.py')\n";
    workspace.shell(&format!("python3 -m venv --without-pip {folder}"));
    workspace.write(&format!("{folder}/bin/tool"), tool);
    workspace.shell(&format!("chmod +x {folder}/bin/tool"));
}

#[test]
fn a_bare_command_takes_the_chosen_environment_or_the_active_one_or_the_projects() {
    let workspace = project("total()\nprint(os.path.basename(sys.prefix))\n");
    for folder in [".venv", "../chosen", "../active"] {
        make_environment(&workspace, folder);
    }
    let active = "VIRTUAL_ENV=$PWD/../active PATH=$PWD/../active/bin:$PATH";
    for (variables, arguments, environment) in [
        ("", "python a.py", ".venv"),
        ("", ".venv/bin/python a.py", ".venv"),
        ("", "timeout 60 tool", ".venv"),
        ("", "--python ../gone/bin/python tool", ".venv"),
        (active, "python3 a.py", "active"),
        (active, "--python ../chosen/bin/python tool", "chosen"),
        ("", "--again", "chosen"),
        ("", "--python ../chosen python a.py", "chosen"),
    ] {
        let said = workspace.shell(&format!("{variables} \"$PROFHINT\" record {arguments}"));
        assert_eq!(said.trim(), environment, "{arguments}");
        assert_eq!(workspace.hottest(), "total a.py:4", "{arguments}");
    }
    assert_holds(workspace.record("tool"), "with py-spy: .venv/bin/tool\n");
    let table = workspace.table("@latest");
    let has_own_cost = |row: &&serde_json::Value| row["own"] != 0;
    let mut files = table.rows().filter(has_own_cost).map(|row| &row["file"]);
    assert!(files.all(|file| file != ".venv/bin/tool"), "{}", table.0);
}

#[test]
fn poetry_is_asked_where_its_environment_is() {
    let workspace = project("total()\nprint(os.path.basename(sys.prefix))\n");
    make_environment(&workspace, "../kept");
    let poetry = "#!/bin/sh\n[ \"$*\" = 'env info --path' ] && realpath ../kept\n";
    workspace
        .write("poetry.lock", "")
        .write("../bin/poetry", poetry);
    let script = "chmod +x ../bin/poetry; PATH=$PWD/../bin:$PATH \"$PROFHINT\" record python a.py";
    assert_eq!(workspace.shell(script), "kept\n");
}

const EVERYWHERE: &str = "\
if __name__ == '__main__':
    thread = threading.Thread(target=total, name='helper')
    thread.start()
    thread.join()
    for method in 'fork', 'spawn':
        with multiprocessing.get_context(method).Pool(1) as pool:
            pool.map(total, [1])
    subprocess.run([sys.executable, '-B', '-c', 'import a, os; a.total(); os._exit(0)'])
";

#[test]
fn both_profilers_see_threads_pool_workers_and_children() {
    let workspace = project(EVERYWHERE);
    workspace.record("--with cprofile python3 a.py");
    assert_eq!(workspace.table("@latest").row("total")["calls"], 4);
    workspace.record("python3 a.py");
    let threads = workspace.table("@latest --by thread --focus ^total$");
    assert_eq!(threads.rows().count(), 4, "{}", threads.summary());
    assert_holds(threads.summary(), "helper");
}

#[test]
fn a_python_that_ignores_the_hook_is_joined() {
    let workspace = project("for _ in range(5): total()\n");
    workspace.record("python3 -I a.py");
    assert_eq!(workspace.hottest(), "total a.py:4");
}

#[test]
fn where_the_system_refuses_py_spy_cprofile_is_used() {
    let workspace = project("total()\nprint('ran')\n");
    let deny = workspace.denying("SYS_process_vm_readv");
    let said = workspace.shell(&format!("{deny} \"$PROFHINT\" record python3 a.py 2>&1"));
    assert_holds(&said, "py-spy may not read Python's memory");
    assert_holds(&said, "Meanwhile cprofile is used");
    assert_eq!(said.matches("ran\n").count(), 1, "{said}");
    assert_eq!(workspace.table("@latest").row("total")["calls"], 1);
}

#[test]
fn a_program_may_use_cprofile_itself() {
    let workspace = project("import cProfile\ncProfile.run('total()')\ntotal()\n");
    let newer = std::env::var("PYTHON_WITH_PERF_MAPS").unwrap();
    for python in ["python3", &newer] {
        let output = workspace.run(&format!("record --with cprofile {python} a.py"));
        assert_holds(output, "a.py:2(total)");
    }
    assert_eq!(workspace.table("@latest").row("total")["calls"], 2);
}
