//! `perf.data`, and the text that `perf script` makes of it.

mod against_perf;
mod builds;
mod damage;
mod generated_code;
mod ids;
mod other_machines;
mod text;
mod written;

use std::collections::BTreeMap;

use crate::support::*;

/// Costs by stack. A stack is `PROCESS;OUTERMOST(MODULE);…`.
type Folded = BTreeMap<String, i64>;

/// With the programs of `fixtures/programs/family`. perf's cache of binaries is in its home.
fn family(flags: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.shell(&format!(
        "cp \"$FIXTURES\"/programs/family/* . && sh build {flags}"
    ));
    workspace
}

/// Read with no perf at hand.
fn folded(workspace: &Workspace, arguments: &str) -> Folded {
    let export = "export --to folded --modules --root-label process";
    let text = workspace.shell(&format!("PATH= \"$PROFHINT\" {export} {arguments}"));
    let row = |row: &str| {
        let (stack, cost) = row.rsplit_once(' ').unwrap();
        (stack.to_owned(), cost.parse().unwrap())
    };
    text.lines().map(row).collect()
}

/// What a command that succeeds says besides its result.
fn warnings(workspace: &Workspace, arguments: &str) -> String {
    let output = workspace.try_run(arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}
