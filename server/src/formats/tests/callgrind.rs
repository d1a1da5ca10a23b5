//! What callgrind's headers and costs mean.

use super::*;

#[test]
fn a_long_name_may_give_the_unit() {
    let text = "\
creator: callgrind-3.27.1
event: sysTime : sysTime (elapsed us)
event: sysCpuTime : sysCpuTime (system cpu ns)
event: Ir : Instructions (all)
events: Ir sysTime sysCpuTime
fn=f
1 5 15 7
totals: 5 15 7
";
    check(
        text,
        expect![[r#"
        callgrind, Ir in count, sysTime in ns, sysCpuTime in ns
        f: [5, 15000, 7]
    "#]],
    );
}

#[test]
fn a_relative_cost_is_warned_of_and_a_negative_one_is_not() {
    check(
        "events: Ir\nfn=f\n4 -50\n+1 *\n+1 +3\n",
        expect![[r#"
        callgrind, Ir in count
        f: [-50]
        f: [0]
        f: [3]
        input: line 4: only positions may be relative, so a cost of `*` or `+N` counts as 0 or N, and 1 more damaged rows
    "#]],
    );
}
