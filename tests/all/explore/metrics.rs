//! Kinds of metric, sums of metrics, and rates.

use crate::client::Client;
use crate::support::*;

const SIMULATED: &str = "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim\nfl=a.c\nfn=f\n\
                         2 1000 50 40 1 2 3 0 1 0 30 4 2 1\n";

#[test]
fn a_sum_is_a_metric_on_both_sides_of_a_comparison() {
    let workspace = Workspace::empty();
    for (metric, name, total) in [
        ("d1mr␣+␣D1mw", "D1mr+D1mw", 5),
        ("cest", "CEst", 1210),
        ("Ir+10*L1m", "Ir+10*L1m", 1060),
    ] {
        let table = workspace.table_of(SIMULATED, &format!("-m {metric} --baseline input"));
        assert_eq!((&table.0["metric"], table.total()), (&name.into(), total));
        assert_eq!(table.0["baseline_total"], total);
    }
    assert_holds(
        workspace.refusal("table input -m Ir+nope"),
        "no metric `nope`",
    );
    assert_holds(
        workspace.refusal("table input -m 9223372036854775807*Ir"),
        "64 bits",
    );
    workspace.write("plain", "events: Ir\nfn=f\n1 1\n");
    assert_holds(workspace.refusal("table plain -m CEst"), "--cache-sim=yes");
    workspace.write(
        "mixed",
        "a 1 1.0: 5 cycles: 1 f (/a)\na 1 2.0: 5 cpu-clock: 1 f (/a)\n",
    );
    assert_holds(
        workspace.refusal("table mixed -m cycles+cpu-clock"),
        "different units",
    );
}

#[test]
fn a_metric_is_found_by_its_kind_unless_one_has_that_name() {
    let workspace = Workspace::empty();
    let perf = |events: &[&str]| {
        String::from_iter(
            events
                .iter()
                .map(|event| format!("a 1 1.0: 5 {event}: 1 f (/a)\n")),
        )
    };
    let timed = perf(&["cycles:u", "cpu-clock:u", "offcpu-time"]);
    let austin = "# austin: 3.6.0\n# mode: wall\n\nP1;T1;a.py:f:1 5\n";
    for (profile, wanted, found) in [
        (&*timed, "cpu", "cpu-clock"),
        (&timed, "waiting", "offcpu-time"),
        (&timed, "cycles", "cycles"),
        (&perf(&["page-faults", "cycles:P"]), "CPU", "cycles"),
        (SIMULATED, "cpu", "Ir"),
        ("events: Ir cpu\nfn=f\n1 2 3\n", "cpu", "cpu"),
        ("events: Time_(10ns)\nfn=f\n1 2\n", "wall", "Time_(10ns)"),
        ("Function,Wait Time,CPU Time\nf,1,2\n", "cpu", "CPU Time"),
        (austin, "wall", "wall"),
    ] {
        let table = workspace.table_of(profile, &format!("-m {wanted}"));
        assert_eq!(table.0["metric"], found, "{profile}");
    }
    assert_holds(
        workspace
            .write("timed", timed)
            .refusal("table timed -m wall"),
        "no metric `wall`, by name or by kind; \
         choose from: cycles (cpu), cpu-clock (cpu), offcpu-time (waiting)",
    );
}

fn hover(profile: &str) -> String {
    let workspace = Workspace::empty();
    workspace
        .write("a.c", "void f() {\n  work();\n}\n")
        .age("a.c", 60)
        .write("callgrind.out", profile);
    let mut client = Client::start(&workspace);
    client.wait("From", |client| client.hover("a.c", 2))
}

#[test]
fn a_hover_gives_rates_in_place_of_their_counters() {
    let text = hover(SIMULATED);
    assert_holds(
        &text,
        "- `Ir`: 1,000 (100.0%) self\n- L1 data misses: 5.6% (5 of 90)\n",
    );
    assert_holds(&text, "- Branch misses: 15.6% (5 of 32)");
    assert!(
        !text.contains("D1mr") && !text.contains("Last-level instruction"),
        "{text}"
    );
}

#[test]
fn ipc_is_given_only_from_enough_samples() {
    let pair = "app 1 1.0: 1000 cycles:\n\t 10 f+0x1 (/b/app)\n  a.c:2\n\napp 1 1.0: 1500 instructions:\n\t 10 f+0x1 (/b/app)\n  a.c:2\n\n";
    assert_holds(hover(&pair.repeat(30)), "IPC: ~1.50");
    assert!(!hover(&pair.repeat(3)).contains("IPC"));
}
