//! stackprof's JSON, against its own report.

use crate::support::*;

#[test]
fn a_converted_dump_gives_the_figures_of_its_report() {
    let program = "require 'stackprof'\ndef words\n  500.times.map { |n| n.to_s }\nend\n\
        def both\n  words\n  [[], []]\nend\nStackProf.run(mode: :object, raw: true, out: 'a.dump') { both }\n";
    let workspace = Workspace::empty();
    workspace.write("a.rb", program).shell("ruby a.rb");
    assert_holds(workspace.refusal("table a.dump"), "stackprof FILE --json");
    let report =
        workspace.shell("stackprof a.dump --json > stackprof.json; stackprof a.dump --limit 99");
    let table = workspace.table("");
    for name in ["Object#words", "Object#both"] {
        let row = report.lines().find(|row| row.ends_with(name)).unwrap();
        let figures: Vec<i64> = row
            .split_whitespace()
            .filter_map(|word| word.parse().ok())
            .collect();
        let ours = ["total", "self"].map(|key| table.row(name)[key].as_i64().unwrap());
        assert_eq!(ours[..], figures, "{name}");
    }
    assert_eq!(workspace.table("--by line").row("a.rb:7")["self"], 3);
}

#[test]
fn newer_versions_have_the_lines_of_calls() {
    let file = r#"{"mode":"wall","interval":1000,"missed_samples":0,"raw":[2,1,2,3],"raw_lines":[2,5,9,3],
        "frames":{"1":{"name":"a","file":"a.rb","line":4,"samples":0},
        "2":{"name":"b","file":"a.rb","line":8,"samples":3}}}"#;
    assert_eq!(
        Workspace::empty().table_of(file, "--by line").summary(),
        "a a.rb:5 0/3000000\nb a.rb:9 3000000/3000000\n"
    );
}
