//! `profhint asm`, against objdump and against the table by line.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::*;

/// A sample lands on the instruction after a slow one, so `mix` needs two divisions to get any.
const PROGRAM: &str = "#include <stdlib.h>
static inline __attribute__((always_inline)) long mix(long s, long i) {
  return s * 31 % (i + 7) % (i + 3);
}
__attribute__((noinline)) long work(long count) {
  long s = 1;
  for (long i = 0; i < count; i++)
    s += mix(s, i);
  return s;
}
int main(int argc, char **argv) {
  return work(atol(argv[1])) == 12345;
}
";
const CALLGRIND: &str = "valgrind -q --tool=callgrind --dump-instr=yes ./app 1000";

fn recorded(command: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write("a.c", PROGRAM).age("a.c", 60);
    workspace.shell(&format!("cc -g -O2 a.c -o app; {command}"));
    workspace
}

fn listing(workspace: &Workspace, arguments: &str) -> Vec<Value> {
    let all: Value =
        serde_json::from_str(&workspace.run(&format!("asm {arguments} -f json"))).unwrap();
    all["instructions"].as_array().unwrap().clone()
}

#[test]
fn instructions_are_objdumps_and_add_up_to_their_lines() {
    let perf = "perf record -q -N -o perf.data -e cpu-clock:u --call-graph dwarf ./app 30000000";
    let script = format!("{perf}; perf script > perf.txt; rm perf.data");
    for command in [
        CALLGRIND,
        perf,
        &script,
        "\"$PROFHINT\" record ./app 30000000 2>&1",
    ] {
        let workspace = recorded(command);
        let (all, table) = (listing(&workspace, "a.c:8"), workspace.table("--by line"));
        let peer = workspace.shell(
            "objdump -Mintel --no-show-raw-insn --disassemble=work app | grep -P '^ +\\w+:'",
        );
        let start = |row: &str| Vec::from_iter(row.split_whitespace().take(2)).join(" ");
        let ours = all.iter().map(|at| {
            start(&format!(
                "{:x}: {}",
                at["address"].as_u64().unwrap(),
                at["text"].as_str().unwrap()
            ))
        });
        assert_eq!(ours.len(), peer.lines().count());
        for (ours, theirs) in ours
            .zip(peer.lines().map(start))
            .filter(|(ours, _)| !ours.ends_with("nop"))
        {
            assert_eq!(ours, theirs);
        }

        let cost_of = |rows: &mut dyn Iterator<Item = &Value>| {
            let mut by_line = BTreeMap::<_, i64>::new();
            for row in rows.filter(|row| row["file"] == "a.c" && row["self"] != 0) {
                *by_line.entry(row["line"].as_u64().unwrap()).or_default() +=
                    row["self"].as_i64().unwrap();
            }
            by_line.retain(|line, _| (3..=10).contains(line));
            by_line
        };
        let in_work = cost_of(&mut all.iter());
        assert!(in_work.contains_key(&3), "{command}");
        assert_eq!(in_work, cost_of(&mut table.rows()), "{command}");
        assert_eq!(listing(&workspace, "mix"), all);
        let call = listing(&workspace, "main")
            .into_iter()
            .find(|at| at["text"] == "call work")
            .unwrap();
        let inside = call["total"].as_i64().unwrap() - call["self"].as_i64().unwrap();
        assert_eq!(workspace.table("").row("work")["total"], inside);
    }
}

#[test]
fn the_text_has_inline_chains_and_jumps_and_follows_edits() {
    let workspace = recorded(CALLGRIND);
    workspace.run("table");
    let text = workspace
        .write("a.c", format!("\n\n{PROGRAM}"))
        .run("asm a.c:10");
    assert_holds(
        &text,
        "; mix a.c:5 ← a.c:10  return s * 31 % (i + 7) % (i + 3);",
    );
    let jump = text.lines().find(|row| row.ends_with('↑')).unwrap();
    assert_holds(&text, &format!("▸{}", jump.rsplit(' ').nth(1).unwrap()));
}

#[test]
fn without_the_binary_that_ran_it_says_so() {
    let workspace = recorded(CALLGRIND);
    workspace.shell("\"$PROFHINT\" table; mv app ../old; cc -g -O0 a.c -o app");
    assert_holds(
        workspace.refusal("asm work"),
        "app was rebuilt since the recording",
    );
    workspace.shell("rm app; mkdir ../kept; mv ../old ../kept/app");
    assert_holds(workspace.refusal("asm work"), "app was not found");
    assert_holds(workspace.run("asm work --binary ../kept"), "idiv");
    assert_holds(workspace.refusal("asm nope"), "no function `nope`");
    workspace.write("plain", "events: Ir\nfl=a.c\nfn=work\n8 1\n");
    assert_holds(workspace.refusal("asm work plain"), "--dump-instr=yes");
}

#[test]
fn aarch64_is_decoded_on_any_machine() {
    let workspace = Workspace::empty();
    workspace
        .write(
            "a.c",
            "volatile long s;\nvoid _start() {\n  for (;;)\n    s = s * s;\n}\n",
        )
        .age("a.c", 60);
    let address = workspace.shell(
        "clang --target=aarch64-linux-gnu -g -O1 -nostdlib -static -fuse-ld=lld a.c -o app
        llvm-objdump -d app | grep -w mul | cut -d: -f1",
    );
    let (root, address) = (workspace.root.display(), address.trim());
    workspace.write("callgrind.out", format!("creator: callgrind-3.19.0\npositions: instr line\nevents: Ir\nob={root}/app\nfl={root}/a.c\nfn=_start\n0x{address} 4 9\n"));
    let text = workspace.run("asm a.c:4");
    let hot = text.lines().find(|row| row.contains("mul x")).unwrap();
    assert!(
        hot.starts_with("100.0%") && hot.contains(address) && text.contains('↑'),
        "{text}"
    );
}

#[test]
fn a_rebuild_that_keeps_every_address_is_refused_too() {
    let workspace = recorded(CALLGRIND);
    workspace.shell("\"$PROFHINT\" table; sed -i 's/i + 7/i + 9/' a.c; cc -g -O2 a.c -o app");
    assert_holds(workspace.refusal("asm work"), "app was rebuilt");
}

#[test]
fn a_line_may_be_a_librarys_or_have_a_bare_name_and_one_without_cost_says_why() {
    let workspace = Workspace::empty();
    let (library, rest) = PROGRAM.split_at(PROGRAM.find("__attribute__((noinline").unwrap());
    workspace
        .write("../include/mix.h", library)
        .write("src/a.c", format!("#include <mix.h>\n{rest}"))
        .age("src/a.c", 60);
    workspace.shell(&format!(
        "cc -g -O2 -I\"$(realpath ../include)\" src/a.c -o app; {CALLGRIND}"
    ));
    assert_holds(workspace.run("asm ../include/mix.h:3"), "idiv");
    assert_holds(workspace.run("asm a.c:5"), "idiv");
    assert_holds(workspace.refusal("asm a.c:99"), "has only 10 lines");
    assert_holds(
        workspace.refusal("asm a.c:5 --ignore main"),
        "at this line with ignore main",
    );
}

#[test]
fn an_inlined_function_of_go_is_found_in_its_host() {
    let workspace = Workspace::empty();
    let program = r#"package main
import ("os"; "runtime/pprof"; "time")
func mix(s, i int) int { return s * 31 % (i + 7) }
var s = 1
func main() {
  file, _ := os.Create("cpu.pprof")
  pprof.StartCPUProfile(file)
  for start := time.Now(); time.Since(start) < time.Second; {
    for i := 0; i < 1e6; i++ { s += mix(s, i) }
  }
  pprof.StopCPUProfile()
}
"#;
    workspace.write("main.go", program).age("main.go", 60);
    workspace.shell("go build -o app main.go; ./app");
    for subject in ["main.mix", "main.go:3"] {
        let text = workspace.run(&format!("asm {subject} cpu.pprof"));
        assert!(text.starts_with("main.main in app"), "{text}");
        assert_holds(text, "; mix main.go:3 ← main.go:9");
    }
}
