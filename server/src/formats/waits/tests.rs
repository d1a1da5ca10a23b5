//! The rule for idle threads, on runs of one second that are written out by hand.

use std::path::Path;

use expect_test::{Expect, expect};

use super::{Ledger, Sampling, Setting, settle};
use crate::model::waits::WALL;
use crate::model::{Clock, Recorded, Sample, Unit};

const MILLISECOND: i64 = 1_000_000;

/// A row is `PROCESS.THREAD FUNCTION CAUSE FROM TO`, in milliseconds. The cause of work is `cpu`, and
/// `!` follows one that never came back. Process 9 runs no code of the workspace.
fn check(rows: &str, expected: Expect) {
    let mut profile = Recorded::default();
    let cpu = profile.metric("cpu", Unit::Nanoseconds).unwrap();
    for row in rows.split(',') {
        let [thread, name, cause, from, to] = Vec::from_iter(row.split_whitespace())[..] else {
            panic!("{row}");
        };
        let (process, thread) = thread.split_once('.').unwrap();
        let file = if process == "9" {
            "/bin/tool"
        } else {
            "/app/a.c"
        };
        let function = profile.function(name, file, "");
        let frame = profile.frame(function, 1);
        let stack = profile.stack([frame].into_iter()).unwrap();
        let labels = profile.labels(&[("pid", process), ("thread", thread)]);
        let span = [from, to].map(|time| time.parse::<i64>().unwrap() * MILLISECOND);
        let (key, time) = (Sample { stack, labels }, span[1] - span[0]);
        let Ok(parsed) = cause.trim_end_matches('!').parse() else {
            profile.samples.add_samples(key, 100, cpu, time);
            profile.samples.add_time(key, cpu, span, time);
            continue;
        };
        let mut ledger = Ledger(&mut profile);
        let row = ledger.row(stack, labels, parsed);
        ledger.wait(row, span, time, 1);
        if cause.ends_with('!') {
            ledger.never_came_back(row);
        }
    }
    let clock = Clock {
        elapsed: 1000 * MILLISECOND as u64,
        ..Clock::default()
    };
    let root = Path::new("/app");
    settle(
        &mut profile,
        Sampling::of_cpu("cpu"),
        Some(Setting {
            clock,
            root,
            cut: None,
        }),
    )
    .unwrap();
    let wall = profile.about.column(WALL).unwrap();
    let counted = profile.samples.rows().filter_map(|row| {
        let frame = profile.frames[profile.stacks.split(row.key.stack)?.1];
        let name = &profile.names[profile.functions[frame.function].name];
        let tens = (row.values[wall] + 5 * MILLISECOND) / (10 * MILLISECOND);
        (tens > 0).then(|| format!("{name} {tens}0"))
    });
    let mut counted = Vec::from_iter(counted);
    counted.sort();
    expected.assert_eq(&counted.join(", "));
}

#[test]
fn a_join_counts_only_while_nothing_else_explains_the_time() {
    check(
        "1.1 join thread 0 1000, 1.2 work cpu 0 300, 1.2 fetch network 300 800, 1.3 get thread 0 1000",
        expect!["fetch 500, join 200, work 300"],
    );
}

#[test]
fn a_lock_counts_beside_the_work_of_its_holder() {
    check(
        "1.1 join thread 0 1000, 1.2 work cpu 0 1000, 1.3 queue lock 0 1000, 1.4 queue lock 0 500",
        expect!["queue 1000, queue 500, work 1000"],
    );
}

#[test]
fn a_timer_in_the_background_is_idle_whether_or_not_it_ends() {
    check(
        "1.1 work cpu 0 400, 1.1 ask network 400 1000, 1.2 beat sleep 0 1000, 1.3 poll network! 0 1000",
        expect!["ask 600, work 400"],
    );
}

#[test]
fn a_child_is_accounted_for_only_if_it_runs_code_of_the_workspace() {
    check(
        "1.1 tool process 0 400, 9.9 pack cpu 0 200, 9.9 nap sleep 200 400, \
         1.1 own process 400 1000, 2.2 work cpu 400 700, 2.2 fetch network 700 900",
        expect!["fetch 200, own 100, tool 400, work 300"],
    );
}

#[test]
fn overlapping_awaits_share_their_time_and_what_is_unexplained_has_a_row() {
    check(
        "1.1 a network 0 600, 1.1 b network 0 200, 1.1 gather thread 0 600, 1.1 serve request 600 800",
        expect!["[waiting] 200, a 500, b 100"],
    );
}
