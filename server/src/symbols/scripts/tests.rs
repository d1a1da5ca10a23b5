//! A script, its map and a V8 profile in; the placed frames and the remarks out.

use expect_test::{Expect, expect};
use serde_json::json;

use crate::engine::{LoadOptions, Recording};
use crate::model::Placed;
use crate::source::Effort;
use crate::testing::{Folder, check_rows, spell_frame};

/// A function's name, URL, line and column as V8 counts them, and the line of its samples.
type Node<'a> = (&'a str, &'a str, u32, u32, u32);

const TS_NODE: Node = ("compile", "/ci/node_modules/ts-node/dist/index.js", 5, 9, 6);
const VITEST: Node = ("run", "/ci/node_modules/vitest/dist/worker.js", 5, 9, 6);
const STRIP_TYPES: Node = ("strip", "node:internal/deps/amaro/dist/index", 5, 9, 6);

const WORK: &str = "function work() {\n  spin();\n}\n";
const TYPED: &str = "type N = number;\n\nfunction work<T>(n: N) {\n  spin();\n}\n";

fn profile(nodes: &[Node]) -> String {
    let node = |(id, &(name, url, line, column, sampled)): (u32, &Node)| {
        let frame = json!({
            "functionName": name, "url": url, "lineNumber": line, "columnNumber": column
        });
        let ticks = json!([{"line": sampled, "ticks": 1}]);
        json!({"id": id, "hitCount": 1, "callFrame": frame, "positionTicks": ticks})
    };
    let nodes: Vec<_> = (1..).zip(nodes).map(node).collect();
    json!({"nodes": nodes, "startTime": 0, "endTime": 1000}).to_string()
}

/// Each frame in the workspace, with the line of its function, and then the remarks.
fn rows(placed: &Placed) -> Vec<String> {
    let frames = placed
        .frames
        .keys()
        .iter()
        .filter(|frame| placed.is_own(frame));
    let frames = frames.map(|frame| {
        let spelt = spell_frame(
            placed.name(frame.function),
            &placed[frame.file].name,
            frame.line,
        );
        format!("{spelt} from {}", placed[frame.function].line)
    });
    let remarks = Vec::from_iter(placed.about.diagnostics.iter().map(ToString::to_string));
    frames
        .chain(
            remarks
                .iter()
                .flat_map(|remark| remark.split("; "))
                .map(str::to_owned),
        )
        .collect()
}

fn check(files: &[(&str, &str)], nodes: &[Node], expected: Expect) {
    check_rows(rows(&Folder::with(files).place(&profile(nodes))), expected);
}

fn map(sources: &[&str], mappings: &str) -> String {
    json!({"version": 3, "sources": sources, "names": [], "mappings": mappings}).to_string()
}

#[test]
fn sources_are_urls() {
    for (root, source, file) in [
        ("", "../%5Bid%5D/%C3%A9.ts", "[id]/é.ts"),
        ("", "../100%25.ts", "100%25.ts"),
        ("../src/", "a.ts?v=1", "src/a.ts"),
        ("", "webpack://@scope/app/./lib/a.ts", "lib/a.ts"),
        ("webpack:///", "lib/a.ts", "lib/a.ts"),
        ("src", "file:///ci/src/a%20b.ts", "src/a b.ts"),
    ] {
        let map = json!({
            "version": 3, "sourceRoot": root, "sources": [source], "mappings": "AAAA;AACA"
        });
        let map = map.to_string();
        let folder = Folder::with(&[("out/a.js", WORK), ("out/a.js.map", &map), (file, WORK)]);
        let placed = folder.place(&profile(&[("work", "out/a.js", 0, 13, 2)]));
        assert_eq!(rows(&placed), [format!("work ({file}:2) from 1")]);
    }
}

#[test]
fn the_top_level_of_a_bundle_has_lines_in_each_source() {
    let map = map(&["lib.js", "main.js"], "AAAA;ACAA");
    check(
        &[
            ("lib.js", "a();\n"),
            ("main.js", "b();\n"),
            ("out.js", "a();\nb();\n"),
            ("out.js.map", &map),
        ],
        &[("", "out.js", 0, 0, 1), ("", "out.js", 0, 0, 2)],
        expect![[r#"
            (anonymous) (lib.js:1) from 1
            (anonymous) (main.js:1) from 1
        "#]],
    );
}

#[test]
fn minified_functions_get_their_names_back_but_a_line_only_if_they_have_just_one() {
    let source = "\
const sum = (n) => {
  return n + 1;
};
class Grid {
  constructor() { sum(1); }
  #fill() { sum(2); }
}
new Grid();
";
    // As esbuild wrote them.
    let script = "var n=c=>c+1,s=class{constructor(){n(1)}#s(){n(2)}};new s;\n";
    let mappings = "AAAA,IAAMA,EAAOC,GACJA,EAAI,EAEPC,EAAN,KAAW,CACT,aAAc,CAAEF,EAAI,CAAC,CAAG,\
        CACxBG,IAAQ,CAAEH,EAAI,CAAC,CAAG,CACpB,EACA,IAAIE";
    let names = ["sum", "n", "Grid", "#fill"];
    let map = json!({"version": 3, "sources": ["a.ts"], "names": names, "mappings": mappings});
    check(
        &[
            ("a.ts", source),
            ("a.js", script),
            ("a.js.map", &map.to_string()),
        ],
        &[
            ("n", "a.js", 0, 6, 1),
            ("s", "a.js", 0, 32, 1),
            ("#s", "a.js", 0, 42, 1),
        ],
        expect![[r#"
            sum (a.ts) from 1
            Grid (a.ts:5) from 5
            #fill (a.ts:6) from 6
        "#]],
    );
}

#[test]
fn a_function_that_the_minifier_left_unnamed_is_named_by_its_source() {
    let map = map(&["a.ts"], "CAAA,WACE");
    check(
        &[
            ("a.ts", WORK),
            ("a.js", "!function(){spin()}();"),
            ("a.js.map", &map),
        ],
        &[("", "a.js", 0, 9, 1)],
        expect![[r#"
            work (a.ts) from 1
        "#]],
    );
}

#[test]
fn a_source_that_was_edited_but_not_built_again_is_followed() {
    let map = json!({
        "version": 3, "sources": ["a.ts"], "sourcesContent": [WORK], "mappings": "AAAA;AACA"
    });
    check(
        &[
            ("a.js", WORK),
            ("a.js.map", &map.to_string()),
            ("a.ts", &format!("\n\n{WORK}")),
        ],
        &[("work", "a.js", 0, 13, 2)],
        expect![[r#"
            work (a.ts:4) from 3
        "#]],
    );
}

#[test]
fn the_map_of_another_build_gives_no_lines() {
    let (script, map) = (
        format!("start();\n{WORK}"),
        map(&["a.ts"], "AAAA;AACA;AACA"),
    );
    check(
        &[("a.ts", &script), ("a.js", &script), ("a.js.map", &map)],
        &[("work", "a.js", 0, 13, 2)],
        expect![[r#"
            work (a.js) from 2
            a.js was rebuilt since the recording, so the lines that ran are not known
            record again, or restore the old build
        "#]],
    );
}

#[test]
fn transpiled_functions_are_placed_by_name() {
    check(
        &[("src/a.ts", TYPED)],
        &[
            TS_NODE,
            ("work", "file:///ci/src/a.ts", 0, 13, 2),
            ("", "file:///ci/src/a.ts", 1, 70, 2),
        ],
        expect![[r#"
            work (src/a.ts) from 3
            (anonymous) (src/a.ts) from 0
            src/a.ts was transpiled on loading, so functions are placed by name, and have no lines
            for lines, build with source maps (`tsc --sourceMap`, or `esbuild --bundle --sourcemap`) and profile the output
        "#]],
    );
}

#[test]
fn lines_are_kept_unless_there_is_evidence_against_them() {
    let shifted = format!("\n\n{WORK}");
    for (file, text, tool, (line, column), has_lines) in [
        ("a.ts", TYPED, Some(STRIP_TYPES), (2, 16), true),
        ("a.ts", TYPED, None, (2, 16), true),
        ("a.ts", TYPED, None, (1, 13), false),
        // Lines may have gone from inside the function.
        ("a.ts", &shifted, Some(TS_NODE), (2, 13), false),
        ("a.js", &shifted, Some(TS_NODE), (2, 13), true),
        ("a.js", &shifted, Some(VITEST), (2, 13), true),
        ("a.js", &shifted, Some(VITEST), (2, 9), false),
        ("a.js", &shifted, None, (2, 9), true),
    ] {
        let nodes: Vec<_> = tool
            .into_iter()
            .chain([("work", file, line, column, 4)])
            .collect();
        let rows = rows(&Folder::with(&[(file, text)]).place(&profile(&nodes)));
        let wanted = spell_frame("work", file, if has_lines { 4 } else { 0 });
        assert_eq!(rows[0], format!("{wanted} from 3"), "{nodes:?}");
        assert_eq!(rows.len() == 1, has_lines, "{nodes:?}");
    }
}

#[test]
fn the_advice_is_in_a_run_file_too() {
    let folder = Folder::with(&[("a.ts", TYPED)]);
    let profile = profile(&[TS_NODE, ("work", "a.ts", 0, 13, 2)]);
    let run = folder.recording(&profile, &[]).place(Effort::Full);
    let path = folder.root.join("a.profhint");
    crate::engine::Sharing::default()
        .write_run(&run, &mut std::fs::File::create(&path).unwrap())
        .unwrap();
    let options = LoadOptions {
        root: folder.root.clone(),
        ..LoadOptions::default()
    };
    let mut stored = Recording::read(&[path], options, &|_, _| {}).unwrap();
    assert_eq!(
        stored.place(Effort::Full).placed.about.diagnostics,
        run.placed.about.diagnostics
    );
    assert_eq!(run.placed.about.diagnostics.len(), 1);
}

#[test]
fn a_closure_keeps_its_line_in_a_statement_that_was_joined() {
    let source = "pipe(\n  (x) => x + 1,\n);\n";
    let map = map(&["a.ts"], "AAAA,KACE");
    check(
        &[
            ("a.ts", source),
            ("a.js", "pipe((x) => x + 1);\n"),
            ("a.js.map", &map),
        ],
        &[("", "a.js", 0, 5, 1)],
        expect![[r#"
            (anonymous) (a.ts:2) from 2
        "#]],
    );
}

#[test]
fn a_transpilers_own_function_takes_no_namesake() {
    let source = format!("{WORK}function get() {{}}\n");
    for (column, line) in [(50, 0), (950, 4)] {
        let nodes = [
            TS_NODE,
            ("get", "a.ts", 0, column, 1),
            ("work", "a.ts", 0, 900, 1),
        ];
        let placed = Folder::with(&[("a.ts", &source)]).place(&profile(&nodes));
        let get = placed
            .functions
            .iter()
            .find(|found| &*placed.names[found.name] == "get");
        assert_eq!(get.unwrap().line, line);
    }
}

const CALLER: &str = "function report(s) {\n  print(s);\n  print(s);\n}\n\
                      function run(n) {\n  let s = 0;\n  for (;;) s = mix(s);\n  report(s);\n}\n";

#[test]
fn a_line_that_may_be_of_an_imported_function_stays_on_the_callers_lens() {
    let library = "function mix(s) {\n  s *= 31;\n  return s % 7;\n}\nfunction unused() {\n  a();\n  b();\n}\n";
    for (import, name) in [
        ("const { mix } = require('./lib');", "mix"),
        ("import {\n  mix,\n} from './index.js';", "mix"),
        ("import mix from './lib.js';", "other"),
    ] {
        let (main, library) = (format!("{CALLER}{import}"), library.replace("mix", name));
        let index = "export * from './lib.js';";
        let folder = Folder::with(&[("a.js", &main), ("lib.js", &library), ("index.js", index)]);
        let nodes = [3, 7].map(|line| ("run", "a.js", 4, 12, line));
        let mut expected = vec!["run (a.js) from 5", "run (a.js:7) from 5"];
        // A default import may be any function of its file, and line 7 is in the second.
        expected.truncate(if name == "other" { 1 } else { 2 });
        assert_eq!(rows(&folder.place(&profile(&nodes))), expected, "{import}");
    }
}

#[test]
fn a_line_of_a_function_in_the_same_file_is_kept_where_no_other_file_can_be_meant() {
    let folder = Folder::with(&[
        ("a.js", CALLER),
        ("lib.js", "function mix(s) {\n  a();\n  b();\n}\n"),
    ]);
    let placed = folder.place(&profile(&[("run", "a.js", 4, 12, 3)]));
    assert!(rows(&placed).contains(&"report (a.js:3) from 1".to_owned()));
}

#[test]
fn a_name_that_v8_made_up_takes_no_namesake() {
    let text = "function Router() {}\nfunction get() {}\nRouter.prototype[k] = function () {\n  a();\n}\n\
                exports.get = k ? function () {\n  b();\n} : null\n";
    let nodes = [
        ("Router.<computed>", "a.js", 2, 31, 4),
        ("exports.get", "a.js", 5, 27, 7),
    ];
    check(
        &[("a.js", text)],
        &nodes,
        expect![[r#"
            Router.<computed> (a.js:4) from 3
            exports.get (a.js:7) from 6
        "#]],
    );
}

#[test]
fn a_function_with_no_script_takes_no_namesake() {
    check(&[("a.js", WORK)], &[("work", "", 805, 9, 806)], expect![""]);
}

#[test]
fn a_counter_of_coverage_is_on_no_line() {
    let counted = "function work() {\n  cov_17zaibzzhf().s[175]++;\n  spin();\n}\n";
    let map = map(&["a.ts"], "AAAA;AAAA;AACA");
    check(
        &[("a.js", counted), ("a.js.map", &map), ("a.ts", WORK)],
        &[("work", "a.js", 0, 13, 2), ("work", "a.js", 0, 13, 3)],
        expect![[r#"
            work (a.ts) from 1
            work (a.ts:2) from 1
        "#]],
    );
}
