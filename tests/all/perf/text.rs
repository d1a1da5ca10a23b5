//! The fields that `perf script` may print or leave out.

use super::{family, folded};
use crate::support::*;

#[test]
fn fields_do_not_change_the_stacks() {
    let workspace = family("-fno-omit-frame-pointer");
    for stacks in ["-g", ""] {
        workspace.shell(&format!(
            "perf record -q -o perf.data -N -e cpu-clock:u -F 999 --sample-cpu --data --user-regs=sp {stacks} \
                ./family
            perf script -F comm,tid,time,period,event,ip,sym,dso > plain.txt"
        ));
        let plain = folded(&workspace, "plain.txt");
        assert!(
            plain
                .keys()
                .any(|stack| stack.ends_with("in_child(family)"))
        );
        for fields in [
            "-F -time",
            "-F -time --show-task-events --show-mmap-events",
            "-F +pid,+misc,+symoff",
            "-F +insn",
            "-F +insnlen,+insn,+uregs",
            "-F +addr",
            "--ns --header",
        ] {
            workspace.shell(&format!("perf script {fields} > other.txt"));
            assert_eq!(folded(&workspace, "other.txt"), plain, "{stacks} {fields}");
            assert_eq!(
                super::warnings(&workspace, "table other.txt"),
                "",
                "{fields}"
            );
        }
    }
}

#[test]
fn without_times_a_number_in_a_name_is_not_the_thread() {
    let stack = "\n\t 1130 knead+0x4 (/opt/oven)\n\n";
    let text = format!("pool 3 41 cycles:{stack}pool 3 41          7 cycles:{stack}");
    let workspace = Workspace::empty();
    assert_eq!(
        (workspace.write("input", text)).run("export input --to folded --root-label process"),
        "pool 3;knead 8\n"
    );
}

#[test]
fn events_are_summed_over_cores_and_kept_apart_by_modifiers() {
    let events = [
        "cpu_atom/cycles/u",
        "cpu_core/cycles/u",
        "faults",
        "faults:u",
    ];
    let row = |(event, cost)| format!("app 1 1.0: {cost} {event}: 10 hot+0x1 (/app)\n");
    let text: String = events.iter().zip([1, 2, 4, 8]).map(row).collect();
    let workspace = Workspace::empty();
    assert_eq!(workspace.table_of(text, "").total(), 3);
    for (metric, total) in [
        ("cycles", 3),
        ("cpu_core/cycles/u", 2),
        ("faults", 4),
        ("faults:u", 8),
    ] {
        assert_eq!(
            workspace.table(&format!("input -m {metric}")).total(),
            total
        );
    }
}
