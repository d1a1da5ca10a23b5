//! A recording and the files beside it in, the frames of its run out.

use expect_test::expect;

use crate::model::{DebugInfo, Run};
use crate::source::Effort;
use crate::testing::{Folder, check_rows, spell_frame};

/// What each recorded frame stands for, less the unknown one.
fn chains(run: &Run, folder: &Folder) -> Vec<String> {
    let chain = |frame| {
        let frames = run.chain(frame).iter().map(|frame| {
            let file = run.names[frame.file].replace(&*folder.root.to_string_lossy(), "");
            spell_frame(
                &run.names[run.function(frame.function).name],
                &file.replace('\\', "/"),
                frame.line,
            )
        });
        frames.collect::<Vec<_>>().join(" > ")
    };
    run.frames()[1..].iter().map(chain).collect()
}

#[test]
fn names_are_demangled() {
    let folder = Folder::with(&[]);
    let run = folder
        .recording("main;_ZN2db4findEi 1\n", &[])
        .resolve(Effort::Full);
    check_rows(
        chains(&run, &folder),
        expect![[r#"
        main
        db::find(int)
    "#]],
    );
}

#[test]
fn a_source_map_leads_to_what_was_written() {
    // The first two generated lines are lines 5 and 6.
    let map = r#"{"version": 3, "sources": ["a.ts"], "names": [], "mappings": "AAIA;AACA"}"#;
    let folder = Folder::with(&[
        ("a.js", "function work() {\n  spin();\n}\n"),
        ("a.js.map", map),
    ]);
    let profile = r#"{"startTime": 0, "endTime": 10, "nodes": [
        {"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
        {"id": 2, "hitCount": 1, "positionTicks": [{"line": 2, "ticks": 1}],
         "callFrame": {"functionName": "work", "url": "a.js", "lineNumber": 0, "columnNumber": 0}}
    ]}"#;
    let run = folder.recording(profile, &[]).resolve(Effort::Full);
    check_rows(
        chains(&run, &folder),
        expect![[r#"
        work (/a.ts:6)
    "#]],
    );
}

#[test]
fn only_binaries_that_may_be_the_users_are_sought_and_not_at_first() {
    let folder = Folder::with(&[("a.c", "int main() {}\n")]);
    let profile = "\
app 7 1.000000: 1 cpu-clock:
\t1149 memcpy+0x9 (/usr/lib/libc.so.6)
\t1180 main+0x10 (/no/such/app)
";
    let recording = folder.recording(profile, &[]);
    for (effort, outcome) in [
        (Effort::Quick, DebugInfo::NotYetRead),
        (Effort::Full, DebugInfo::NotFound),
    ] {
        let run = recording.resolve(effort);
        let modules: Vec<_> = run
            .modules
            .iter()
            .map(|(name, outcome)| (&*run.names[*name], outcome))
            .collect();
        assert_eq!(modules, [("/no/such/app", &outcome)]);
    }
}
