//! Names come from the very build that ran, or from nowhere.

use super::{family, warnings};
use crate::support::*;

const RECORD: &str = "perf record -q -o perf.data -e cpu-clock:u -F 999";
const REBUILD: &str = "sleep 0.01; cc -g -O1 other.c -o other -DNAME=impostor";

fn hottest(workspace: &Workspace, arguments: &str) -> String {
    let table = workspace.table(&format!("perf.data {arguments}"));
    let row = table.rows().max_by_key(|row| row["self"].as_i64()).unwrap();
    let module = row["module"].as_str().unwrap().rsplit('/').next().unwrap();
    format!("{} in {module}", row["name"].as_str().unwrap())
}

#[test]
fn another_build_never_lends_its_names() {
    for (link, record) in [
        ("", "-N"),
        ("", "-N --buildid-mmap"),
        ("", "-N --no-buildid"),
        ("-Wl,--build-id=none", "-N --call-graph dwarf"),
    ] {
        let workspace = family(link);
        workspace.shell(&format!(
            "{RECORD} {record} ./other; cp other kept; {REBUILD} {link}"
        ));
        assert_eq!(
            hottest(&workspace, ""),
            "[unknown] in other",
            "{link} {record}"
        );
        assert_holds(warnings(&workspace, "table perf.data"), "other");
        workspace.shell("mkdir old && mv kept old/other");
        assert_eq!(hottest(&workspace, "--binary old"), "after_exec in other");
    }
}

#[test]
fn perfs_cache_keeps_a_build_that_was_replaced() {
    let workspace = family("");
    let table = workspace.shell(&format!(
        "export HOME=$(mktemp -d \"$XDG_CACHE_HOME.XXX\"); {RECORD} ./other; {REBUILD}
        \"$PROFHINT\" table perf.data --by line -n 1 --format csv"
    ));
    assert_holds(table, "after_exec,other.c,3,");
}

#[test]
fn a_stripped_binary_gets_its_names_from_its_debug_file_and_else_its_module() {
    let workspace = family("-fno-omit-frame-pointer");
    workspace.shell(&format!(
        "objcopy --only-keep-debug other other.debug
        objcopy --strip-all --add-gnu-debuglink=other.debug other; strip family
        {RECORD} -N -g ./family"
    ));
    let stacks = workspace.run("export perf.data --to folded --lines");
    assert_holds(stacks, "after_exec (other.c:3)");
    workspace.shell("rm -r other.debug \"$XDG_DATA_HOME\"; touch perf.data");
    let stacks = workspace.run("export perf.data --to folded");
    assert_holds(&stacks, ";[unknown] in other ");
    assert_holds(&stacks, ";[unknown] in family ");
}

#[test]
fn a_large_program_at_a_fixed_address_keeps_its_lines() {
    let source = "#include \"spin.h\"\nSPIN(low)\n\
        __asm__(\".text\\n.skip 0x400000,0x90\\n\");\nSPIN(high)\nint main(void) { high(); }\n";
    let workspace = family("");
    workspace.write("large.c", source).shell(&format!(
        "cc -g -O1 -fno-toplevel-reorder -fno-omit-frame-pointer -no-pie large.c -o large
        {RECORD} -N -g ./large; perf script --show-mmap-events > perf.txt"
    ));
    for profile in ["perf.data", "perf.txt"] {
        let lines = workspace.table(&format!("{profile} --by line"));
        let cost = lines.row("large.c:4")["self"].as_i64().unwrap();
        assert!(cost > lines.total() / 2, "{}", lines.summary());
    }
}

#[test]
fn a_copy_of_a_recording_is_not_taken_for_one_of_the_new_build() {
    let workspace = family("");
    // The new file mostly gets the old one's inode number.
    workspace.shell(&format!(
        "{RECORD} -N -z ./other; {REBUILD}; mv perf.data old; cp old perf.data"
    ));
    assert_eq!(hottest(&workspace, ""), "[unknown] in other");
    assert_eq!(hottest(&workspace, "--binary ."), "[unknown] in other");
    workspace.shell("mkdir new && cp other new");
    assert_holds(
        warnings(&workspace, "table perf.data --binary new"),
        "taken unchecked",
    );
}

#[test]
fn a_build_that_was_made_during_the_recording_is_not_the_one_that_ran() {
    let workspace = family("");
    workspace.shell(&format!(
        "cc -g -O1 other.c -o new -DNAME=impostor
        {RECORD} -N sh -c './other; ./other; sleep 1; cp new other; /bin/true'"
    ));
    assert_eq!(hottest(&workspace, ""), "[unknown] in other");
    assert_holds(warnings(&workspace, "table perf.data"), "was replaced");
    workspace.shell(&format!("{RECORD} -N sh -c '{REBUILD}; ./other; ./other'"));
    assert_eq!(hottest(&workspace, ""), "impostor in other");
}
