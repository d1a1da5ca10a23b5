//! What compilers do to code when they optimise it, on recordings that are made here.

use crate::client::Client;
use crate::support::{Workspace, assert_holds};

const CALLGRIND: &str =
    "valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=callgrind.out.1 ./app";

fn recorded(file: &str, source: &str, script: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write(file, source).age(file, 60).shell(script);
    workspace
}

/// The lenses and the hints of a file, once its binary has been read.
fn on_screen(workspace: &Workspace, profile: &str, file: &str) -> (String, String) {
    let mut client = Client::start(workspace);
    client.execute("chooseProfile", profile.into());
    client.open(file);
    (client.lenses(file), client.hints(file))
}

/// The first percentage that is shown for a line.
#[track_caller]
fn share(rows: &str, line: u32) -> f64 {
    let row = rows
        .lines()
        .find_map(|row| row.strip_prefix(&format!("[{line}] ")));
    let before = row.and_then(|row| row.split_once('%')?.0.rsplit([' ', '~']).next());
    before.map_or(0.0, |share| share.parse().unwrap())
}

const NESTED: &str = "\
volatile unsigned sink;
__attribute__((noinline)) unsigned inner(unsigned x) {
    for (unsigned i = 0; i < 900; i++) x = x * 2654435761u % 1000003 + i;
    return x;
}
__attribute__((noinline)) unsigned outer(unsigned x) {
    return inner(x) + 1;
}
int main(void) {
    for (int i = 0; i < 40000; i++) sink = outer(sink);
}
";

#[test]
fn totals_are_marked_where_stacks_break_off() {
    let workspace = recorded(
        "a.c",
        NESTED,
        "cc -g -O2 -fomit-frame-pointer a.c -o app
         perf record -q -N -e cpu-clock -g -o broken.data ./app
         perf record -q -N -e cpu-clock -F 999 --call-graph dwarf -o whole.data ./app",
    );
    assert_holds(workspace.run("info broken.data"), "--call-graph dwarf");
    assert_holds(on_screen(&workspace, "broken.data", "a.c").0, "[2] ~");
    let (lenses, hints) = on_screen(&workspace, "whole.data", "a.c");
    assert!(
        share(&lenses, 6) > 90.0 && share(&hints, 7) > 90.0,
        "{hints}"
    );
    assert!(!lenses.contains('~'), "{lenses}");
}

#[test]
fn a_library_is_the_users_although_its_name_starts_like_the_systems() {
    let workspace = recorded(
        "a.c",
        NESTED,
        "cc -g -O1 -shared -fPIC a.c -o libdlib.so; cc ./libdlib.so -o app
         perf record -q -N -e cpu-clock -o perf.data ./app",
    );
    let (_, hints) = on_screen(&workspace, "perf.data", "a.c");
    assert!(share(&hints, 3) > 80.0, "{hints}");
}

#[test]
fn a_function_that_gcc_splits_is_one_frame() {
    let source = "\
#include <stdio.h>
volatile unsigned sink;
unsigned work(unsigned x)
{
    if (__builtin_expect(x == 0, 1)) return 0;
    for (unsigned i = 0; i < 90000; i++) x = x * 2654435761u % 1000003 + i;
    for (int i = 0; i < 3; i++) printf(\"%u %u\\n\", x, sink), printf(\"%u\\n\", sink), puts(\"\");
    return printf(\"%u\\n\", x) + printf(\"%u %u\\n\", sink, x) + printf(\"%u\\n\", sink + x);
}
unsigned (*volatile indirect)(unsigned) = work;
int main(void) {
    sink = work(sink) + work(sink + 1);
    return indirect(7) == 0;
}
";
    let workspace = recorded(
        "a.c",
        source,
        &format!("gcc -g -O2 a.c -o app; {CALLGRIND}"),
    );
    assert_holds(workspace.read("callgrind.out.1"), "work.part.0");
    let (lenses, hints) = on_screen(&workspace, "callgrind.out.1", "a.c");
    assert!(share(&lenses, 3) > 80.0, "{lenses}");
    assert!(share(&hints, 6) > 80.0, "{hints}");
    assert!(share(&hints, 3) + share(&hints, 4) < 1.0, "{hints}");
}

#[test]
fn a_lambda_has_a_lens_of_its_own_and_an_implicit_member_costs_its_caller() {
    let source = "\
#include <algorithm>
#include <string>
#include <vector>
struct Order { std::string name = std::string(99, 'a'); };
struct Cheap {
    __attribute__((noinline)) int operator()(int x) const { return x + 1; }
};
int main(int argc, char**) {
    std::vector<unsigned> v(50000);
    std::for_each(v.begin(), v.end(), [argc](unsigned& x) {
        for (int i = 0; i < 90; i++) x = x * 2654435761u % 1000003 + argc;
    });
    Order first;
    for (int i = 0; i < 90000; i++) { Order copy = first; v[0] += copy.name[argc]; }
    return Cheap{}(v[argc] + v[0]) == 7;
}
";
    let workspace = recorded(
        "a.cc",
        source,
        &format!("c++ -g -O2 a.cc -o app; {CALLGRIND}"),
    );
    let (lenses, _) = on_screen(&workspace, "callgrind.out.1", "a.cc");
    assert_holds(&lenses, "[10] lambda in main");
    assert!(
        share(&lenses, 10) > 40.0 && share(&lenses, 6) < 1.0,
        "{lenses}"
    );
    let lines = workspace.table("callgrind.out.1 --by line");
    let own = |line| lines.row(line)["own"].as_i64().unwrap();
    assert_eq!(own("a.cc:4"), 0);
    assert!(own("a.cc:14") * 10 > lines.total());
}

#[test]
fn a_flat_lens_has_the_library_code_that_was_inlined() {
    let source = "\
#include <algorithm>
#include <vector>
std::vector<unsigned> v(5000);
volatile bool sink;
__attribute__((noinline)) bool lookup(unsigned x) {
    return std::find(v.begin(), v.end(), x) != v.end();
}
int main() {
    for (unsigned i = 1; i < 200000; i++) { v[0] = i; sink = lookup(i + 1); }
}
";
    let script = "c++ -g -O2 a.cc -o app; perf record -q -N -e cpu-clock -o perf.data ./app";
    let (lenses, hints) = on_screen(&recorded("a.cc", source, script), "perf.data", "a.cc");
    assert!(share(&hints, 6) > 80.0, "{hints}");
    assert!(share(&lenses, 5) >= share(&hints, 6), "{lenses}");
}

#[test]
fn an_async_function_has_a_lens_and_its_own_name() {
    let source = "\
use std::{future::Future, hint::black_box, pin::pin, task::{Context, Waker}};
async fn crunch(mut x: u64) -> u64 {
    for i in 0..black_box(1_000_000) {
        x = (x ^ i) * 31 % 998_244_353;
    }
    x
}
fn main() {
    let _ = black_box(pin!(crunch(1)).poll(&mut Context::from_waker(Waker::noop())));
}
";
    let script = format!("rustc -g -O --edition 2021 a.rs -o app; {CALLGRIND}");
    let workspace = recorded("a.rs", source, &script);
    let (lenses, _) = on_screen(&workspace, "callgrind.out.1", "a.rs");
    assert!(share(&lenses, 2) > 80.0, "{lenses}");
    assert_holds(workspace.run("table -n 1"), "crunch");
}

#[test]
fn costs_follow_a_file_that_is_renamed_while_the_server_runs() {
    let workspace = recorded(
        "a.c",
        &NESTED.replace("40000", "400"),
        &format!("cc -g -O2 a.c -o app; {CALLGRIND}"),
    );
    let mut client = Client::start(&workspace);
    client.execute("chooseProfile", "callgrind.out.1".into());
    client.open("a.c");
    let before = client.wait_for_hint("a.c", "[3]");
    workspace.shell("mv a.c kernels.c");
    client.open("kernels.c");
    assert_eq!(client.wait_for_hint("kernels.c", "[3]"), before);
}
