//! `--load` and `--for`, with a program that `record` starts and ends.

use serde_json::Value;

use super::services::*;
use crate::support::*;

fn only_its_requests_count(service @ (file, _, command): Service) {
    let workspace = workspace_of(service);
    let said = workspace.record(&format!("{LOAD} -- {command}"));
    workspace.assert_only_requests(file, &said);
    let waited = workspace.cost_of(file, "query", "") / 1e9;
    assert!(
        (0.8..1.6).contains(&waited),
        "40 waits of 30 ms took {waited}: {said}"
    );
    let ready = workspace.read("ready");
    assert!(!is_running(
        ready.split_whitespace().nth(1).unwrap().parse().unwrap()
    ));
    let run = &workspace.stored()[0];
    assert_eq!(
        [&run["ending"], &run["load"]],
        ["success", "python3 load.py 40"]
    );
}

#[test]
fn python_with_a_thread_for_each_connection() {
    only_its_requests_count(PYTHON);
}

#[test]
fn python_on_an_event_loop() {
    only_its_requests_count(ASYNCIO);
}

#[test]
fn node() {
    only_its_requests_count(NODE);
}

#[test]
fn c_behind_a_shell_that_passes_no_signal_on() {
    only_its_requests_count((NATIVE.0, NATIVE.1, "sh -c './shop; true'"));
}

#[test]
fn java() {
    only_its_requests_count(JAVA);
}

#[test]
fn a_fix_is_a_gain_and_a_load_that_fails_spoils_its_run() {
    let workspace = workspace_of(PYTHON);
    workspace.write("load.sh", "python3 load.py 30; [ ! -e broken ] || exit 7");
    workspace.record("--load 'sh load.sh' -- python3 shop.py");
    workspace.shell("sed -i 's/sleep(0.03)/sleep(0.001)/' shop.py; touch broken");
    let said = workspace.shell("\"$PROFHINT\" record --again 2>&1 || echo status $?");
    assert_holds(
        &said,
        "The load exited with status 7, so this run does not replace",
    );
    assert_holds(&said, "status 7\n");
    assert!(!said.contains("previous run"), "{said}");
    assert_holds(
        workspace.run("info"),
        workspace.stored()[1]["id"].as_str().unwrap(),
    );
    let said = workspace.remove("broken").record("--again");
    assert_holds(&said, "): −");
    assert_holds(&said, "Gains");
}

#[test]
fn a_service_that_does_not_get_to_its_load_is_named_and_ended() {
    let workspace = workspace_of(PYTHON);
    workspace.write(
        "deaf.py",
        "import os, time\nprint(os.getpid(), file=open('id', 'w'))\ntime.sleep(99)\n",
    );
    let said = workspace.refusal("record --load touch␣loaded --wait 2s -- python3 deaf.py");
    assert_holds(said, "did not listen on any port or socket within 2s");
    assert!(!is_running(workspace.read("id").trim().parse().unwrap()));
    assert_holds(
        workspace.refusal("record --load touch␣loaded -- python3 -c pass"),
        "ended before it listened",
    );
    let said = workspace.refusal("record --load touch␣loaded -- python3 -c 1/0");
    assert_holds(said, "ended before its load began");
    workspace.shell("[ ! -e loaded ]");
    workspace.try_run("record --load touch␣loaded --wait 0 -- python3 deaf.py");
    workspace.shell("[ -e loaded ]");
}

#[test]
fn a_service_that_dies_under_its_load_takes_that_with_it() {
    let workspace = workspace_of(PYTHON);
    let load =
        "python3 load.py 10; echo $$ >id; kill -SEGV $(cut -d\" \" -f2 ready); exec sleep 99";
    let said = workspace.shell(&format!(
        "ulimit -c 0; \"$PROFHINT\" record --load '{load}' -- python3 shop.py 2>&1 || true"
    ));
    assert_holds(
        said,
        "The command was killed by SIGSEGV, so this run does not replace",
    );
    until("the load ends", || {
        !is_running(workspace.read("id").trim().parse().unwrap())
    });
}

#[test]
fn a_set_time_ends_politely_and_compares_by_share() {
    let workspace = Workspace::empty();
    let program =
        "import signal, sys\nsignal.signal(15, lambda *_: sys.exit('bye'))\nwhile True: 3 ** 999\n";
    workspace
        .write("a.py", program)
        .record("--for 1500ms -- python3 a.py");
    let said = workspace.record("--again");
    assert_holds(&said, "bye");
    assert_holds(&said, "by share");
    assert_holds(workspace.hottest(), "a.py:3");
    let run = &workspace.stored()[0];
    assert_eq!(run["ending"], "success");
    assert!(
        (1.5e9..2.5e9).contains(&run["elapsed"].as_f64().unwrap()),
        "{run}"
    );
    // One that ends by itself has done all its work.
    let said = [0, 1].map(|_| workspace.record("--for 1m -- python3 -c 'sum(range(9999999))'"));
    assert_holds(&said[1], "elapsed");
    assert!(
        said[1].contains("previous run") && !said[1].contains("share"),
        "{said:?}"
    );
}

#[test]
fn an_export_holds_no_argument_of_the_load() {
    let workspace = workspace_of(PYTHON);
    workspace.record("--load 'python3 load.py 9 made-up-secret' -- python3 shop.py");
    for target in ["run", "html", "markdown", "json"] {
        let bytes = workspace
            .try_run(&format!("export @latest --to {target}"))
            .stdout;
        assert!(
            !bytes.is_empty() && !String::from_utf8_lossy(&bytes).contains("made-up"),
            "{target}"
        );
    }
}

#[test]
fn a_load_of_a_set_time_compares_by_share() {
    let workspace = workspace_of(PYTHON);
    workspace.record("--load 'timeout 1 python3 load.py 999' -- python3 shop.py");
    assert_holds(workspace.record("--again"), "its load runs for a set time");
}

#[test]
fn a_thread_for_each_request_gives_no_more_labels_after_a_while() {
    let workspace = workspace_of(NATIVE);
    workspace.shell(&format!(
        "sed -i 's/30000/6000/; s/BURN(0.01)/BURN(0.001)/' shop.c; {}",
        NATIVE.1
    ));
    workspace.shell("sed -i 's/    time.sleep(0.02)/    link.close()/' load.py");
    let said = workspace.record("--load 'python3 load.py 900' -- ./shop");
    let threads = workspace.table("@latest --by thread");
    assert!(threads.rows().count() < 600, "{}", threads.rows().count());
    assert_holds(threads.summary(), "later threads");
    let waited = workspace.cost_of("shop.c", "query", "") / 1e9;
    assert!(
        (3.5..8.0).contains(&waited),
        "900 waits of 6 ms took {waited}: {said}"
    );
}

#[test]
fn python_threads_that_live_for_a_look_or_two_have_their_sum() {
    let workspace = workspace_of(PYTHON);
    workspace.shell("sed -i 's/sleep(0.03)/sleep(0.005)/; s/burn(0.01)/burn(0.003)/' shop.py");
    workspace.shell("sed -i 's/    time.sleep(0.02)/    link.close()/' load.py");
    let said = workspace.record("--load 'python3 load.py 400' -- python3 shop.py");
    let [waited, worked] = ["query", "render"].map(|it| workspace.cost_of("shop.py", it, "") / 1e9);
    assert!(
        (1.4..3.0).contains(&waited),
        "400 waits of 5 ms took {waited}: {said}"
    );
    assert!(
        (0.7..2.0).contains(&worked),
        "400 times 3 ms took {worked}: {said}"
    );
}

#[test]
fn a_load_ends_with_profhint_whatever_ends_that() {
    let workspace = workspace_of(PYTHON);
    for signal in ["HUP", "KILL"] {
        let load = "python3 load.py 5; echo $$ >id; sleep 99";
        let words = ["record", "--load", load, "--", "python3", "shop.py"];
        let mut recorder = workspace
            .write("id", "")
            .profhint()
            .args(words)
            .spawn()
            .unwrap();
        until("the load runs", || workspace.read("id").ends_with('\n'));
        workspace.shell(&format!("sleep 0.3; kill -{signal} {}", recorder.id()));
        assert!(!recorder.wait().unwrap().success());
        until("the load ends", || {
            !is_running(workspace.read("id").trim().parse().unwrap())
        });
    }
}

#[test]
fn compare_times_the_load_and_names_one_that_fails() {
    let workspace = workspace_of(PYTHON);
    workspace.write(".gitignore", "ready\n").shell(
        "git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm a
         sed -i 's/sleep(0.03)/sleep(0.001)/' shop.py",
    );
    let found = workspace.run("compare --format json --load python3␣load.py␣8 -- python3 shop.py");
    let found: Value = serde_json::from_str(&found).unwrap();
    assert_eq!(found["verdict"], "faster", "{found}");
    assert!(
        (-0.65..-0.25).contains(&found["change"].as_f64().unwrap()),
        "{found}"
    );
    assert_eq!(found["rows"][0]["line"], 24, "{found}");
    let said = workspace.refusal("compare --load echo␣refused;exit␣4 -- python3 shop.py");
    assert_holds(&said, "its load exited with status 4");
    assert_holds(&said, "refused");
}
