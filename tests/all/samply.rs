//! samply and the Firefox profiler.

use crate::support::*;

#[test]
fn its_addresses_give_the_lines_that_perf_data_gives() {
    for flags in ["-pie", "-no-pie"] {
        let workspace = Workspace::empty();
        workspace.shell(&format!(
            "cp \"$FIXTURES\"/programs/family/* .; sh build -fno-omit-frame-pointer {flags}
            perf record -q -N -o ../perf.data -e cpu-clock:u -c 1000000 -g ./other
            samply import ../perf.data --save-only -o profile.json.gz 2>&1"
        ));
        let (ours, perfs) = (
            workspace.table("--by line"),
            workspace.table("../perf.data --by line"),
        );
        assert_eq!(
            ours.row("other.c:3")["samples"],
            perfs.row("other.c:3")["samples"]
        );
        assert_eq!(ours.row("other.c:3")["name"], "after_exec");
        assert_eq!(
            ours.row("other.c:6")["total"],
            ours.row("other.c:3")["total"]
        );
        workspace.shell("cc -g other.c -o other -DNAME=impostor; rm -r \"$XDG_DATA_HOME\"");
        let said = workspace.shell("\"$PROFHINT\" table profile.json.gz 2>&1");
        assert_holds(&said, "code in other has no names");
        assert!(!said.contains("impostor"), "{said}");
    }
}

#[test]
fn a_profile_that_the_viewer_saved_has_its_own_lines_and_shared_tables() {
    let file = r#"{"meta": {"preprocessedProfileVersion": 60},
        "threads": [{"name": "main", "tid": 1, "samples": {"stack": [1, 1, 0, null], "weight": null}}],
        "shared": {"stringArray": ["outer", "inner", "a.js"], "sources": {"filename": [2]},
        "stackTable": {"frame": [0, 1], "prefix": [null, 0]}, "resourceTable": {},
        "frameTable": {"func": [0, 1], "address": [-1, -1], "line": [2, 7]},
        "funcTable": {"name": [0, 1], "resource": [-1, -1], "source": [0, 0]}}}"#;
    let workspace = Workspace::empty();
    assert_eq!(
        workspace.table_of(file, "--by line").summary(),
        "[unknown] - 1/1\ninner a.js:7 2/2\nouter a.js:2 1/3\n"
    );
    workspace.write("input", file.replace("prefix", "other"));
    assert_holds(
        workspace.refusal("table input"),
        "of version 60, are not known",
    );
}
