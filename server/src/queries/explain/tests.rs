//! Each reason for a missing hint, and that the remedy which is given brings the hint.

use expect_test::{Expect, expect};

use super::*;
use crate::queries::SavedFiles;
use crate::testing::Folder;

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
        folder.snapshot(profile, None),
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
        src/a.py:4 has the hint "89.9% self".

        Profile   profile (folded stacks)
                  samples: 1,000 in all
        Path      src/a.py is this file: the path leads to it
        Text      lines refer to the file as it was when the profile was first read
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
        Text      lines refer to the file as it was when the profile was first read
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
        Text      lines refer to the file as it was when the profile was first read
        Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
        Cost      the nearest cost in this function is on line 3
                  a line has none if it makes no code, did not run, was not sampled, or was merged into another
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
        Text      lines refer to the file as it was when the profile was first read
        Function  no recorded function is called `unused`: it did not run, was not sampled, or was inlined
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
    let (folder, profile) = (one_file(), format!("{PROFILE}work (src/a.py:4) 2000\n"));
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
        Text      lines refer to the file as it was when the profile was first read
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
        two/a.py:4 has the hint "100.0% self".
        Path      /build/a.py is this file: `pathMap` leads to it
        Text      lines refer to the file as it was when the profile was first read
        Function  `work` (two/a.py:1) was found by its name in its recorded file: 100.0% self
        Cost      10 self (100.0%), 10 self samples
    "#]],
    );
    check(
        ask(&folder, profile, "one/a.py", Some(4)),
        expect![[r#"
        one/a.py:4 has no hint: no recorded path was taken to be this file.
        Path      /build/a.py (100.0% of self cost) was taken to be two/a.py
        Function  `work` was placed in two/a.py
        Remedy    if /build/a.py is this file, add to [pathMap] in profhint.toml: "/build" = "one"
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
        Text      lines refer to the file as it was when the profile was first read
        Function  `work` (src/a.py:1) has no recorded file, and was found by its name alone: 100.0% self
        Remedy    build with debug information, keep the binary, and record with line numbers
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
        Text      lines refer to the file as it was when the profile was first read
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
            snapshot.clone(),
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
        Text      lines refer to the file as it was when the profile was first read
        Function  `work` (src/a.py:1) was found by its name in its recorded file: 100.0% self
        Remedy    build and record again
    "#]],
    );
    check(
        ask(5),
        expect![[r#"
        src/a.py:5 has the hint "89.9% self stale".
        Path      src/a.py is this file: the path leads to it
        Text      lines refer to the file as it was when the profile was first read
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
        src/a.py:24 has no hint: its function's recorded lines do not fit this text, so none of them is shown.
        Path      src/a.py is this file: the path leads to it
        Text      lines refer to the file as it was when the profile was first read
                  some functions do not fit their recorded lines, so this may not be the text that was built
        Function  `work` (src/a.py:21) was found by its name in its recorded file: 100.0% self
        Remedy    build and record again, or set `revision` to the commit that was built
    "#]],
    );
}

#[test]
fn no_profile_at_all() {
    let snapshot = Snapshot {
        is_ready: true,
        ..Snapshot::default()
    };
    let told = explain(Arc::new(snapshot), Path::new("a.py"), Some(1), SavedFiles);
    assert_eq!(told.answer(), "a.py:1 has no hint: no profile is loaded.");
    assert!(told.text().contains("record one in this folder"));
}
