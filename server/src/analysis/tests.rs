//! Stacks or a call graph in, figures out.

use expect_test::{Expect, expect};

use super::*;
use crate::render::text::{file_and_line, marked};
use crate::testing::{Folder, check_rows};

const SOURCE: &str = "\
def fib(n):
    a = fib(n - 1)
    return a + library(n)

def main():
    fib(9)
";

fn check_against(profile: &str, baseline: Option<&str>, by: By, expected: Expect) {
    let folder = Folder::with(&[("a.py", SOURCE)]);
    let (placed, baseline) = (
        folder.place(profile),
        baseline.map(|text| folder.place(text)),
    );
    let selection = Selection::new(&placed, None, Vec::new()).unwrap();
    let analysis = Analysis::new(&placed, &selection, baseline.as_deref()).unwrap();
    let row = |row: Row| {
        let name = match (&by, row.file) {
            (By::Line, Some(file)) => file_and_line(file, row.line),
            _ => row.name.to_owned(),
        };
        let (own, total) = (
            marked(row.now.own_estimated, row.now.own),
            marked(row.now.estimated, row.now.total),
        );
        let before = row.before.map(|before| format!(" was={}", before.total));
        format!(
            "{name} self={} own={own} total={total}{}",
            row.now.self_cost,
            before.unwrap_or_default()
        )
    };
    let mut rows: Vec<_> = analysis.rows(&by).unwrap().iter().map(row).collect();
    rows.sort();
    check_rows(rows, expected);
}

fn check(profile: &str, by: By, expected: Expect) {
    check_against(profile, None, by, expected);
}

#[test]
fn recursion_counts_a_sample_once() {
    check(
        "main (a.py:6);fib (a.py:2);fib (a.py:2);fib (a.py:3) 3\n",
        By::Line,
        expect![[r#"
        a.py:2 self=0 own=0 total=3
        a.py:3 self=3 own=3 total=3
        a.py:6 self=0 own=0 total=3
    "#]],
    );
}

#[test]
fn own_cost_has_library_calls_but_not_their_callbacks() {
    let profile = "main (a.py:6);sort 5\nmain (a.py:6);sort;fib (a.py:2) 2\n";
    check(
        profile,
        By::Function,
        expect![[r#"
        fib self=2 own=2 total=2
        main self=0 own=5 total=7
        sort self=5 own=0 total=7
    "#]],
    );
}

/// `fib` costs 10 in its outermost call, and 30 in the calls that it makes to itself.
const RECURSIVE_GRAPH: &str = "\
creator: callgrind-3.19.0
events: Ir
fl=a.py
fn=main
cfn=fib
calls=1 1
6 40
fn=fib
2 10
cfn=fib'2
calls=1 1
2 30
fn=fib'2
2 30
cfn=fib'2
calls=2 1
2 35
totals: 40
";

#[test]
fn a_call_graph_that_marks_recursion_gives_exact_totals() {
    check(
        RECURSIVE_GRAPH,
        By::Line,
        expect![[r#"
        a.py:2 self=40 own=40 total=40
        a.py:6 self=0 own=0 total=40
    "#]],
    );
}

#[test]
fn a_line_of_a_recursive_function_costs_at_least_its_calls_to_another() {
    // Only the inner calls of `fib` reach line 3, and `library` calls back into the cycle.
    let profile = "\
creator: callgrind-3.19.0
events: Ir
fl=a.py
fn=main
cfn=fib
calls=1 1
6 100
fn=fib
2 10
cfn=fib'2
calls=1 1
2 90
fn=fib'2
2 30
cfn=library
calls=5 1
3 70
fn=library
1 60
cfn=fib'2
calls=5 1
1 10
totals: 100
";
    check(
        profile,
        By::Line,
        expect![[r#"
        a.py:1 self=60 own=60 total=70
        a.py:2 self=40 own=40 total=~100
        a.py:3 self=0 own=0 total=~70
        a.py:6 self=0 own=0 total=100
    "#]],
    );
}

#[test]
fn library_cost_in_a_call_graph_is_split_in_proportion_and_marked() {
    let profile = "\
events: Ir
fl=a.py
fn=main
cfl=/usr/lib/sort.c
cfn=sort
calls=1 1
6 100
fn=fib
2 40
fl=/usr/lib/sort.c
fn=sort
1 60
cfl=a.py
cfn=fib
calls=9 1
1 40
";
    check(
        profile,
        By::Function,
        expect![[r#"
        fib self=40 own=40 total=40
        main self=0 own=~60 total=100
        sort self=60 own=0 total=100
    "#]],
    );
}

#[test]
fn a_baseline_keeps_the_rows_that_are_gone() {
    let baseline = "main (a.py:6);fib (a.py:2) 9\nmain (a.py:6);fib (a.py:3) 4\n";
    check_against(
        "main (a.py:6);fib (a.py:2) 5\n",
        Some(baseline),
        By::Line,
        expect![[r#"
        a.py:2 self=5 own=5 total=5 was=9
        a.py:3 self=0 own=0 total=0 was=4
        a.py:6 self=0 own=0 total=5 was=13
    "#]],
    );
}

#[test]
fn a_run_whose_lines_do_not_fit_does_not_differ_from_itself() {
    let profile = "fib (a.py:6) 5\n";
    let expected = expect![[r#"
        a.py:6 self=5 own=5 total=5 was=5
    "#]];
    check_against(profile, Some(profile), By::Line, expected);
}

#[test]
fn closures_are_compared_by_their_place_whichever_of_them_were_sampled() {
    let folder = Folder::with(&[("a.py", "a = lambda: 1\nb = lambda: 2\n")]);
    let old = folder.place("<lambda> (a.py:2) 500\n");
    let new = folder.place("<lambda> (a.py:1) 1\n<lambda> (a.py:2) 500\n");
    let analysis = Analysis::new(&new, &Selection::default(), Some(&old)).unwrap();
    let row = |row: Row| (row.line.unwrap(), row.before.unwrap().total);
    let rows: Vec<_> = analysis
        .rows(&By::Function)
        .unwrap()
        .iter()
        .map(row)
        .collect();
    assert_eq!(rows, [(1, 0), (2, 500)]);
}
