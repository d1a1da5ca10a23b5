//! A workspace and a profile in, where each path and function went out.

use expect_test::{Expect, expect};

use crate::model::{Function, Placed, ProfiledText, Provenance, Run, TextOrigin};
use crate::source::{Effort, PlacingOptions};
use crate::testing::{Folder, check_rows, recorded, spell_frame};

const WORK: &str = "int work(void) {\n  return 1;\n}\n";

fn check_paths(placed: &Placed, expected: Expect) {
    let rows = placed.files[1..].iter().map(|file| match &file.source {
        Some(source) => format!("{} is {:?}", file.name, source.recorded_as),
        None => format!("{} is {:?}", file.name, file.unplaced.as_ref().unwrap()),
    });
    check_rows(rows, expected);
}

fn check_functions(placed: &Placed, expected: Expect) {
    let row = |function: &Function| {
        let frame = spell_frame(
            &placed.names[function.name],
            &placed[function.file].name,
            function.line,
        );
        let how = function.matched_by.map(|by| format!(" by {by:?}"));
        let rivals = function
            .rivals
            .iter()
            .map(|(file, line)| format!(", or {file}:{line}"));
        let moved = if function.moved { ", moved" } else { "" };
        format!(
            "{frame}{}{}{moved}",
            how.unwrap_or_default(),
            rivals.collect::<String>()
        )
    };
    check_rows(placed.functions[1..].iter().map(row), expected);
}

#[test]
fn the_build_folder_is_learnt_from_the_paths_that_fit() {
    let folder = Folder::with(&[("src/a.c", WORK), ("lib/util.c", WORK)]);
    let profile = "work (/ci/src/a.c:2);work (/ci/lib/util.c:2);work (/other/util.c:2);work \
        (/usr/include/a.c:2);f (/ci/gone.c:1) 1\n";
    check_paths(
        &folder.place(profile),
        expect![[r#"
        src/a.c is [("/ci/src/a.c", Suffix("/ci/"))]
        lib/util.c is [("/ci/lib/util.c", Suffix("/ci/"))]
        /other/util.c is Missing(OtherFolder)
        /usr/include/a.c is Library
        /ci/gone.c is Missing(NoSuchName)
    "#]],
    );
}

#[test]
fn a_path_that_fits_two_files_waits_for_the_path_map() {
    let (folder, profile) = (
        Folder::with(&[("x/a.c", WORK), ("y/a.c", WORK)]),
        "work (/ci/a.c:2) 1\n",
    );
    check_paths(
        &folder.place(profile),
        expect![[r#"
        /ci/a.c is Ambiguous(["x/a.c", "y/a.c"])
    "#]],
    );
    check_paths(
        &folder
            .recording(profile, &[("/ci", "y")])
            .place(Effort::Full)
            .placed,
        expect![[r#"
        y/a.c is [("/ci/a.c", Setting)]
    "#]],
    );
}

#[test]
fn a_file_that_shares_only_its_name_is_not_taken() {
    check_paths(
        &Folder::with(&[("a.c", WORK)]).place("other (/ci/a.c:2) 1\n"),
        expect![[r#"
        /ci/a.c is Missing(LacksFunctions)
    "#]],
    );
}

#[test]
fn a_bare_name_takes_its_one_definition_or_that_in_its_callers_file() {
    let caller = format!("{WORK}int run(void) {{\n  return work();\n}}\n");
    let folder = Folder::with(&[("a.c", WORK), ("b.c", &caller)]);
    check_functions(
        &folder.place("run;work 1\nwork 1\nputs 1\n"),
        expect![[r#"
        run (b.c:4) by NameAlone
        work (b.c:1) by NameAlone
        work, or a.c:1, or b.c:1
        puts
    "#]],
    );
}

#[test]
fn a_function_whose_lines_do_not_fit_has_moved() {
    let folder = Folder::with(&[("a.py", "def f():\n    pass\n\ndef g():\n    pass\n")]);
    check_functions(
        &folder.place("f (a.py:2) 1\ng (a.py:2) 1\n"),
        expect![[r#"
        f (a.py:1) by RecordedFile
        g (a.py:4) by RecordedFile, moved
    "#]],
    );
}

#[test]
fn a_quick_placing_puts_off_the_search_by_name() {
    let folder = Folder::with(&[("a.c", WORK), ("b.c", "void run(void) {}\n")]);
    let mut recording = folder.recording("run;work (a.c:2) 1\n", &[]);
    let (quick, full) = (
        recording.place(Effort::Quick).placed,
        recording.place(Effort::Full).placed,
    );
    assert_eq!((quick.is_provisional, full.is_provisional), (true, false));
    check_functions(
        &quick,
        expect![[r#"
        run
        work (a.c:1) by RecordedFile
    "#]],
    );
    check_functions(
        &full,
        expect![[r#"
        run (b.c:1) by NameAlone
        work (a.c:1) by RecordedFile
    "#]],
    );
}

/// A text of ten lines, each of which tells its number.
fn numbered(first: usize) -> String {
    String::from_iter((first..first + 10).map(|number| format!("int v{number};\n")))
}

/// Places a run that profiled these files, as a baseline for `later` if that is given.
fn place_texts(folder: &Folder, profiled: &[(&str, String)], later: Option<&Placed>) -> Placed {
    let mut provenance = Provenance::default();
    let mut profile = "events: Ir\n".to_owned();
    for (name, content) in profiled {
        let text = ProfiledText {
            content: content.clone(),
            origin: TextOrigin::Built,
        };
        provenance.texts.insert(name.to_string(), text.into());
        profile += &format!("fl={name}\nfn=f\n1 1\n");
    }
    let later_files = later.iter().flat_map(|placed| &placed.files);
    let options = PlacingOptions {
        compared_with: later_files.filter_map(|file| file.source.clone()).collect(),
        ..PlacingOptions::default()
    };
    let run = Run::new(recorded(&profile).unwrap().into(), provenance);
    super::place(&run, &folder.files(), &options, Effort::Full)
}

#[test]
fn a_baseline_that_is_far_from_todays_text_follows_a_rename_through_the_later_run() {
    let folder = Folder::with(&[("new.c", &numbered(24))]);
    let renamed_after_both = place_texts(&folder, &[("old.c", numbered(20))], None);
    let renamed_between = place_texts(&folder, &[("new.c", numbered(20))], None);
    for (later, first) in [(renamed_after_both, 0), (renamed_between, 16)] {
        let baseline = [("old.c", numbered(first))];
        assert!(!place_texts(&folder, &baseline, None).has_source());
        check_paths(
            &place_texts(&folder, &baseline, Some(&later)),
            expect![[r#"
            new.c is [("old.c", Renamed("old.c"))]
        "#]],
        );
    }
}

#[test]
fn of_two_files_that_are_gone_only_the_more_alike_becomes_the_new_one() {
    let folder = Folder::with(&[("new.c", &numbered(0))]);
    check_paths(
        &place_texts(&folder, &[("a.c", numbered(1)), ("b.c", numbered(3))], None),
        expect![[r#"
        new.c is [("a.c", Renamed("a.c"))]
        b.c is Missing(NoSuchName)
    "#]],
    );
}

#[test]
fn a_bridge_method_on_the_head_of_its_class_has_not_moved() {
    let text = "class A implements Comparable<A> {\n  public int compareTo(A b) {\n    return 1;\n  }\n\
                static Object C = new Comparator<A>() {\n    public int compare(A a, A b) {\n      return 2;\n    }\n  };\n}\n";
    let has_moved = |name: &str, line: u32| {
        let profile = format!("events: Ir\nfl=A.java\nfn={name}\n{line} 1\n");
        let placed = Folder::with(&[("A.java", text)]).place(&profile);
        placed.functions.iter().any(|function| function.moved)
    };
    assert!(!has_moved("A.compareTo(Object)", 1));
    assert!(!has_moved("A$1.compare(Object, Object)", 5));
    assert!(has_moved("A$1.compare(A, A)", 3));
}
