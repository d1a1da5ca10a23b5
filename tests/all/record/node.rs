//! Node's test runner, workers and children, however they end.

use crate::support::*;

/// Each function spins on its own line, from the second on.
const WORK: &str = "\
const past = (ms) => { const end = Date.now() + ms, used = process.cpuUsage(); \
    return () => Date.now() > end && process.cpuUsage(used).user > 1000 * ms; };
exports.first = function first(is = past(300)) { while (!is()) for (let i = 0; i < 1e6; i++); };
exports.second = function second(is = past(300)) { while (!is()) for (let i = 0; i < 1e6; i++); };
exports.third = function third(is = past(300)) { while (!is()) for (let i = 0; i < 1e6; i++); };
";

fn project(main: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("work.js", WORK).write("a.js", main);
    workspace
}

/// Each has spun until its process had used 300 ms, some of it perhaps in other threads.
#[track_caller]
fn assert_seen(workspace: &Workspace, functions: &[&str]) {
    let table = workspace.table("@latest");
    for function in functions {
        let milliseconds = table.row(function)["total"].as_i64().unwrap() / 1_000_000;
        assert!(milliseconds > 100, "{function}: {}", table.summary());
    }
}

#[test]
fn the_test_runner_and_its_coverage_say_nothing_of_us() {
    let workspace = project("require('node:test')('a', () => require('./work').first());");
    for flags in [
        "--test",
        "--test --experimental-test-coverage",
        "--cpu-prof",
    ] {
        let said = workspace.record(&format!("node {flags} a.js"));
        assert_holds(&said, "pass 1");
        assert!(!said.to_lowercase().contains("profile"), "{said}");
        // While V8 counts blocks, it gives most samples of a running loop to the function's caller.
        // Its own `--cpu-prof` does so too.
        match flags.contains("coverage") {
            true => assert_holds(workspace.table("@latest").summary(), "first work.js:2"),
            false => assert_seen(&workspace, &["first"]),
        }
    }
}

#[test]
fn a_worker_is_kept_whether_it_is_terminated_throws_or_is_left_running() {
    let workspace = project(
        "const { Worker } = require('worker_threads');
         const start = (name, then, options) => new Promise((done) => {
           const code = `require('./work').${name}(); require('worker_threads').parentPort.postMessage(1); ${then}`;
           const worker = new Worker(code, { eval: true, ...options }).on('error', () => {});
           worker.on('message', () => done(worker));
         });
         (async () => {
           await (await start('first', 'for (;;);')).terminate();
           await start('second', 'throw 1', { env: {} });
           await start('third', 'for (;;);');
           process.exit();
         })();",
    );
    workspace.record("node a.js");
    assert_seen(&workspace, &["first", "second", "third"]);
}

#[test]
fn a_child_is_kept_if_it_is_killed_or_gets_other_options() {
    let workspace = project(
        "const { execSync, spawn, spawnSync } = require('child_process');
         const run = (name, then) => `require('./work').${name}(); ${then}`;
         spawnSync(process.execPath, ['-e', run('first', '')], { env: {} });
         execSync(`NODE_OPTIONS=--no-warnings node -e \"${run('second', '')}\"`);
         const child = spawn('node', ['-e', run('third', 'fs.writeSync(1, `up`); for (;;);')]);
         child.stdout.on('data', () => child.kill('SIGKILL'));",
    );
    workspace.record("NODE_OPTIONS=--no-deprecation node a.js");
    assert_seen(&workspace, &["first", "second", "third"]);
}

#[test]
fn a_script_of_npm_may_set_its_own_options() {
    let workspace = project("require('./work').first(); console.log(Error.stackTraceLimit);");
    let script = r#"{"scripts": {"start": "NODE_OPTIONS=--stack-trace-limit=77 node a.js"}}"#;
    workspace.write("package.json", script);
    assert_holds(workspace.record("npm start --no-update-notifier"), "\n77\n");
    assert_seen(&workspace, &["first"]);
}
