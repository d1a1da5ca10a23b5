//! An open editor follows a recording while it lasts.

use serde_json::json;

use super::services::*;
use crate::client::Client;
use crate::support::*;

/// `flags` may name the service's port or process, which then runs by itself.
fn has_hints_before_its_end(service @ (file, _, command): Service, flags: &str) {
    let workspace = workspace_of(service);
    let running = flags.contains(['P']).then(|| workspace.serve(command));
    let target = match &running {
        Some((_, port, id)) => flags
            .replace("PORT", &port.to_string())
            .replace("PID", &id.to_string()),
        None => format!("-- {command}"),
    };
    let mut editor = Client::start(&workspace);
    editor.open(file);
    let mut recorder = workspace.in_background(&format!(
        "\"$PROFHINT\" record --load 'python3 load.py 2000' {target}"
    ));
    editor.wait_for_hint(file, "% waiting");
    assert_holds(editor.status(), "\"text\":\"live · ");
    assert!(workspace.stored().is_empty());
    editor.execute("stopRecording", json!({}));
    // The hints go from the live ones straight to those of the stored run.
    editor.wait("\"recording\":null", |editor| {
        assert_holds(editor.hints(file), "% waiting");
        editor.status()
    });
    assert!(recorder.0.wait().unwrap().success());
    let runs = workspace.stored();
    assert_eq!((runs.len(), &runs[0]["ending"]), (1, &json!("interrupted")));
    editor.wait(runs[0]["id"].as_str().unwrap(), Client::status);
    assert_eq!(
        workspace.shell("find \"$XDG_DATA_HOME\" -name under-way"),
        ""
    );
}

#[test]
fn each_profiler_that_streams() {
    for service in [PYTHON, NODE, NATIVE, JAVA] {
        has_hints_before_its_end(service, "");
    }
}

#[test]
fn a_joined_process_and_an_address() {
    has_hints_before_its_end(NATIVE, "--pid PID");
    has_hints_before_its_end(GO, "--url :PORT");
}

#[test]
fn a_run_is_not_compared_with_its_own_first_seconds() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.py",
        "import os\nwhile not os.path.exists('end'): 3 ** 999\n",
    );
    let mut editor = Client::start(&workspace);
    let mut recorder = workspace.in_background("\"$PROFHINT\" record python3 a.py");
    editor.wait("live · ", Client::status);
    workspace.write("end", "");
    recorder.0.wait().unwrap();
    let status = editor.wait(
        workspace.stored()[0]["id"].as_str().unwrap(),
        Client::status,
    );
    assert_holds(status, "\"baseline\":null");
}

#[test]
fn a_recorder_that_is_killed_leaves_the_last_run_on_screen() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.py",
        "import sys\nfor _ in range(int(sys.argv[1])): 3 ** 999\n",
    );
    workspace.record("-- python3 a.py 99999");
    let (mut editor, first) = (
        Client::start(&workspace),
        workspace.stored()[0]["id"].clone(),
    );
    editor.open("a.py");
    let mut recorder = workspace
        .profhint()
        .args(["record", "python3", "a.py", "99999999"])
        .spawn()
        .unwrap();
    let status = editor.wait("live · python3 a.py 99999999", Client::status);
    assert!(status.contains("\"baseline\":null"), "{status}");
    recorder.kill().and_then(|()| recorder.wait()).unwrap();
    editor.wait(first.as_str().unwrap(), Client::status);
    assert_holds(editor.status(), "\"recording\":null");
    assert_eq!(workspace.stored().len(), 1);
}
