//! How binaries are read, and what is said of one that gives no lines.

use profhint::binaries::{Binary, Lines};
use profhint::formats::pprof::proto::{self, field};
use profhint::source::Files;
use profhint::symbols::binaries_in;
use prost::encoding::{message, string};
use serde_json::json;

use crate::support::*;

/// One sample at a bare address in `app`, with no build id, as converted from gperftools.
fn pprof_of_an_address(has_line_numbers: bool) -> Vec<u8> {
    let mut body = Vec::new();
    let metric = proto::ValueType { kind: 1, unit: 2 };
    message::encode(field::SAMPLE_TYPE, &metric, &mut body);
    let sample = proto::Sample {
        locations: vec![1],
        values: vec![5],
        ..Default::default()
    };
    message::encode(field::SAMPLE, &sample, &mut body);
    let mapping = proto::Mapping {
        id: 1,
        file: 3,
        has_line_numbers,
        ..Default::default()
    };
    message::encode(field::MAPPING, &mapping, &mut body);
    let location = proto::Location {
        id: 1,
        mapping: 1,
        address: 0x1050,
        ..Default::default()
    };
    message::encode(field::LOCATION, &location, &mut body);
    for text in ["", "samples", "count", "app"] {
        string::encode(field::STRING, &text.to_owned(), &mut body);
    }
    body
}

#[test]
fn a_binary_is_not_called_rebuilt_without_evidence() {
    let workspace = Workspace::empty();
    workspace
        .write("a.c", "int main(void) {}\n")
        .shell("cc -g a.c -o app");
    workspace.write("asked.pb", pprof_of_an_address(true));
    assert_eq!(workspace.info("asked.pb")["warnings"], json!([]));
    workspace.write("bare.pb", pprof_of_an_address(false));
    assert_holds(
        &workspace.info("bare.pb")["warnings"],
        "app is not used for lines, as the profile has no build id or names",
    );
}

#[test]
fn info_names_the_modules_of_cost_that_has_no_file() {
    let profile = "\
app 7 1.000000: 3 cpu-clock:
\t1149 memcpy+0x9 (/usr/lib/libc.so.6)

app 7 1.000001: 1 cpu-clock:
\t1149 sin+0x9 (/usr/lib/libm.so.6)
";
    assert_holds(
        Workspace::empty()
            .write("perf.txt", profile)
            .run("info perf.txt"),
        "No file    100.0% of self cost\n            75.0%  libc.so.6\n            25.0%  libm.so.6\n",
    );
}

/// `twice` is inlined into `main`.
const INLINED: &str = "\
static inline __attribute__((always_inline)) int twice(volatile int *a) {
  return *a * 2;
}
int main(void) {
  volatile int a = 0;
  return twice(&a);
}
";

/// Calls `check` with the binary `app`, and the address of its `main`.
fn with_app(workspace: &Workspace, check: impl FnOnce(&Binary, u64)) {
    let files = Files::new(&workspace.root, &[]);
    let binaries = binaries_in(&files, &Default::default(), None);
    let app = binaries.open(&workspace.root.join("app")).unwrap();
    let functions = app.functions().unwrap();
    let is_main = |name: &str| name.trim_start_matches('_') == "main";
    let &(main, _) = functions.iter().find(|(_, name)| is_main(name)).unwrap();
    check(app, main);
}

/// Whether `twice` is found inside `main`, on its line.
fn has_inlined_line(lines: &Lines, main: u64) -> bool {
    (main..main + 64).any(|address| {
        let levels = lines.at(address);
        let chain = levels.iter().map(|level| (&*level.function, level.line));
        chain.eq([("twice", 2), ("main", 6)])
    })
}

#[test]
fn dwarf_is_found_wherever_a_build_puts_it() {
    for build in [
        "cc -g -gz a.c -o app",
        "cc -g -gsplit-dwarf -c a.c; cc a.o -o app; rm a.o",
        "cc -gdwarf-4 -gsplit-dwarf -c a.c; cc a.o -o app; llvm-dwp a.dwo -o app.dwp; rm a.dwo",
        "cc -g a.c -o app; objcopy --only-keep-debug --compress-debug-sections app app.debug
         objcopy --strip-all --add-gnu-debuglink=app.debug app",
        "clang --target=arm64-apple-macos11 -g -c a.c; llvm-ar --format=darwin rcs liba.a a.o; rm a.o
         lld -flavor darwin -arch arm64 -platform_version macos 11 11 -all_load liba.a -o app",
    ] {
        let workspace = Workspace::empty();
        workspace.write("a.c", INLINED).shell(build);
        with_app(&workspace, |app, main| {
            assert!(has_inlined_line(&Lines::of(app).unwrap(), main), "{build}");
        });
    }
}

#[test]
fn a_binary_that_is_overwritten_while_it_is_open_gives_nothing_of_the_new_build() {
    for overwrite in [": > app", "cc -g a.c -o new; cp new app"] {
        let workspace = Workspace::empty();
        workspace.write("a.c", INLINED).shell("cc -g a.c -o app");
        with_app(&workspace, |app, main| {
            let lines = Lines::of(app).unwrap();
            assert!(!app.has_changed());
            workspace.shell(overwrite);
            // What was read before may still answer.
            has_inlined_line(&lines, main);
            assert!(app.has_changed() && app.code(main, 1).is_none());
            assert!(Lines::of(app).is_none_or(|lines| lines.at(main).is_empty()));
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_needed_pages_of_a_large_section_are_read() {
    let bytes_read = || {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counts
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    let padding = r#"__asm__(".pushsection .debug_str,\"MS\",@progbits,1;"
        ".fill 16000000, 1, 65; .byte 0; .popsection");"#;
    let workspace = Workspace::empty();
    workspace.write("a.c", format!("{INLINED}{padding}\n"));
    workspace.shell("cc -g a.c -o app; test $(wc -c < app) -gt 16000000");
    let before = bytes_read();
    with_app(&workspace, |app, main| {
        assert!(has_inlined_line(&Lines::of(app).unwrap(), main));
    });
    assert!(bytes_read() - before < 1 << 20);
}
