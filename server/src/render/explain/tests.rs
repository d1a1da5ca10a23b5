//! Each reason for a missing hint, and that the remedy which is given brings the hint.

use expect_test::{Expect, expect};

use super::*;
use crate::queries::SavedFiles;
use crate::testing::{Folder, showing};

const SOURCE: &str = "\
def work(n):
    total = 0
    for i in range(n):
        total += i
    return total

def unused():
    pass
";

const PROFILE: &str = "work (src/a.py:3) 100\nwork (src/a.py:4) 899\nwork (src/a.py:5) 1\n";

fn ask(folder: &Folder, profile: &str, file: &str, line: Option<u32>) -> Explanation {
    explain(
        &showing(&folder.snapshot(profile, None)),
        &folder.root.join(file),
        line,
        SavedFiles,
    )
}

/// Leaves out the steps about the profile, which only the first test looks at.
fn check(told: Explanation, expected: Expect) {
    let steps = told.steps().into_iter().skip(2).map(|step| step + "\n");
    expected.assert_eq(&format!("{}\n{}", told.answer(), steps.collect::<String>()));
}

fn one_file() -> Folder {
    Folder::with(&[("src/a.py", SOURCE)])
}

/// The text between two marks of a remedy.
fn remedy(told: &Explanation, before: &str, after: &str) -> String {
    let text = told.text();
    text.split_once(before)
        .unwrap()
        .1
        .split_once(after)
        .unwrap()
        .0
        .to_owned()
}

#[test]
fn a_line_with_a_hint() {
    expect![[r#"
        src/a.py:4 has the hint "89.9%".

        Profile   profile (folded stacks)
                  samples: 1,000 in all
        Path      src/a.py is this file: the path leads to it
        Text      lines refer to the file as it was when the profile was recorded or first read
        Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
        Cost      899 self (89.9%), 899 self samples
    "#]]
    .assert_eq(&ask(&one_file(), PROFILE, "src/a.py", Some(4)).text());
}

#[test]
fn a_whole_file() {
    check(
        ask(&one_file(), PROFILE, "src/a.py", None),
        expect![[r#"
            src/a.py has 2 hints, on line 3 and line 4.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  1 function has a lens
            Cost      100.0% of self cost is in this file, and 3 lines have cost
        "#]],
    );
}

#[test]
fn a_line_with_no_cost_in_a_function_that_has() {
    check(
        ask(&one_file(), PROFILE, "src/a.py", Some(2)),
        expect![[r#"
            src/a.py:2 has no hint: no cost was recorded for it.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
            Cost      the nearest cost in this function is on line 3
                      a line has none if it did not run, was never sampled, or has no code of its own
        "#]],
    );
}

#[test]
fn a_function_that_did_not_run() {
    check(
        ask(&one_file(), PROFILE, "src/a.py", Some(8)),
        expect![[r#"
            src/a.py:8 has no hint: no cost was recorded for it.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  the profile has no `unused` for this file
            Cost      a line has none if it did not run, was never sampled, or has no code of its own
        "#]],
    );
}

#[test]
fn a_line_past_the_end() {
    let told = ask(&one_file(), PROFILE, "src/a.py", Some(9));
    assert_eq!(
        told.answer(),
        "src/a.py:9 has no hint: the file ends before this line."
    );
}

#[test]
fn a_line_below_the_least_share_and_the_setting_that_shows_it() {
    let folder = one_file();
    let profile = format!("{PROFILE}work (src/a.py:4) 2000\n");
    let told = ask(&folder, &profile, "src/a.py", Some(5));
    folder.write(
        "profhint.toml",
        &format!("minShare = {}", remedy(&told, "`minShare` to ", " ")),
    );
    check(
        told,
        expect![[r#"
            src/a.py:5 has no hint: its share, 0.033%, is below `minShare`, which is 0.5%.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
            Cost      1 self (0.0%), 1 self sample
            Remedy    set `minShare` to 0.033 or less; an editor's hover shows the line as it is
        "#]],
    );
    assert!(
        ask(&folder, &profile, "src/a.py", Some(5))
            .answer()
            .contains("has the hint")
    );
}

#[test]
fn two_files_that_fit_equally_and_the_entry_that_decides() {
    let folder = Folder::with(&[("one/a.py", SOURCE), ("two/a.py", SOURCE)]);
    let profile = "work (/build/a.py:4) 10\n";
    let told = ask(&folder, profile, "two/a.py", Some(4));
    folder.write(
        "profhint.toml",
        &format!("[pathMap]\n{}", remedy(&told, "profhint.toml: ", "\n")),
    );
    check(
        told,
        expect![[r#"
        two/a.py:4 has no hint: no recorded path was taken to be this file.
        Path      /build/a.py (100.0% of self cost) fits one/a.py and two/a.py equally, so none is taken
        Function  `work` fits one/a.py:1 and two/a.py:1 equally, so none is taken
        Remedy    if /build/a.py is this file, add to [pathMap] in profhint.toml: "/build" = "two"
    "#]],
    );
    check(
        ask(&folder, profile, "two/a.py", Some(4)),
        expect![[r#"
            two/a.py:4 has the hint "100.0%".
            Path      /build/a.py is this file: `pathMap` leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `work` (two/a.py:1) was found by its name in its recorded file: 100.0% self
            Cost      10 self (100.0%), 10 self samples
        "#]],
    );
    check(
        ask(&folder, profile, "one/a.py", Some(4)),
        expect![[r#"
            one/a.py:4 has no hint: the profile has nothing for this file.
            Path      /build/a.py (100.0% of self cost) was taken to be two/a.py
            Function  `work` was placed in two/a.py
            Remedy    check that this code runs, for long enough, in the program that was profiled
        "#]],
    );
}

#[test]
fn a_library_file_of_the_same_name() {
    let profile = "work (/usr/lib/python3.12/a.py:4) 10\n";
    check(
        ask(&one_file(), profile, "src/a.py", Some(4)),
        expect![[r#"
        src/a.py:4 has no hint: no recorded path was taken to be this file.
        Path      /usr/lib/python3.12/a.py (100.0% of self cost) belongs to the system, a runtime or a dependency
        Function  `work` was recorded in /usr/lib/python3.12/a.py
        Remedy    if /usr/lib/python3.12/a.py is this file, add to [pathMap] in profhint.toml: "/usr/lib/python3.12" = "src"
    "#]],
    );
}

#[test]
fn a_file_that_the_profile_never_names() {
    let folder = Folder::with(&[
        ("src/a.py", SOURCE),
        ("src/b.py", "def other():\n    pass\n"),
    ]);
    check(
        ask(&folder, PROFILE, "src/b.py", None),
        expect![[r#"
        src/b.py has no hints: the profile has nothing for this file.
        Path      no recorded path ends in b.py
                  the profile has src/a.py
        Remedy    check that this code runs, for long enough, in the program that was profiled
    "#]],
    );
}

#[test]
fn a_profile_with_names_but_no_lines() {
    check(
        ask(&one_file(), "work 10\n", "src/a.py", Some(4)),
        expect![[r#"
            src/a.py:4 has no hint: the profile has its function, but none of that function's lines.
            Path      no recorded path says that it is this file; functions were found here by name
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `work` (src/a.py:1) has no recorded file, and was found by its name alone: 100.0% self
            Remedy    record with file names and line numbers, if the profiler has a setting for them
        "#]],
    );
}

#[test]
fn cost_in_another_metric() {
    let profile = "events: Ir D1mr\nfl=src/a.py\nfn=work\n3 10 0\n4 0 7\n";
    check(
        ask(&one_file(), profile, "src/a.py", Some(4)),
        expect![[r#"
            src/a.py:4 has no hint: it has no cost in Ir.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
            Cost      0 self (0.0%)
            Remedy    choose another metric: it has cost in D1mr
        "#]],
    );
}

#[test]
fn lines_that_were_added_moved_and_edited() {
    let folder = one_file();
    let snapshot = folder.snapshot(PROFILE, None);
    folder.write(
        "src/a.py",
        &SOURCE
            .replace("= 0\n", "= 0\n    print(n)\n")
            .replace("+= i", "+= 2 * i"),
    );
    let ask = |line| {
        explain(
            &showing(&snapshot),
            &folder.root.join("src/a.py"),
            Some(line),
            SavedFiles,
        )
    };
    check(
        ask(3),
        expect![[r#"
            src/a.py:3 has no hint: it was added after the recording.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
            Remedy    build and record again
        "#]],
    );
    check(
        ask(5),
        expect![[r#"
            src/a.py:5 has the hint "89.9% stale".
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
                      this was line 4 in the profiled text
                      the line has been edited since, so its figures are those of the old code
            Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
            Cost      899 self (89.9%), 899 self samples
        "#]],
    );
}

#[test]
fn a_function_that_is_no_longer_where_it_was_recorded() {
    let folder = Folder::with(&[("src/a.py", &format!("{}{SOURCE}", "import os\n".repeat(20)))]);
    check(
        ask(&folder, PROFILE, "src/a.py", Some(24)),
        expect![[r#"
            src/a.py:24 has no hint: its function's recorded lines do not fit, so none is shown.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
                      the recorded lines of `work` do not fit, so other text may have been built
            Function  `work` (src/a.py:21) was found by its name in its recorded file: 100.0% self
            Remedy    build and record again, or set `revision` to the commit that was built
        "#]],
    );
}

#[test]
fn no_profile_at_all() {
    let folder = FolderState {
        is_ready: true,
        ..FolderState::default()
    };
    let told = explain(&folder, Path::new("a.py"), Some(1), SavedFiles);
    assert_eq!(told.answer(), "a.py:1 has no hint: no profile is loaded.");
    assert!(told.text().contains("record one in this folder"));
}

#[test]
fn a_look_alike_is_offered_no_path_map() {
    let other = "def render():\n    pass\n";
    let folder = Folder::with(&[("src/a.py", SOURCE), ("src/html/a.py", other)]);
    let profile = "work (/ci/src/a.py:4);compile (/usr/lib/python3.12/a.py:4) 10\n";
    check(
        ask(&folder, profile, "src/html/a.py", None),
        expect![[r#"
        src/html/a.py has no hints: the profile has nothing for this file.
        Path      /usr/lib/python3.12/a.py (100.0% of self cost) belongs to the system, a runtime or a dependency
                  /ci/src/a.py (0.0% of self cost) was taken to be src/a.py
        Remedy    check that this code runs, for long enough, in the program that was profiled
    "#]],
    );
}

#[test]
fn an_entry_for_the_folder_is_not_offered_if_it_would_move_other_files() {
    let files = [
        ("one/a.py", SOURCE),
        ("two/a.py", SOURCE),
        ("one/lib/b.py", "def main():\n    pass\n"),
    ];
    let folder = Folder::with(&files);
    let profile = "main (/ci/lib/b.py:2);work (/ci/a.py:4) 10\n";
    let entry = remedy(
        &ask(&folder, profile, "two/a.py", None),
        "profhint.toml: ",
        "\n",
    );
    assert_eq!(entry, r#""/ci/a.py" = "two/a.py""#);
    folder.write("profhint.toml", &format!("[pathMap]\n{entry}"));
    for file in ["two/a.py", "one/lib/b.py"] {
        assert!(
            ask(&folder, profile, file, None)
                .answer()
                .contains("has 1 hint"),
            "{file}"
        );
    }
}

const C_SOURCE: &str = "\
static int hash(int n) {
  n ^= 7;
  return n * 31;
}
// The entry.
int main(void) {
  return hash(1);
}
";

#[test]
fn a_missing_binary_is_the_answer_for_every_compiled_file() {
    let folder = Folder::with(&[("a.c", C_SOURCE), ("b.c", "void f(void) {\n  g();\n}\n")]);
    let profile = "app 7 1.000000: 1 cpu-clock:\n\t1180 main+0x10 (/no/app)\n";
    check(
        ask(&folder, profile, "a.c", Some(3)),
        expect![[r#"
            a.c:3 has no hint: no line of this file is known, and /no/app was not found, so its addresses give no lines or inlined calls.
            Binary    /no/app was not found, so its addresses give no lines or inlined calls; name it in `binaries`
            Path      no recorded path says that it is this file; functions were found here by name
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  the profile has no `hash` for this file
            Remedy    name it in `binaries`
        "#]],
    );
    assert!(
        ask(&folder, profile, "b.c", None)
            .answer()
            .contains("/no/app was not found")
    );
}

#[test]
fn code_that_was_inlined_and_a_comment() {
    let folder = Folder::with(&[("a.c", C_SOURCE)]);
    let profile = "events: Ir\nfl=a.c\nfn=main\n7 5\n3 5\n";
    check(
        ask(&folder, profile, "a.c", Some(2)),
        expect![[r#"
            a.c:2 has no hint: no cost was recorded for it.
            Path      a.c is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `hash` was inlined: its lines count as those of `main`
            Cost      the nearest cost in this function is on line 3
                      a line has none if it did not run, or has no code of its own
        "#]],
    );
    assert_eq!(
        ask(&folder, profile, "a.c", Some(5)).answer(),
        "a.c:5 has no hint: it holds no code."
    );
}

#[test]
fn a_profiler_that_times_whole_functions_is_not_told_to_build_with_debug_information() {
    let profile = "event: ns : Nanoseconds\nevents: ns\nfl=src/a.py\nfn=work:1\n1 50\n";
    assert!(
        ask(&one_file(), profile, "src/a.py", Some(4))
            .text()
            .contains("such as py-spy")
    );
}

#[test]
fn a_calling_line_in_a_profile_that_has_no_lines_for_calls() {
    let profile = "unused (src/a.py);work (src/a.py:4) 10\n";
    check(
        ask(&one_file(), profile, "src/a.py", Some(8)),
        expect![[r#"
            src/a.py:8 has no hint: it has no self cost, and this profile does not say on which line a call is made.
            Path      src/a.py is this file: the path leads to it
            Text      lines refer to the file as it was when the profile was recorded or first read
            Function  `unused` (src/a.py:7) was found by its name in its recorded file: 100.0% total
            Remedy    for the cost of its calls, see its function's lens, or `profhint tree`
        "#]],
    );
}

#[test]
fn a_generated_script_and_its_source_with_and_without_a_map() {
    let script = "function work() {\n  spin();\n}\n";
    let folder = Folder::with(&[("a.js", script), ("a.ts", script)]);
    let profile = r#"{"startTime": 0, "endTime": 10, "nodes": [
        {"id": 1, "hitCount": 1, "positionTicks": [{"line": 2, "ticks": 1}],
         "callFrame": {"functionName": "work", "url": "a.js", "lineNumber": 0, "columnNumber": 0}}
    ]}"#;
    check(
        ask(&folder, profile, "a.ts", Some(2)),
        expect![[r#"
            a.ts:2 has no hint: the profile has nothing for this file.
            Path      no recorded path ends in a.ts
                      the profile has a.js
                      no source map was found for a.js
            Function  the profile has no `work` for this file
            Remedy    check that this code runs, for long enough, in the program that was profiled
                      if this file is compiled into one of those, build it with a source map
        "#]],
    );
    let map = r#"{"version": 3, "sources": ["a.ts"], "names": [], "mappings": "AAAA;AACA"}"#;
    folder.write("a.js.map", map);
    check(
        ask(&folder, profile, "a.js", Some(2)),
        expect![[r#"
        a.js:2 has no hint: its source map took its costs to the files that it was made from.
        Path      the profile has a.ts
    "#]],
    );
    assert!(
        ask(&folder, profile, "a.ts", Some(2))
            .answer()
            .contains("has the hint")
    );
}

#[test]
fn a_macro_that_opens_a_block_is_no_inlined_function() {
    let source = "int main(void) {\n  for (;;) {\n    dispatch (OPCODE(i)) {\n      step();\n    }\n  }\n}\n";
    let told = ask(
        &Folder::with(&[("a.c", source)]),
        "main (a.c:4) 1\n",
        "a.c",
        Some(4),
    );
    assert!(told.answer().contains("has the hint") && !told.text().contains("inlined"));
}

#[test]
fn a_line_with_no_hint_may_have_inlined_library_code() {
    let folder = Folder::with(&[("a.c", C_SOURCE)]);
    let profile = "events: Ir\nfl=a.c\nfn=main\n6 5\nfi=/usr/include/ctype.h\n40 95\n";
    let told = ask(&folder, profile, "a.c", Some(7)).text();
    assert!(told.contains("it may cost more than that: 95%"), "{told}");
    assert!(told.contains("--dump-instr=yes"), "{told}");
}

#[test]
fn a_file_with_cost_but_no_lines_says_so_outside_its_functions() {
    let told = ask(&one_file(), "work (src/a.py) 10\n", "src/a.py", Some(8));
    assert_eq!(
        told.answer(),
        "src/a.py:8 has no hint: the profile has cost in this file, but none of its lines."
    );
}
