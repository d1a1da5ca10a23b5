//! The rule for idle threads, on runs of one second that are written out by hand.

use std::path::Path;

use expect_test::{Expect, expect};

use super::{Cut, Ledger, Sampling, Setting, settle};
use crate::model::waits::WALL;
use crate::model::{Clock, Recorded, Sample, Unit};

const MILLISECOND: i64 = 1_000_000;

/// A row is `PROCESS.THREAD FUNCTION CAUSE FROM TO`, in milliseconds. The cause of work is `cpu`, and
/// `!` follows one that never came back. Process 9 runs no code of the workspace.
fn check(rows: &str, expected: Expect) {
    check_cut(rows, None, expected);
}

/// A function may follow its callers, each with `>`. `lib` is of a library, and a count follows `*`.
fn check_cut(rows: &str, cut: Option<Cut>, expected: Expect) {
    check_run(rows, Clock::default(), cut, expected);
}

/// The cause `active` is a time in which the thread was seen with a core, or ready for one.
fn check_run(rows: &str, clock: Clock, cut: Option<Cut>, expected: Expect) {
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
        let (names, count) = name.split_once('*').unwrap_or((name, "1"));
        let frames = Vec::from_iter(names.split('>').map(|name| {
            let is_own = !["lib", "start_thread"].contains(&name);
            let function = profile.function(name, if is_own { file } else { "/lib/a.c" }, "");
            profile.frame(function, 1)
        }));
        let stack = profile.stack(frames.into_iter()).unwrap();
        let labels = profile.labels(&[("pid", process), ("thread", thread)]);
        let span = [from, to].map(|time| time.parse::<i64>().unwrap() * MILLISECOND);
        let (key, time) = (Sample { stack, labels }, span[1] - span[0]);
        if cause == "active" {
            Ledger(&mut profile).active(labels, span, time);
            continue;
        }
        let Ok(parsed) = cause.trim_end_matches('!').parse() else {
            profile.samples.add_samples(key, 100, cpu, time);
            profile.samples.add_time(key, cpu, span, time);
            continue;
        };
        let mut ledger = Ledger(&mut profile);
        let row = ledger.row(stack, labels, parsed);
        ledger.wait(row, span, time, count.parse().unwrap());
        if cause.ends_with('!') {
            ledger.never_came_back(row);
        }
    }
    let clock = Clock {
        elapsed: 1000 * MILLISECOND as u64,
        ..clock
    };
    let root = Path::new("/app");
    settle(
        &mut profile,
        Sampling::of_cpu("cpu"),
        Some(Setting { clock, root, cut }),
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
fn a_childs_work_explains_its_parents_wait_also_before_and_after_it_is_watched() {
    check(
        "9.9 shell process 0 1000, 1.1 work cpu 0 900, 1.1 work active 300 500",
        expect!["shell 100, work 900"],
    );
}

#[test]
fn a_start_that_a_busy_machine_has_drawn_out_is_no_wait() {
    let rows = "1.1 work cpu 500 750, 1.1 work active 500 1000";
    let on_half_a_core = |cpu: u64| {
        let cpu = cpu * MILLISECOND as u64;
        let (ready, busy, cpu) = (cpu, cpu, Some(cpu));
        Clock {
            cpu,
            ready,
            busy,
            ..Clock::default()
        }
    };
    let started = expect!["[start and exit] 250, work 250"];
    check_run(rows, on_half_a_core(500), None, started);
    let waited = expect!["[waiting] 500, work 250"];
    check_run(rows, on_half_a_core(250), None, waited);
}

#[test]
fn what_unwatched_children_lose_to_a_busy_machine_is_not_their_parents_wait() {
    let [cpu, lost] = [300, 600].map(|time| time * MILLISECOND as u64);
    let clock = Clock {
        cpu: Some(cpu),
        ready: lost,
        busy: lost,
        ..Clock::default()
    };
    let rows = "9.9 shell process 0 1000, 1.1 a cpu 0 100, 2.2 b cpu 100 300";
    check_run(rows, clock, None, expect!["a 100, b 200, shell 100"]);
    let alone = "1.1 run process 300 1000, 1.1 work cpu 0 300";
    check_run(alone, clock, None, expect!["run 700, work 300"]);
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

/// The second from 0 on, with a rest of so many milliseconds before it.
fn service(rest: i64, is_joined: bool) -> Option<Cut> {
    Some(Cut {
        spans: [[0, 1000 * MILLISECOND]; 2],
        rest: rest * MILLISECOND,
        is_service: true,
        is_joined,
        is_under_way: false,
    })
}

#[test]
fn under_a_load_what_came_before_or_waited_at_rest_is_left_out() {
    let rows = "1.1 boot cpu -900 -300, 1.1 accept request -300 1200, 1.1 bye cpu 1200 1300, \
                1.2 poller*9 network -300 1200, 1.3 lib>query*9 network 0 600, 1.4 lib>query*9 network 300 1100";
    check_cut(rows, service(200, false), expect![["query 600, query 700"]]);
}

#[test]
fn the_requests_of_other_clients_are_no_background() {
    let rows = "1.1 accept request -300 1200, 1.2 lib>query*40 network -300 1200, 1.3 tidy*40 sleep -300 1200";
    check_cut(rows, service(200, true), expect![["query 1000"]]);
}

#[test]
fn with_no_load_only_a_sure_timer_or_an_endless_wait_is_idle() {
    let rows = "1.1 accept request -300 1000, 1.2 start_thread>timer*20 sleep 0 990, 1.3 start_thread>listener network 0 1000, \
                1.4 lib>handler*20 sleep 0 990, 1.5 awaited*20 sleep 0 990, 1.6 lib>slow network 0 1000, \
                1.7 start_thread>served*20 sleep 0 900, 1.7 start_thread>render cpu 900 1000";
    check_cut(
        rows,
        service(0, true),
        expect![["awaited 990, handler 990, render 100, served 900, slow 1000"]],
    );
}
