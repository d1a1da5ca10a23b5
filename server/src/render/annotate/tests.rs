//! A call graph and some flags in, the list of functions out.

use expect_test::{Expect, expect};

use super::*;
use crate::testing::{Folder, check_rows};

/// `main` and `helper` both call `leaf`.
const PROFILE: &str = "\
events: Ir
fl=a.c
fn=main
1 10
cfn=helper
calls=1 5
2 50
cfn=leaf
calls=4 9
3 40
fn=helper
5 20
cfn=leaf
calls=3 9
6 30
fn=leaf
9 70
";

fn check(options: Options, expected: Expect) {
    let placed = Folder::with(&[]).place(PROFILE);
    let mut out = Vec::new();
    let options = Options {
        show: vec![0],
        sort: vec![(0, 100.0)],
        ..options
    };
    write(
        &placed,
        &Selection::new(&placed, None, Vec::new()).unwrap(),
        &options,
        &mut out,
    )
    .unwrap();
    let report = String::from_utf8(out).unwrap();
    let list = report.rsplit(page::RULE).next().unwrap();
    check_rows(
        list.trim().lines().map(|row| row.trim().to_owned()),
        expected,
    );
}

#[test]
fn functions_are_listed_by_self_cost() {
    check(
        Options::default(),
        expect![[r#"
         70  a.c:leaf
         20  a.c:helper
         10  a.c:main
    "#]],
    );
}

#[test]
fn inclusive_costs_have_the_callees() {
    check(
        Options {
            inclusive: true,
            ..Options::default()
        },
        expect![[r#"
            100  a.c:main
            70  a.c:leaf
            50  a.c:helper
        "#]],
    );
}

#[test]
fn a_tree_has_callers_above_and_callees_below() {
    check(
        Options {
            callers: true,
            callees: true,
            ..Options::default()
        },
        expect![[r#"
         40  < a.c:main (4x)
         30  < a.c:helper (3x)
         70  *  a.c:leaf

         50  < a.c:main (1x)
         20  *  a.c:helper
         30  >   a.c:leaf (3x)

         10  *  a.c:main
         50  >   a.c:helper (1x)
         40  >   a.c:leaf (4x)
    "#]],
    );
}
