//! A small program and its folded stacks in, what the editor would draw out.

mod screen;

use expect_test::{Expect, expect};

use super::*;
use crate::analysis::Direction;
use crate::analysis::view::Ranking;
use crate::queries::{Query, SavedFiles, TreeShape};
use crate::testing::{Folder, check_rows};

const SOURCE: &str = "\
def parse(text):
    words = text.split()
    return sorted(words)

def main():
    parse('b a')
    print('done')
";

const PROFILE: &str = "\
main (app.py:6);parse (app.py:2) 200
main (app.py:6);parse (app.py:3) 100
main (app.py:6);parse (app.py:3);sorted (/usr/lib/python3.12/sort.py:9) 500
main (app.py:7) 199
main (app.py:5) 1
";

/// `parse` was slower, and `main` faster.
const BASELINE: &str = "\
main (app.py:6);parse (app.py:2) 800
main (app.py:6);parse (app.py:3) 600
main (app.py:7) 50
";

/// A workspace and a snapshot of it. Files may be edited before a query is made.
struct Fixture(Folder, std::sync::Arc<crate::engine::Snapshot>);

impl Fixture {
    fn new(settings: &str, baseline: Option<&str>) -> Self {
        let folder = Folder::with(&[("app.py", SOURCE), ("profhint.toml", settings)]);
        let snapshot = folder.snapshot(PROFILE, baseline);
        Self(folder, snapshot)
    }

    fn query(&self) -> Words {
        Words(Query::new(
            self.1.clone(),
            Some(self.0.root.join("app.py")),
            SavedFiles,
        ))
    }

    fn check_hints(&self, expected: Expect) {
        let hints = self.query().hints(1..=u32::MAX);
        check_rows(
            hints
                .iter()
                .map(|hint| format!("{}: {}", hint.line, hint.label)),
            expected,
        );
    }

    fn check_list(&self, ranking: Ranking, expected: Expect) {
        check_rows(self.query().ranked(ranking).iter().map(entry), expected);
    }
}

fn entry(entry: &Entry) -> String {
    format!("{}  [{}]", entry.label, entry.description)
}

#[test]
fn a_line_below_the_least_share_has_no_hint() {
    Fixture::new("", None).check_hints(expect![[r#"
        2: 20.0%
        3: 60.0%
        6: 80.0%
        7: 19.9%
    "#]]);
}

#[test]
fn a_hint_can_be_a_part_of_its_function() {
    Fixture::new("relativeTo = 'function'\ndisplay = 'both'", None).check_hints(expect![[r#"
        2: 25.0% 200
        3: 75.0% 600
        6: 80.0% 800
        7: 19.9% 199
    "#]]);
}

#[test]
fn hints_follow_edits_and_an_edited_line_says_so() {
    let fixture = Fixture::new("", None);
    fixture.0.write(
        "app.py",
        &format!("import os\n\n{}", SOURCE.replace("split()", "split(' ')")),
    );
    fixture.check_hints(expect![[r#"
        4: 20.0% stale
        5: 60.0%
        8: 80.0%
        9: 19.9%
    "#]]);
}

#[test]
fn with_a_baseline_a_hint_gives_the_change_in_cost() {
    Fixture::new("", Some(BASELINE)).check_hints(expect![[r#"
        2: 20.0% (−75%)
        3: 60.0%
        6: 80.0% (−43%)
        7: 19.9% (+298%)
    "#]]);
}

#[test]
fn a_function_that_no_longer_costs_anything_keeps_a_lens_with_its_gain() {
    let folder = Folder::with(&[("app.py", SOURCE)]);
    let snapshot = folder.snapshot("main (app.py:7) 50\n", Some(BASELINE));
    let lenses = Fixture(folder, snapshot).query().lenses();
    let rows = lenses
        .iter()
        .map(|lens| format!("{}: {}", lens.line, lens.title));
    check_rows(
        rows,
        expect![[r#"
            1: 0.0% self (−1.40k)
            5: 100.0% self
        "#]],
    );
}

#[test]
fn the_summary_of_a_run_has_the_hottest_lines_and_then_the_functions_that_changed() {
    let summary = Fixture::new("", Some(BASELINE)).query().summary_of_run(80);
    check_rows(
        [summary],
        expect![[r#"
            Run @: 1,000 samples
            Against 1,450 in the previous run (just now): −31%

            Hottest lines
              60.0%      ≈  app.py:3  return sorted(words)
              20.0%   −75%  app.py:2  words = text.split()
              19.9%  +298%  app.py:7  print('done')

            Gains
              −43%  −600  app.py:1  parse

            Losses
              +300%  +150  app.py:5  main
        "#]],
    );
}

#[test]
fn each_function_has_a_lens() {
    let lenses = Fixture::new("", None).query().lenses();
    check_rows(
        lenses
            .iter()
            .map(|lens| format!("{}: {}", lens.line, lens.title)),
        expect![[r#"
            1: 80.0% total
            5: 100.0% total
        "#]],
    );
}

#[test]
fn a_hover_tells_self_from_own_and_names_the_calls() {
    let fixture = Fixture::new("", None);
    assert_eq!(fixture.query().hover(4, Markup::Plain), None);
    check_rows(
        fixture.query().hover(3, Markup::Plain),
        expect![[r#"
            60.0% total · 10.0% self in parse

            - samples: 600 (60.0%) total, 100 self

            Hottest path
             100.0% main
              80.0% └ parse  ◀
              50.0%  └ sorted

            Callees
            - 50.0% sorted

            Callers
            - 80.0% main · app.py:6

            From profile
        "#]],
    );
}

#[test]
fn the_hottest_are_ranked_by_own_cost_which_includes_library_calls() {
    let fixture = Fixture::new("", None);
    fixture.check_list(
        Ranking::HottestLines,
        expect![[r#"
        60.0%  return sorted(words)  [app.py:3]
        20.0%  words = text.split()  [app.py:2]
        19.9%  print('done')  [app.py:7]
        0.1%  def main():  [app.py:5]
    "#]],
    );
    fixture.check_list(
        Ranking::HottestFunctions,
        expect![[r#"
        80.0% (80.0% total)  parse  [app.py:1]
        20.0% (100.0% total)  main  [app.py:5]
    "#]],
    );
}

#[test]
fn gains_and_losses_leave_out_a_line_whose_own_cost_stayed() {
    let fixture = Fixture::new("", Some(BASELINE));
    fixture.check_list(
        Ranking::Gains,
        expect![[r#"
            −43%, −600  parse  [app.py:1]
            −75%, −600  words = text.split()  [app.py:2]
        "#]],
    );
    fixture.check_list(
        Ranking::Losses,
        expect![[r#"
            new, +500  sorted  [/usr/lib/python3.12/sort.py]
            +300%, +150  main  [app.py:5]
            +298%, +149  print('done')  [app.py:7]
        "#]],
    );
}

#[test]
fn a_call_into_a_library_leads_to_the_calling_line() {
    let calls = Fixture::new("", None)
        .query()
        .calls(2, Neighbours::Both)
        .unwrap();
    check_rows(
        calls.iter().map(entry),
        expect![[r#"
        ← 80.0%  main  [app.py:6]
        → 50.0%  sorted  [app.py:3]
    "#]],
    );
}

#[test]
fn a_selection_counts_each_sample_once() {
    let selection = Fixture::new("", None).query().selection(&[2..=6]).unwrap();
    assert_eq!(
        (
            selection.cost.self_cost,
            selection.cost.own,
            selection.cost.total
        ),
        (301, 801, Some(801))
    );
}

/// The rows of the whole tree, as an editor gets them.
fn tree_rows(query: &Query) -> Vec<serde_json::Value> {
    let shape = TreeShape {
        root: None,
        direction: Direction::Callees,
        libraries: crate::analysis::Libraries::Shown,
        is_compared: false,
        min_share: 0.0,
        levels: None,
    };
    let breakdown = query.breakdown();
    let pane = panes::tree(&breakdown, shape, &|at| Some(at?.line)).unwrap();
    serde_json::from_value(serde_json::to_value(pane).unwrap()["rows"].take()).unwrap()
}

#[test]
fn the_tree_is_in_reading_order() {
    let rows = tree_rows(&Fixture::new("", None).query());
    let row = |row: &serde_json::Value| {
        let [name, text] = ["name", "text"].map(|key| row[key].as_str().unwrap());
        format!(
            "{}{name} {text}",
            "  ".repeat(row["depth"].as_u64().unwrap() as usize)
        )
    };
    check_rows(
        rows.iter().map(row),
        expect![[r#"
        main 100.0% · 1.00k
          parse 80.0% · 800
            sorted 50.0% · 500
    "#]],
    );
}
