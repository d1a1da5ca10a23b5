//! Stacks that are made from a call graph, against the stacks that the graph was made from.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::Config;

use crate::support::*;

/// Frames from the root, and the cost that ends there.
type Stack = (Vec<String>, i64);

/// The stacks as callgrind records them. With `marks_nesting`, a call below another of the same
/// function has the suffix `'2`.
fn callgrind(stacks: &[Stack], marks_nesting: bool) -> String {
    let mut text = "creator: callgrind-3.19.0\nevents: Ir\nfl=a.c\n".to_owned();
    for (frames, cost) in stacks {
        let name = |at: usize| match marks_nesting && frames[..at].contains(&frames[at]) {
            true => format!("{}'2", frames[at]),
            false => frames[at].clone(),
        };
        for at in 1..frames.len() {
            text += &format!(
                "fn={}\ncfn={}\ncalls=1 1\n1 {cost}\n",
                name(at - 1),
                name(at)
            );
        }
        text += &format!("fn={}\n1 {cost}\n", name(frames.len() - 1));
    }
    text
}

/// The stacks as cProfile records them: a function or a call counts once a stack.
fn pstats(stacks: &[Stack]) -> Vec<u8> {
    let key = |name: &str| {
        let name = [b"z", &[name.len() as u8][..], name.as_bytes()].concat();
        [&b")\x03z\x04a.pyi\x01\0\0\0"[..], &name].concat()
    };
    let count = |count: usize| [&b"i"[..], &(count as u32).to_le_bytes()].concat();
    let time = |cost: i64| [&b"g"[..], &(cost as f64 / 1e9).to_le_bytes()].concat();
    let mut file = b"{".to_vec();
    for (name, total) in totals(stacks) {
        let frames = stacks.iter().flat_map(|(frames, _)| frames);
        let outermost = stacks.iter().filter(|stack| stack.0.contains(&name));
        file.extend(key(&name));
        file.extend(b")\x05");
        file.extend(count(outermost.count()));
        file.extend(count(frames.filter(|&frame| *frame == name).count()));
        file.extend(time(self_costs(stacks).get(&name).copied().unwrap_or(0)));
        file.extend(time(total));
        file.push(b'{');
        for (call, cost) in calls(stacks).iter().filter(|(call, _)| call[1] == name) {
            let figures = [count(1), count(1), time(0), time(*cost)].concat();
            file.extend([&key(&call[0])[..], b")\x04", &figures].concat());
        }
        file.push(b'0');
    }
    file.push(b'0');
    file
}

/// The cost of the stacks that have each key.
fn sum_by<K: Ord>(stacks: &[Stack], keys: impl Fn(&[String]) -> BTreeSet<K>) -> BTreeMap<K, i64> {
    let mut sums = BTreeMap::new();
    for (frames, cost) in stacks {
        for key in keys(frames) {
            *sums.entry(key).or_default() += cost;
        }
    }
    sums
}

fn totals(stacks: &[Stack]) -> BTreeMap<String, i64> {
    sum_by(stacks, |frames| frames.iter().cloned().collect())
}

fn self_costs(stacks: &[Stack]) -> BTreeMap<String, i64> {
    sum_by(stacks, |frames| {
        frames.last().into_iter().cloned().collect()
    })
}

fn roots(stacks: &[Stack]) -> BTreeMap<String, i64> {
    sum_by(stacks, |frames| [frames[0].clone()].into())
}

fn calls(stacks: &[Stack]) -> BTreeMap<Vec<String>, i64> {
    sum_by(stacks, |frames| frames.windows(2).map(Vec::from).collect())
}

fn parse(folded: &str) -> Vec<Stack> {
    let stack = |row: &str| {
        let (frames, cost) = row.trim().rsplit_once(' ').unwrap();
        let name = |frame: &str| frame.split(' ').next().unwrap().to_owned();
        (frames.split(';').map(name).collect(), cost.parse().unwrap())
    };
    folded.lines().map(stack).collect()
}

fn unfold(profile: impl AsRef<[u8]>) -> Vec<Stack> {
    let workspace = Workspace::empty();
    parse(&(workspace.write("profile", profile)).run("export profile --to folded -o -"))
}

/// Holds what is made of each kind of graph to the truth, with the totals of the `exact` functions.
#[track_caller]
fn check(truth: &[Stack], exact: impl Fn(&str) -> bool) {
    let graphs = [
        ("callgrind", callgrind(truth, true).into_bytes()),
        ("cProfile", pstats(truth)),
    ];
    for (kind, graph) in graphs {
        let made = unfold(graph);
        assert_eq!(self_costs(&made), self_costs(truth), "{kind}");
        assert_eq!(roots(&made), roots(truth), "{kind}");
        let recorded = calls(truth);
        assert!(
            calls(&made).keys().all(|call| recorded.contains_key(call)),
            "{kind}: {made:?}"
        );
        let exact_totals =
            |stacks| Vec::from_iter(totals(stacks).into_iter().filter(|(name, _)| exact(name)));
        assert_eq!(exact_totals(&made), exact_totals(truth), "{kind}: {made:?}");
    }
}

#[test]
fn a_nested_import_stays_under_the_function_that_imports() {
    let truth = "exec;app;main 10
        exec;app;import;load;exec;light 5
        exec;app;main;import;load 3
        exec;app;main;import;load;exec;heavy 30
        exec;app;main;import;load;exec;heavy;import;load;exec;inner 40";
    check(&parse(truth), |name| name != "load");
}

#[test]
fn functions_that_call_each_other_keep_their_totals() {
    let truth = "main;a 1\nmain;a;b 2\nmain;a;b;c 4\nmain;a;b;c;a 80\nmain;a;b;c;a;b;leaf 160";
    check(&parse(truth), |_| true);
    let made = unfold(callgrind(&parse("main;a;b;a;b;a 9"), false));
    assert_eq!(made, parse("main;a;b;a 9"));
}

#[test]
fn a_function_is_a_root_for_the_part_that_no_call_explains() {
    check(&parse("main;work;leaf 70\nwork;leaf 30"), |_| true);
    check(&parse("main;a;b;a 70\na;b;a 30\na 5"), |_| true);
}

#[test]
fn small_calls_keep_their_callers_beside_a_large_one() {
    let small =
        (0..300).map(|index| format!("main;small;f{index};shared 1\nmain;large;f{index} 2\n"));
    let truth = String::from_iter(small) + "main;large;shared 900000000";
    check(&parse(&truth), |_| true);
}

#[test]
fn a_path_that_is_too_deep_keeps_its_root_and_its_last_function() {
    let frames = Vec::from_iter((0..2000).map(|depth| format!("f{depth}")));
    let made = unfold(callgrind(&[(frames.clone(), 7)], true));
    assert_eq!(made, [([&frames[..500], &frames[1999..]].concat(), 7)]);
}

/// Whether a function can reach itself by the calls of some stacks.
fn is_on_cycle(stacks: &[Stack], name: &str) -> bool {
    let calls = calls(stacks);
    let mut reached = BTreeSet::new();
    let mut pending = vec![name];
    while let Some(caller) = pending.pop() {
        let callees = calls.keys().filter(|call| call[0] == caller);
        pending.extend(
            callees
                .map(|call| &*call[1])
                .filter(|&callee| reached.insert(callee)),
        );
    }
    reached.contains(name)
}

proptest! {
    #![proptest_config(Config { cases: 60, ..seeded() })]

    #[test]
    fn any_stacks_keep_their_root_and_the_totals_outside_cycles(
        rows in vec((vec("[a-l]", 0..6), 1..1_000_000_i64), 1..10),
    ) {
        let under_main = |(frames, cost)| ([vec!["main".to_owned()], frames].concat(), cost);
        let truth = Vec::from_iter(rows.into_iter().map(under_main));
        check(&truth, |name| !is_on_cycle(&truth, name));
    }

    /// Each module runs once, under an earlier one, and all are on the cycle through `exec`.
    #[test]
    fn any_tree_of_imports_keeps_the_total_of_each_module(
        modules in vec((any::<prop::sample::Index>(), 1..1_000_000_i64, 1..1000_i64), 1..12),
    ) {
        let mut paths = vec!["exec;module0".to_owned()];
        let mut rows = "exec 1\nexec;module0 1\n".to_owned();
        for (parent, cost, overhead) in modules {
            let loading = format!("{};import;load", parent.get(&paths));
            let path = format!("{loading};exec;module{}", paths.len());
            rows += &format!("{loading} {overhead}\n{path} {cost}\n");
            paths.push(path);
        }
        check(&parse(&rows), |name| name.starts_with("module"));
    }
}
