//! Two versions of a file in, the place of each old line out. `?` is stale, and `-` is gone.

use std::sync::Arc;

use super::{LineMap, lines};
use crate::model::{ProfiledText, Source, TextOrigin};

fn source(file: &str, old: &str) -> Source {
    Source {
        path: file.into(),
        text: Arc::new(ProfiledText {
            content: old.to_owned(),
            origin: TextOrigin::FirstRead,
        }),
        recorded_as: Vec::new(),
        external: false,
        shifted: false,
        maybe_shifted: Vec::new(),
        generated: Vec::new(),
        strays: Vec::new(),
    }
}

fn follow(file: &str, old: &str, new: &str) -> LineMap {
    LineMap::new(&source(file, old), new)
}

#[track_caller]
fn check(file: &str, old: &[&str], new: &[&str], wanted: &str) {
    let (old, new) = (old.concat(), new.concat());
    let map = follow(file, &old, &new);
    let show = |line| {
        map.now(line).map_or("-".to_owned(), |now| {
            format!("{}{}", now.line, if now.stale { "?" } else { "" })
        })
    };
    let places: Vec<_> = (1..=old.lines().count() as u32).map(show).collect();
    assert_eq!(places.join(" "), wanted);
}

const SUM: &str = "int sum(int n) {\n  int s = 0;\n  while (n--) s += n;\n  return s;\n}\n";
const OTHER: &str = "int other(void) {\n  return spin();\n}\n";
const RUN: &str = "  def run(self):\n    start()\n    spin(1)\n";

/// `SUM` under another name, with another loop.
fn variant(name: &str) -> String {
    SUM.replace("sum", name).replace("s += n", "s += 2 * n")
}

#[test]
fn lines_move_change_and_go() {
    check(
        "a",
        &["a();\nb();\nc();\n"],
        &["// é\r\n\r\n  a();\r\nc();\r\n"],
        "3 - 4",
    );
    check(
        "a",
        &["x = f(1);\ny = g(2);\n"],
        &["note();\nx = f(1, 5);\nmore();\ny = g(2);\n"],
        "2? 4",
    );
    check(
        "a",
        &["a();\nslow(x);\nb();\n"],
        &["a();\nquick = 1;\nb();\n"],
        "1 2? 3",
    );
}

#[test]
fn a_moved_block_keeps_its_lines_in_any_language() {
    let (f, g) = (
        "f() {\none();\n}\n",
        "g() {\ntwo();\nthree();\nfour();\n}\n",
    );
    check("a", &[f, g], &[g, f], "6 7 8 1 2 3 4 5");
}

#[test]
fn a_form_feed_ends_no_line() {
    assert_eq!(lines("a\x0cb\u{2028}c\rd\r\ne").count(), 3);
}

#[test]
fn a_copy_gets_nothing() {
    let (copy, include) = (variant("fast"), "#include <a.h>\n");
    check(
        "a.c",
        &[SUM, OTHER],
        &[include, SUM, &copy, OTHER],
        "2 3 4 5 6 12 13 14",
    );
    check(
        "a.c",
        &[SUM, OTHER],
        &[&copy, SUM, OTHER, include],
        "6 7 8 9 10 11 12 13",
    );
}

#[test]
fn a_changed_function_keeps_its_cost_from_a_faithful_copy() {
    let (changed, copy) = (variant("sum"), SUM.replace("sum", "slow"));
    check("a.c", &[SUM], &[&changed, &copy], "1 2 3? 4 5");
    check("a.c", &[SUM], &[&copy, &changed], "6 7 8? 9 10");
}

#[test]
fn a_deleted_function_leaves_nothing_to_its_neighbour() {
    let (twin, changed) = (SUM.replace("sum", "twin"), variant("twin"));
    check("a.c", &[SUM, &twin], &[&changed], "- - - - - 1 2 3? 4 5");
    check("a.c", &[&twin, SUM], &["\n", &twin], "2 3 4 5 6 - - - - -");
    check(
        "a.c",
        &[OTHER],
        &["int fresh(void) {\n  return 0;\n}\n"],
        "- - -",
    );
}

#[test]
fn similar_functions_change_places() {
    let twin = variant("twin");
    check("a.c", &[SUM, &twin], &[&twin, SUM], "6 7 8 9 10 1 2 3 4 5");
}

#[test]
fn a_renamed_function_is_known_by_its_body() {
    let renamed = SUM.replace("sum", "total");
    check("a.c", &[SUM, OTHER], &[OTHER, &renamed], "4? 5 6 7 8 1 2 3");
    check("a.c", &[SUM], &[&variant("fast"), &renamed], "6? 7 8 9 10");
    let fib = "def fib(n):\n  return n if n < 2 else fib(n - 1) + fib(n - 2)\n";
    check("a.py", &[fib], &[&fib.replace("fib", "f")], "1? 2?");
}

#[test]
fn overloads_are_told_apart_by_their_parameters() {
    let overload = SUM.replace("(int n)", "(long n)");
    check("a.cc", &[SUM], &[&overload, &variant("sum")], "6 7 8? 9 10");
    check(
        "a.cc",
        &[SUM, &overload],
        &[&overload],
        "- - - - - 1 2 3 4 5",
    );
    check("a.cc", &[SUM], &[&overload], "1? 2 3 4 5");
}

#[test]
fn equal_names_are_told_apart_by_their_scopes() {
    let (a, b, changed) = ("class A:\n", "class B:\n", RUN.replace('1', "2"));
    check("a.py", &[a, RUN], &[a, &changed, b, RUN], "1 2 3 4?");
    check(
        "a.py",
        &[a, RUN, b, RUN],
        &[b, RUN, a, RUN],
        "5 6 7 8 1 2 3 4",
    );
    check(
        "a.py",
        &[a, RUN, b, &changed],
        &[b, RUN],
        "- - - - 1 2 3 4?",
    );
}

#[test]
fn a_nested_function_is_one_of_its_own() {
    let (outer, end) = ("def outer():\n", "  run(0)\n");
    let (changed, copy) = (RUN.replace('1', "2"), RUN.replace("run", "walk"));
    check(
        "a.py",
        &[outer, RUN, end],
        &[outer, &changed, &copy, end],
        "1 2 3 4? 8",
    );
    check(
        "a.py",
        &[outer, "  spin(1)\n", end],
        &[outer, RUN, end],
        "1 - 5",
    );
}

#[test]
fn top_level_code_stays_outside_functions() {
    let (top, main) = ("start()\nspin(1)\n", "def main():\n  start()\n  spin(1)\n");
    check("a.py", &[top], &[main, top, "main()\n"], "4 5");
    check("a.py", &[top], &[main], "- -");
}

#[test]
fn a_macro_does_not_take_the_line_after_it() {
    let twice = "#define TWICE(x) (2 * (x))\n";
    check(
        "a.c",
        &[twice, SUM],
        &[&variant("sum"), twice],
        "6 1 2 3? 4 5",
    );
}

/// At each keystroke, every old line is where it was, or below what has been typed.
#[test]
fn nothing_jumps_or_vanishes_while_code_is_typed() {
    let script = "function a(n) {\n  spin(n);\n  return n;\n}\nfor (;;) {\n  a(1);\n}\n";
    let python = "class A:\n  def a(self):\n    spin()\n    rest()\n  def b(self):\n    a()\nA()\n";
    let c = [SUM, OTHER].concat();
    for (file, old, line, typed) in [
        ("a.c", &*c, 2, "  if (n > sum(1)) {\n    puts(\"{\");\n  }"),
        ("a.c", &c, 2, "#ifdef X\n/* so */\n#endif"),
        ("a.c", &c, 5, "int fresh(int k) {\n  return other();\n}"),
        ("a.c", &c, 0, "struct s {\n  int sum;\n};"),
        ("a.js", script, 4, "function b(k) {\n  return `${a(k)}`;\n}"),
        ("a.js", script, 0, "const b = (k) => {\n  a([k]);\n};"),
        ("a.py", python, 3, "    x = (1,\n2)"),
        (
            "a.py",
            python,
            4,
            "  def c(self):\n    \"\"\"So.\"\"\"\n    b([1])",
        ),
    ] {
        let rows: Vec<_> = old.split_inclusive('\n').collect();
        for typed in (0..=typed.len()).map(|length| &typed[..length]) {
            let new = [&rows[..line].concat(), typed, "\n", &rows[line..].concat()].concat();
            let (map, added) = (follow(file, old, &new), lines(typed).count());
            // One closing bracket is as good as another.
            for row in (0..rows.len()).filter(|&row| rows[row] != "}\n") {
                let wanted = row + 1 + if row < line { 0 } else { added };
                let now = map
                    .now(row as u32 + 1)
                    .map(|now| (now.line as usize, now.stale));
                assert_eq!(now, Some((wanted, false)), "{new}");
            }
        }
    }
}

#[test]
fn a_header_that_is_being_retyped_keeps_its_body() {
    for header in [
        "int (int n) {",
        "int sum(int n {",
        "int sum(int n)",
        "int su",
    ] {
        let new = SUM.replace("int sum(int n) {", header);
        check("a.c", &[SUM, OTHER], &[&new, OTHER], "1? 2 3 4 5 6 7 8");
    }
}

#[test]
fn typing_shifts_a_map_to_what_a_whole_comparison_gives() {
    let mut text = [SUM, OTHER].concat();
    let source = source("a.c", &text);
    let mut map = LineMap::new(&source, &text);
    for (old, new) in [
        ("s += n;", "s += nn;"),
        ("s += nn;", "s += n;"),
        ("= 0;\n", "= 0;\n  \n"),
        ("int sum", "// adds\nint sum"),
        ("  return s;\n", ""),
        ("  return spin", "    return spin"),
    ] {
        let after = text.replace(old, new);
        map = (map.after_typing(&source, &(*text).into(), &(*after).into())).unwrap();
        assert_eq!(map, LineMap::new(&source, &after), "{after}");
        text = after;
    }
    let swapped = [OTHER, SUM].concat();
    assert!((map.after_typing(&source, &text.into(), &swapped.into())).is_none());
}

#[test]
fn a_wrapped_line_is_where_it_starts_and_a_deleted_one_leaves_nothing_on_its_brace() {
    check(
        "a",
        &[
            "for (var c; t.type != end;) {\nif (t.type == a || t.type == b) {\nold = e.p; e.p = -1;\n",
        ],
        &[
            "for (\nvar c;\nt.type != end;\n) {\nif (\nt.type == a ||\nt.type == b\n) {\n",
            "old =\ne.p;\ne.p = -1;\n",
        ],
        "1? 5? 9?",
    );
    check(
        "a",
        &["a();\nif (slow) {\nb();\n"],
        &["a();\n{\nb();\n"],
        "1 - 3",
    );
}

#[test]
fn a_line_that_lost_its_opening_brace_is_where_its_statement_is() {
    check(
        "a",
        &["if (a == b)\n{ go(1); }\n"],
        &["if (a == b) {\ngo(1);\n}\n"],
        "1? 2?",
    );
}
