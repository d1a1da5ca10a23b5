//! Recordings that take another CPU, another kernel or more rights than a test has.

use super::warnings;
use super::written::{Extra, USER, Written};
use crate::support::*;

/// Each function has 256 bytes, from 0x1000 on.
const AARCH64: &str = "
    .macro function name
    .balign 256; .global \\name; .type \\name, %function; \\name: .cfi_startproc
    .endm
    .macro finish name
    .cfi_endproc; .size \\name, . - \\name
    .endm
    function _start; .cfi_undefined x30; bl signed; nop; finish _start
    function signed
    paciasp; .cfi_negate_ra_state
    stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24
    bl plain; nop
    finish signed
    function plain
    str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16
    bl leaf; nop
    finish plain
    function leaf; nop; ret; finish leaf
";
const BASE: u64 = 0x5500_0000_0000;
/// Where the calls in `_start`, `signed` and `plain` return to.
const RETURNS: [u64; 3] = [BASE + 0x1004, BASE + 0x110c, BASE + 0x1208];
const LEAF: u64 = BASE + 0x1300;
const IS_64_BIT: u64 = 2;

/// The stacks of a recording of that program.
fn on_aarch64(extra: Extra, chain: &[u64], rest: &[u64]) -> String {
    let workspace = Workspace::empty();
    workspace.write("app.s", AARCH64).shell(
        "aarch64-linux-gnu-as -march=armv8.3-a app.s -o app.o
        aarch64-linux-gnu-ld -z max-page-size=4096 -Ttext=0x1000 app.o -o app",
    );
    let mut written = Written::on("aarch64");
    written.event("cycles", extra);
    written.map(BASE, workspace.root.join("app").to_str().unwrap());
    workspace.write("perf.data", &written.sample(1, 5, chain, rest).bytes);
    workspace.run("export perf.data --to folded")
}

#[test]
fn aarch64_is_unwound_through_the_link_register_and_a_signed_address() {
    let mut registers = [0; 33];
    (registers[30], registers[31], registers[32]) = (RETURNS[2], 0x7000, LEAF);
    let stack = [RETURNS[1], 0, 0, RETURNS[0] | 0x2b << 48, 0, 0];
    let rest = [&[IS_64_BIT][..], &registers, &[48], &stack, &[48]].concat();
    assert_eq!(
        on_aarch64(Extra::RegistersAndStack((1 << 33) - 1), &[], &rest),
        "_start;signed;plain;leaf 5\n"
    );
}

#[test]
fn aarch64s_frame_pointers_get_the_caller_of_a_leaf_from_the_link_register() {
    let stacks =
        |chain: &[u64], link| on_aarch64(Extra::Registers(1 << 30), chain, &[IS_64_BIT, link]);
    assert_eq!(
        stacks(&[USER, LEAF, RETURNS[1], RETURNS[0]], RETURNS[2]),
        "_start;signed;plain;leaf 5\n"
    );
    // After a call, the register points into the function itself.
    assert_eq!(
        stacks(&[USER, RETURNS[2], RETURNS[1], RETURNS[0]], RETURNS[2]),
        "_start;signed;plain 5\n"
    );
}

fn metrics(workspace: &Workspace) -> Vec<String> {
    let info = workspace.info("perf.data");
    let metrics = info["metrics"].as_array().unwrap().iter();
    let metric = |metric: &serde_json::Value| format!("{} {}", metric["name"], metric["total"]);
    metrics.map(|one| metric(one).replace('"', "")).collect()
}

#[test]
fn a_hybrid_cpu_has_one_metric_and_modifiers_have_their_own() {
    let mut written = Written::on("x86_64");
    let names = [
        "cpu_atom/cycles/P",
        "cpu_core/cycles/P",
        "faults:u",
        "faults:k",
        "misses:u",
    ];
    for (id, name) in (1..).zip(names) {
        written
            .event(name, Extra::Nothing)
            .sample(id, 10 * id, &[], &[]);
    }
    written.event("sched:sched_switch", Extra::RawData);
    written
        .map(BASE, "/opt/oven")
        .sample(6, 1, &[USER, BASE], &[4]);
    let workspace = Workspace::empty();
    workspace.write("perf.data", written.bytes);
    assert_eq!(
        metrics(&workspace),
        [
            "cycles 30",
            "cpu_atom/cycles/P 10",
            "cpu_core/cycles/P 20",
            "faults:u 30",
            "faults:k 40",
            "misses 50",
            "sched:sched_switch 1"
        ]
    );
    assert_eq!(
        workspace.run("export perf.data --to folded -m sched:sched_switch"),
        "[unknown] in oven 1\n"
    );
    assert_eq!(workspace.table("perf.data -m faults").total(), 30);
}

#[test]
fn lost_samples_are_reported() {
    let mut written = Written::on("x86_64");
    written
        .event("cycles", Extra::Nothing)
        .sample(1, 1, &[], &[])
        .lost(3);
    let workspace = Workspace::empty();
    assert_holds(
        warnings(
            workspace.write("perf.data", written.bytes),
            "table perf.data",
        ),
        "perf lost 3 samples (75.0%)",
    );
    let mut whole = Written::on("x86_64");
    (whole.event("cycles", Extra::Nothing)).sample(1, 1, &[], &[]);
    let compared = "table whole.data --baseline perf.data";
    assert_holds(
        warnings(workspace.write("whole.data", whole.bytes), compared),
        "in the baseline, ",
    );
}

#[test]
fn what_only_perf_can_decode_goes_through_it_and_the_user_is_told() {
    let mut written = Written::on("riscv64");
    written.event("cycles", Extra::RegistersAndStack(1));
    let workspace = Workspace::empty();
    workspace.write("perf.data", written.bytes);
    let run =
        || workspace.shell("PATH=$PWD \"$PROFHINT\" export perf.data --to folded 2>&1 || true");
    assert_holds(run(), "AArch64, which only perf can decode; install it");
    let perf = "#!/bin/sh\nprintf 'oven 7 1.0: 9 cycles:\\n\\t10 knead+0x0 (/opt/oven)\\n'";
    workspace.write("perf", perf).shell("chmod +x perf");
    let output = run();
    assert_holds(&output, "so it was read through `perf script`");
    assert_holds(&output, "knead 9\n");
}

#[test]
fn samples_with_no_names_are_explained() {
    let mut written = Written::on("x86_64");
    written.event("cycles", Extra::Nothing).map(BASE, "//anon");
    for address in [BASE, BASE, BASE, 16] {
        written.sample(1, 1, &[USER, address], &[]);
    }
    let workspace = Workspace::empty();
    let said = warnings(
        workspace.write("perf.data", written.bytes),
        "table perf.data",
    );
    assert_holds(&said, "25% of the samples are in no mapping");
    assert_holds(&said, "75% of the samples are in generated code");
}

#[test]
fn a_wait_in_raw_data_has_its_length_and_its_thread() {
    let mut file = Written::on("x86_64");
    file.event("offcpu-time", Extra::RawData)
        .map(0x1000, "/app");
    // The size, the thread before the process, the length, and a stack of one frame.
    let words: [u32; 12] = [44, 8, 7, 700, 0, 2, 0, USER as u32, u32::MAX, 0x1100, 0, 0];
    let raw = Vec::from_iter(
        words
            .chunks(2)
            .map(|it| u64::from(it[1]) << 32 | u64::from(it[0])),
    );
    file.sample(1, 1, &[], &raw);
    assert_eq!(
        Workspace::empty()
            .table_of(&file.bytes, "--by thread")
            .row("8")["self"],
        700
    );
}

#[test]
fn an_event_that_is_listed_twice_is_two_metrics_and_filtered_samples_are_not_lost() {
    let mut file = Written::on("x86_64");
    file.event("cycles", Extra::Nothing)
        .event("cycles", Extra::Nothing);
    file.sample(1, 50, &[], &[]).sample(2, 51, &[], &[]);
    let filtered: [u64; 2] = [13 | 1 << 47 | 16 << 48, 90];
    file.bytes.extend(filtered.map(u64::to_le_bytes).concat());
    let workspace = Workspace::empty();
    assert_eq!(workspace.table_of(&file.bytes, "").total(), 50);
    assert!(!warnings(&workspace, "table input").contains("lost"));
}
