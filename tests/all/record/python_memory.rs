//! `record --memory` of Python.

use crate::support::*;

const PROGRAM: &str = "\
import json, multiprocessing, sys
def work(_):
    return len(bytearray(30_000_000))
for _ in range(200):
    passing = bytes(1_000_000)
first = bytearray(18_000_000)
del first
held = json.loads('[' + '1.5,' * 200_000 + '1]')
top = len(bytearray(20_000_000))
with multiprocessing.get_context('fork').Pool(2) as pool:
    print(pool.map(work, [0]))
";

#[test]
fn the_peak_and_all_that_was_allocated_are_on_their_lines_in_each_process() {
    let with_memray = std::env::var("PYTHON_WITH_PERF_MAPS").expect("scripts/test sets it");
    let workspace = Workspace::empty();
    workspace
        .write("a.py", PROGRAM)
        .age("a.py", 60)
        .shell("python3 -m venv --without-pip ../bare");
    for (python, profiler) in [
        ("../bare/bin/python", "tracemalloc"),
        (&with_memray, "memray"),
    ] {
        let said = workspace.record(&format!("--memory -- {python} a.py"));
        assert_holds(&said, &format!("recording with {profiler}"));
        assert!(
            said.contains("[30000000]") && !said.contains("warning"),
            "{said}"
        );
        let megabytes = |metric: &str, line: u32| {
            let table = workspace.table(&format!("@latest --by line --limit 0 -m {metric}"));
            let rows = table
                .rows()
                .filter(|row| row["file"] == "a.py" && row["line"] == line);
            (rows.map(|row| row["own"].as_f64().unwrap()).sum::<f64>() / 1e6).round() as i64
        };
        assert_eq!(
            [3, 5, 6, 9].map(|line| megabytes("peak", line)),
            [30, 1, 0, 20],
            "{profiler}"
        );
        // memray counts small objects by the megabyte that Python takes for them.
        assert!((5..=9).contains(&megabytes("peak", 8)), "{profiler}");
        assert_eq!(
            [3, 5, 6].map(|line| megabytes("allocated", line)),
            [30, 200, 18],
            "{profiler}"
        );
    }
}

#[test]
fn nodes_memory_is_allocated_and_size() {
    let workspace = Workspace::empty();
    workspace.write(
        "a.js",
        "for (let i = 0; i < 2000; i++) globalThis.it = Array(5000).fill(i);\n",
    );
    workspace.record("--memory -- node a.js");
    let table = workspace.table("@latest");
    assert_eq!(table.0["metric"], "allocated");
    assert_eq!(workspace.table("@latest -m size").total(), table.total());
}

#[test]
fn one_huge_allocation_among_many_small_ones_is_on_its_line() {
    let program = "def work(size):\n    return len(bytearray(size))\nfor i in range(30_000):\n    work(50_000_000 if i == 20_011 else 200)\n";
    let workspace = Workspace::empty();
    workspace
        .write("a.py", program)
        .age("a.py", 60)
        .record("--memory --with tracemalloc -- python3 a.py");
    for metric in ["peak", "allocated"] {
        let table = workspace.table(&format!("@latest --by line -m {metric}"));
        let bytes = table.row("a.py:2")["self"].as_i64().unwrap();
        assert!(
            (49_900_000..62_000_000).contains(&bytes),
            "{metric}: {bytes}"
        );
    }
}
