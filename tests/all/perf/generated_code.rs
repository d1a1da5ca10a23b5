//! Runtimes that list their generated code for perf.

use super::folded;
use crate::support::*;

/// The runtime leaves its map in `/tmp`, and it is moved beside the recording.
fn record(workspace: &Workspace, flags: &str, command: &str) {
    workspace.shell(&format!(
        "perf record -q -o perf.data -N -m 4M -e cpu-clock:u -F 499 {flags} \
            sh -c 'echo $$ > pid; exec {command}'
        mv /tmp/perf-$(cat pid).map ."
    ));
}

#[test]
fn nodes_functions_are_placed_once_for_all_their_compilers() {
    let script = "function knead(n) {\n  return JSON.stringify({ n }).length;\n}\n\
        function bake() {\n  for (let i = 0; i < 2e6; i++) knead(i);\n}\nbake();\n";
    let workspace = Workspace::empty();
    let node = "node --perf-basic-prof --interpreted-frames-native-stack oven.js";
    record(workspace.write("oven.js", script), "-g", node);
    let table = workspace.table("perf.data");
    let bake = table.row("bake");
    assert_eq!(table.row("oven.js:4"), bake);
    assert!(
        bake["total"].as_i64().unwrap() > table.total() / 2,
        "{bake}"
    );
}

#[test]
fn pythons_functions_are_placed_and_unwound_without_frame_pointers() {
    let script = "def knead(n):\n    return len(str(n * n))\n\n\ndef bake():\n    \
        for n in range(2_000_000):\n        knead(n)\n\n\nbake()\n";
    let workspace = Workspace::empty();
    let python = "\"${PYTHON_WITH_PERF_MAPS:-python3}\" -X perf oven.py";
    record(
        workspace.write("oven.py", script),
        "--call-graph dwarf,16384",
        python,
    );
    let table = workspace.table("perf.data");
    assert_eq!(table.row("oven.py:1")["name"], "knead");
    assert_eq!(table.row("oven.py:5")["name"], "bake");
    let stacks = folded(&workspace, "perf.data");
    let is_whole = |stack: &str| ["_start", ";<module>", ";bake"].map(|part| stack.contains(part));
    let whole = stacks.iter().filter(|row| is_whole(row.0) == [true; 3]);
    assert!(whole.map(|row| row.1).sum::<i64>() > table.total() * 3 / 4);
}
