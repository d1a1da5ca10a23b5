//! A profile of each runtime in, a file as the editor would draw it out.

use std::collections::BTreeMap;

use expect_test::{Expect, expect};
use serde_json::json;

use super::tree_rows;
use crate::analysis::view::Ranking;
use crate::queries::{Query, SavedFiles};
use crate::render::{Markup, Status, Words};
use crate::testing::{Folder, check_rows, showing};

/// A workspace, with its first file open.
struct Screen {
    query: Words,
    source: String,
    advice: Vec<String>,
    _folder: Folder,
}

impl Screen {
    fn new(files: &[(&str, &str)], profile: &str) -> Self {
        let folder = Folder::with(files);
        let snapshot = folder.snapshot(profile, None);
        let status = serde_json::to_value(Status::new(Some(&showing(&snapshot)), false)).unwrap();
        Self {
            query: Words(Query::new(
                snapshot,
                Some(folder.root.join(files[0].0)),
                SavedFiles,
            )),
            source: files[0].1.to_owned(),
            advice: serde_json::from_value(status["advice"].clone()).unwrap(),
            _folder: folder,
        }
    }

    /// Each line that has a `[lens]` or a hint, and then the advice.
    fn check(&self, expected: Expect) {
        let mut marks = BTreeMap::<u32, String>::new();
        for lens in self.query.lenses() {
            *marks.entry(lens.line).or_default() += &format!("  [{}]", lens.title);
        }
        for hint in self.query.hints(1..=u32::MAX) {
            *marks.entry(hint.line).or_default() += &format!("  {}", hint.label);
        }
        let code: Vec<_> = self.source.lines().map(str::trim).collect();
        let row = |(line, marks)| format!("{}{marks}", code[line as usize - 1]);
        let advice = self.advice.iter().flat_map(|advice| advice.split("; "));
        let advice = advice.map(|part| format!("! {part}"));
        check_rows(marks.into_iter().map(row).chain(advice), expected);
    }
}

fn check(file: (&str, &str), profile: &str, expected: Expect) {
    Screen::new(&[file], profile).check(expected);
}

const JAVA: &str = "\
package demo;
class Oven {
  static {
    preheat();
  }
  Oven() {
    light();
  }
  int heat(int degrees) {
    return degrees;
  }
  int heat(String level) {
    return 1;
  }
  void bake() {
    run(new Runnable() {
      public void run() {
        turn();
      }
    });
    trays.forEach(tray -> {
      fill(tray);
    });
  }
}
";

#[test]
fn a_line_finds_each_kind_of_java_method() {
    let profile = "\
demo/Oven.<clinit>:4 5
demo/Oven.<init>:7 10
demo/Oven.heat:10 15
demo/Oven.heat:13 20
demo/Oven.bake:16;demo/Oven$1.run:18 24
demo/Oven.bake:21;demo/Oven.lambda$bake$0:22 26
";
    check(
        ("demo/Oven.java", JAVA),
        profile,
        expect![[r#"
            static {  [5.0% total]
            preheat();  5.0%
            Oven() {  [10.0% total]
            light();  10.0%
            int heat(int degrees) {  [15.0% total]
            return degrees;  15.0%
            int heat(String level) {  [20.0% total]
            return 1;  20.0%
            void bake() {  [50.0% total]
            run(new Runnable() {  24.0%
            public void run() {  [24.0% total]
            turn();  24.0%
            trays.forEach(tray -> {  [lambda in bake · 26.0% total]  26.0%
            fill(tray);  26.0%
        "#]],
    );
}

#[test]
fn a_descriptor_tells_overloads_apart() {
    let profile = "run;demo/Oven.heat(I)I 7\nrun;demo/Oven.heat(Ljava/lang/String|)I 3\n";
    check(
        ("demo/Oven.java", JAVA),
        profile,
        expect![[r#"
            int heat(int degrees) {  [70.0% total]
            int heat(String level) {  [30.0% total]
        "#]],
    );
}

#[test]
fn overloads_that_nothing_tells_apart_are_reported() {
    let profile = "demo/Oven.bake;demo/Oven.heat 7\ndemo/Oven.bake 3\n";
    check(
        ("demo/Oven.java", JAVA),
        profile,
        expect![[r#"
            void bake() {  [100.0% total]
            ! 70% is in functions that fit several definitions, such as demo/Oven.heat, and no line says which ran
            ! record it with lines
        "#]],
    );
}

const PYTHON: &str = "\
import os

def squares(n):
    return [i * i
            for i in range(n)]

def order(words):
    return sorted(
        words, key=lambda word: word[::-1])

order(squares(9))
";

#[test]
fn module_code_comprehensions_and_lambdas_are_the_users() {
    let profile = "\
<module> (a.py:11);squares (a.py:4);<listcomp> (a.py:5) 5
<module> (a.py:11);order (a.py:8);order.<locals>.<lambda> (a.py:9) 4
<module> (a.py:11) 1
";
    let screen = Screen::new(&[("a.py", PYTHON)], profile);
    screen.check(expect![[r#"
        def squares(n):  [50.0% total]
        return [i * i  [<listcomp> in squares · 50.0% total]  50.0%
        for i in range(n)]  50.0%
        def order(words):  [40.0% total]
        return sorted(  40.0%
        words, key=lambda word: word[::-1])  [<lambda> in order · 40.0% total]  40.0%
        order(squares(9))  [<module> in a.py · 100.0% total]  100.0%
    "#]]);
    let tree = tree_rows(&screen.query);
    let has_place = |index: usize| !tree[index]["location"].is_null();
    assert_eq!((0..tree.len()).filter(|&row| has_place(row)).count(), 5);
}

#[test]
fn lines_that_only_say_where_functions_start_get_no_hints() {
    let profile = "<module> (a.py:1);squares (a.py:3) 6\n<module> (a.py:1);order (a.py:7) 4\n";
    check(
        ("a.py", PYTHON),
        profile,
        expect![[r#"
            import os  [<module> in a.py · 100.0% total]
            def squares(n):  [60.0% total]
            def order(words):  [40.0% total]
        "#]],
    );
}

#[test]
fn a_library_module_stays_off_the_users_namesake() {
    let files = [
        ("game/random.py", "def shuffle(deck):\n    return deck\n"),
        ("a.py", PYTHON),
    ];
    let profile = "<module> (a.py:11);order (a.py:8);Random.shuffle (random.py:2) 1\n";
    Screen::new(&files, profile).check(expect![""]);
}

const GO: &str = "\
package stock

func Sort(keys []int) {
\tslices.SortFunc(keys, func(a, b int) int {
\t\treturn a%7 - b%7
\t})
}
";

#[test]
fn a_go_closure_has_a_short_name_and_the_runtime_is_a_library() {
    let sort = "example.com/shop/v2.Sort (/ci/stock.go:4)";
    let profile = format!(
        "{sort};example.com/shop/v2.Sort.func1 (/ci/stock.go:5) 6
{sort};runtime.mallocgc (/opt/sdk/src/runtime/malloc.go:9) 1
{sort};runtime.memmove (/opt/sdk/src/runtime/memmove_amd64.s:9) 3\n"
    );
    check(
        ("stock.go", GO),
        &profile,
        expect![[r#"
            func Sort(keys []int) {  [100.0% total]
            slices.SortFunc(keys, func(a, b int) int {  [closure in Sort · 60.0% total]  100.0%
            return a%7 - b%7  60.0%
        "#]],
    );
}

#[test]
fn ruby_has_class_methods_and_lends_a_method_the_lines_of_a_block() {
    let source = "\
class Cart
  MIX = lambda do |n|
    n.times { }
  end

  def self.total(n)
    MIX.call(n)
  end
end
";
    let profile = "\
events: wall_time

fl=
fn=Integer::times
0 60

fl=/ci/cart.rb
fn=Cart::total^
6 40
cfl=
cfn=Integer::times
calls=1 3
3 60
";
    check(
        ("cart.rb", source),
        profile,
        expect![[r#"
            def self.total(n)  [100.0% total]
        "#]],
    );
}

const C: &str = "\
static int mix(int h) {
  return h * 31;
}

int pairs(int n) {
  int sum = 0;
  while (n--)
    sum += mix(n);
  return sum;
}

int main(void) {
  return pairs(9);
}
";

#[test]
fn a_vtune_line_belongs_to_the_function_that_holds_it() {
    let report = "Source File,Source Line,CPU Time\na.c,8,0.6\na.c,7,0.1\na.c,2,0.3\n";
    let screen = Screen::new(&[("a.c", C)], report);
    screen.check(expect![[r#"
        static int mix(int h) {  [30.0% self]
        return h * 31;  30.0%
        int pairs(int n) {  [70.0% self]
        while (n--)  10.0%
        sum += mix(n);  60.0%
        ! the profile is flat, so it has self costs only
        ! `vtune -report top-down` has calls
    "#]]);
    let tree = tree_rows(&screen.query);
    let names: Vec<_> = tree.iter().map(|row| &row["name"]).collect();
    assert_eq!(names, ["pairs", "mix"]);
}

/// `body` is what follows the first `fl=a.c`.
fn callgrind(body: &str, total: u32) -> String {
    format!("creator: callgrind-3.19.0\nevents: Ir\nfl=a.c\n{body}totals: {total}\n")
}

#[test]
fn one_stray_line_does_not_move_a_function() {
    let profile = callgrind("fn=pairs\n5 10\n7 20\n8 60\n13 10\n", 100);
    check(
        ("a.c", C),
        &profile,
        expect![[r#"
            int pairs(int n) {  [100.0% self]  10.0%
            while (n--)  20.0%
            sum += mix(n);  60.0%
            return pairs(9);  10.0%
            ! the profile is flat, so it has self costs only
            ! `valgrind --tool=callgrind` records calls
        "#]],
    );
}

#[test]
fn doubt_starts_below_the_last_function_that_is_surely_in_place() {
    let profile = callgrind(
        "fn=mix\n1 10\n2 5\n3 5\nfn=pairs\n4 10\n6 20\n7 20\nfn=main\n13 30\n",
        100,
    );
    check(
        ("a.c", C),
        &profile,
        expect![[r#"
            static int mix(int h) {  [20.0% self]  10.0%
            return h * 31;  5.0%
            }  5.0%
            int pairs(int n) {  [50.0% self · moved: set revision]
            int main(void) {  [30.0% self]
            return pairs(9);  30.0%?
            ! the profile is flat, so it has self costs only
            ! `valgrind --tool=callgrind` records calls
            ! functions in a.c have moved since the recording, so their lines get no hints
            ! set `revision` to the profiled commit
        "#]],
    );
}

#[test]
fn a_lens_has_what_its_lines_cost_in_other_functions() {
    let profile = callgrind("fn=mix\n2 10\nfn=pairs\n5 10\n2 80\n", 100);
    check(
        ("a.c", C),
        &profile,
        expect![[r#"
            static int mix(int h) {  [10.0% self · 80.0% inlined elsewhere]
            return h * 31;  90.0%
            int pairs(int n) {  [90.0% self]  10.0%
            ! the profile is flat, so it has self costs only
            ! `valgrind --tool=callgrind` records calls
        "#]],
    );
}

#[test]
fn a_header_line_leads_to_the_function_that_spends_most_on_it() {
    let source =
        "int seldom(int h) {\n  return mix(h);\n}\nint often(int h) {\n  return mix(h);\n}\n";
    let body = "fn=seldom\n2 700\nfi=mix.h\n2 5\nfl=a.c\nfn=often\n5 10\nfi=mix.h\n2 285\n";
    let screen = Screen::new(&[("mix.h", C), ("a.c", source)], &callgrind(body, 1000));
    let hover = screen.query.hover(2, Markup::Plain).unwrap();
    check_rows(
        hover.lines().take(1).map(str::to_owned),
        expect![[r#"
        29.0% self in often, seldom
    "#]],
    );
}

#[test]
fn without_call_lines_only_whole_functions_have_a_total() {
    let screen = Screen::new(&[("a.c", C)], "main;pairs;mix 6\nmain;pairs 4\n");
    let total = |lines| screen.query.selection(&[lines]).unwrap().cost.total;
    assert_eq!((total(8..=8), total(5..=10)), (None, Some(10)));
}

#[test]
fn a_copy_that_git_ignores_is_no_rival() {
    let files = [
        ("src/a.c", C),
        ("out/pkg/a.c", C),
        (".gitignore", "out\n"),
        (".git/HEAD", ""),
    ];
    Screen::new(&files, "main;pairs 6\nmain 4\n").check(expect![[r#"
        int pairs(int n) {  [60.0% total]
        int main(void) {  [100.0% total]
    "#]]);
}

#[test]
fn a_derive_costs_the_line_that_calls_it() {
    let source = "\
#[derive(Clone)]
struct Order {
    name: String,
}

fn copy(order: &Order) -> Order {
    order.clone()
}
";
    let profile = "\
a::copy (a.rs:7);<a::Order as core::clone::Clone>::clone (a.rs:3) 8
a::copy (a.rs:7);<a::Order as core::clone::Clone>::clone (a.rs:1) 1
a::copy (a.rs:6) 1
";
    let screen = Screen::new(&[("a.rs", source)], profile);
    let hottest = screen.query.ranked(Ranking::HottestLines);
    check_rows(
        hottest.into_iter().map(|entry| entry.label),
        expect![[r#"
        90.0%  order.clone()
        10.0%  fn copy(order: &Order) -> Order {
    "#]],
    );
}

#[test]
fn a_function_that_v8_inlined_has_the_cost_of_its_lines() {
    let source = "\
function inner(n) {
  return n * n;
}
function outer(n) {
  return inner(n) + 1;
}
";
    let frame = |name: &str, line: u32| {
        let url = "file:///ci/a.js";
        json!({"functionName": name, "url": url, "lineNumber": line, "columnNumber": 14})
    };
    let ticks = |line: u32, ticks: u32| json!({"line": line, "ticks": ticks});
    let nodes = json!([
        {"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
        {"id": 2, "callFrame": frame("outer", 3), "children": [3], "hitCount": 9,
            "positionTicks": [ticks(2, 7), ticks(5, 2)]},
        {"id": 3, "callFrame": frame("inner", 0), "hitCount": 1, "positionTicks": [ticks(2, 1)]},
    ]);
    let profile = json!({"nodes": nodes, "startTime": 0, "endTime": 1000});
    check(
        ("a.js", source),
        &profile.to_string(),
        expect![[r#"
            function inner(n) {  [80.0% total]
            return n * n;  80.0%
            function outer(n) {  [100.0% total]
            return inner(n) + 1;  20.0%
        "#]],
    );
}

#[test]
fn sibling_closures_that_valgrind_merged_are_parted() {
    let source = "\
fn main() {
    let small = |x| {
        x + 1
    };
    let large = |x| {
        small(x) * 2
    };
    apply(small, large);
}
";
    // Both are called from one line, and `large` calls `small`, which valgrind takes for recursion.
    let body = "\
fl=a.rs\nfn=a::main\n8 10\ncfn=a::main::{{closure}}\ncalls=1 2\n8 10\n\
cfn=a::main::{{closure}}\ncalls=2 5\n8 80\n\
fn=a::main::{{closure}}\n2 1\n3 9\n5 2\nfi=/rustc/1/ops.rs\n7 8\nfe=a.rs\n6 50\n\
cfn=a::main::{{closure}}'2\ncalls=2 2\n6 20\n\
fn=a::main::{{closure}}'2\n2 2\n3 18\n";
    check(
        ("a.rs", source),
        &callgrind(body, 100),
        expect![[r#"
            fn main() {  [100.0% total]
            let small = |x| {  [closure in main · 30.0% total · 3 calls]  3.0%
            x + 1  27.0%
            let large = |x| {  [closure in main · 80.0% total · 2 calls]  2.0%
            small(x) * 2  70.0%
            apply(small, large);  100.0%
            ! 8% is in or under library code that was inlined into yours
            ! record with `--dump-instr=yes` and keep the binary to see it on your lines
        "#]],
    );
}

#[test]
fn closures_of_several_kinds_on_one_line_share_a_lens() {
    let source = "def f(words):\n    return [w for w in sorted(words, key=lambda w: w[0])]\n";
    let profile = "f (a.py:2);<listcomp> (a.py:2) 6\nf (a.py:2);<lambda> (a.py:2) 4\n";
    check(
        ("a.py", source),
        profile,
        expect![[r#"
            def f(words):  [100.0% total]
            return [w for w in sorted(words, key=lambda w: w[0])]  [closures in f · 100.0% total · 2 variants]  100.0%
        "#]],
    );
}

#[test]
fn a_function_that_a_macro_wrote_has_its_lens_on_the_macro() {
    let source = "\
macro_rules! worker {
    ($name:ident) => {
        fn $name() {
            spin();
        }
    };
}
worker!(large);
";
    let profile = "app 7 1.000000: 1 cpu-clock:\n\t1149 a::large+0x9 (/app)\n  a.rs:4\n";
    check(
        ("a.rs", source),
        profile,
        expect![[r#"
            macro_rules! worker {  [100.0% self]
            spin();  100.0%
            ! /app was not found, so its addresses give no lines or inlined calls
            ! name it in `binaries`
            ! the profile is flat, so it has self costs only
            ! `perf record --call-graph dwarf --user-callchains` records calls
        "#]],
    );
}

#[test]
fn a_closure_that_was_replaced_loses_its_lens() {
    let source = "def f(words):\n    return sorted(\n        words, key=lambda w: w[0])\n";
    let screen = Screen::new(&[("a.py", source)], "f (a.py:2);<lambda> (a.py:3) 4\n");
    assert_eq!(screen.query.lenses().len(), 2);
    let path = screen.query.path().unwrap().to_owned();
    std::fs::write(&path, source.replace("lambda w: w[0]", "len")).unwrap();
    let edited = Words(Query::new(
        screen.query.snapshot.clone(),
        Some(path),
        SavedFiles,
    ));
    let lines: Vec<_> = edited.lenses().iter().map(|lens| lens.line).collect();
    assert_eq!(lines, [1]);
}
