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

/// It needs no library, and so builds for any system.
const PORTABLE: &str = "volatile int sink;
static inline __attribute__((always_inline)) int twice(int a) {
  return a * sink * 2;
}
namespace shapes {
__attribute__((noinline)) int area(int a) {
  sink = a;
  return twice(a) + 1;
}
}
int main() {
  for (int i = 0; i < 100; i++)
    sink = shapes::area(i);
  return 0;
}
";

/// Writes a profile as samply does on macOS and Windows, with a sample on each instruction, and
/// prints how many of them llvm-symbolizer finds on each line.
const SAMPLE_ALL: &str = r#"
import collections, json, re, subprocess, sys
binary, base, path = sys.argv[1], int(sys.argv[2], 16), sys.argv[3]
run = lambda *words: subprocess.check_output(words, text=True)
if binary.endswith(".exe"):
    summary = run("llvm-pdbutil", "dump", "--summary", "app.pdb")
    guid, age = re.search(r"GUID: \{(.*)\}", summary)[1], re.search(r"Age: (\d+)", summary)[1]
    library = {"breakpadId": guid.replace("-", "") + age, "codeId": "63A1B2C34000"}
else:
    uuid = run("llvm-dwarfdump", "--uuid", binary).split()[1].replace("-", "")
    library = {"breakpadId": uuid + "0", "codeId": uuid, "arch": "arm64"}
code = re.findall(r"^ *([0-9a-f]+):.*\t(?!int3|nop)[a-z]", run("llvm-objdump", "-d", binary), re.M)
rows = list(range(len(code)))
json.dump({"meta": {"preprocessedProfileVersion": 49},
  "libs": [{"path": path, **library}, {"path": "/usr/lib/dyld", "arch": "arm64e"}],
  "threads": [{"name": "app", "tid": 1, "samples": {"stack": rows}, "stringArray": ["0x1"],
    "stackTable": {"frame": rows + [len(rows)], "prefix": [None] * (len(rows) + 1)},
    "frameTable": {"func": [0] * len(rows) + [1], "address": [int(at, 16) - base for at in code] + [1]},
    "funcTable": {"name": [0, 0], "resource": [0, 1]}, "resourceTable": {"lib": [0, 1]}}]},
  open("profile.json", "w"))
chains = run("llvm-symbolizer", "--obj", binary, *("0x" + at for at in code)).strip().split("\n\n")
print(json.dumps(collections.Counter(re.search(r"a\.cpp:\d+", chain)[0] for chain in chains)))
"#;

fn assert_lines(workspace: &Workspace, expected: &str) {
    let expected: std::collections::BTreeMap<String, u64> = serde_json::from_str(expected).unwrap();
    workspace.shell("rm -rf \"$XDG_DATA_HOME\"");
    let table = workspace.table("profile.json --by line --metric samples");
    for (place, samples) in expected.iter().filter(|(place, _)| *place != "a.cpp:0") {
        assert_eq!(table.row(place)["self"], *samples, "{place}");
    }
    for (place, name) in [(3, "twice"), (7, "shapes::area"), (13, "main")] {
        assert_holds(
            table.row(&format!("a.cpp:{place}"))["name"]
                .as_str()
                .unwrap(),
            name,
        );
    }
    assert_eq!(
        workspace.shell("\"$PROFHINT\" table profile.json 2>&1 >/dev/null"),
        ""
    );
}

fn assert_lineless(workspace: &Workspace, cause: &str) {
    let said = workspace.shell("rm -r \"$XDG_DATA_HOME\"; \"$PROFHINT\" info profile.json 2>&1");
    assert_holds(said, cause);
    assert!(
        !workspace
            .table("profile.json --by line")
            .summary()
            .contains("a.cpp:3")
    );
}

#[test]
fn a_mach_o_file_has_the_lines_of_its_dsym_or_of_its_unchanged_object_files() {
    let workspace = Workspace::empty();
    workspace
        .write("a.cpp", PORTABLE)
        .write("../sample.py", SAMPLE_ALL);
    let compile = "clang++ --target=arm64-apple-macos11 -O1 -g -c a.cpp";
    let link = "lld -flavor darwin -arch arm64 -platform_version macos 11 11 a.o -o app";
    let expected = workspace.shell(&format!(
        "{compile}; {link}; dsymutil app; mv a.o ..
        python3 ../sample.py app 100000000 /Users/me/project/app"
    ));
    assert_lines(&workspace, &expected);
    workspace.shell("mv app.dSYM ..; mv ../a.o .");
    assert_lines(&workspace, &expected);
    workspace.shell(&format!("{compile} -O0"));
    assert_lineless(&workspace, "app has no debug information");
    workspace.shell(&format!("{link}; mv ../app.dSYM ."));
    assert_lineless(&workspace, "code in app has no names");
}

#[test]
fn a_windows_program_has_the_names_and_lines_of_its_own_pdb() {
    let workspace = Workspace::empty();
    workspace
        .write("a.cpp", PORTABLE)
        .write("../sample.py", SAMPLE_ALL);
    let compile = "clang++ --target=x86_64-pc-windows-msvc -O1 -g -gcodeview -c a.cpp -o a.obj";
    let link = "lld-link /debug /entry:main /subsystem:console /nodefaultlib a.obj /out:app.exe";
    let expected = workspace.shell(&format!(
        r"{compile}; {link}; python3 ../sample.py app.exe 140000000 'C:\project\app.exe'"
    ));
    assert_lines(&workspace, &expected);
    workspace.shell(&format!(
        "mv app.exe ..; {compile} -O0; {link}; mv ../app.exe ."
    ));
    assert_lineless(&workspace, "app.exe has no debug information");
}

#[test]
fn a_trace_of_instruments_is_named_and_samply_is_offered() {
    let workspace = Workspace::empty();
    workspace.write(
        "Launch.trace/form.template",
        "bplist00X$versionY$archiverT$top",
    );
    for command in ["table", "table Launch.trace"] {
        let refusal = workspace.refusal(command);
        assert_holds(&refusal, "Instruments' data");
        assert_holds(&refusal, "samply record");
    }
}
