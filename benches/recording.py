"""What recording adds to a program's time, until the result is printed."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 15
PERF = "perf record -e cpu-clock -F 1999 --call-graph dwarf --user-callchains -o $OUT/perf.data"
# Each peer's shell command, in which "$@" is the program.
PERF_PEER = ("perf record, report", f'{PERF} "$@" && perf report --stdio -i $OUT/perf.data')
PY_SPY_PEER = ("py-spy record", 'py-spy record --nonblocking -r 500 -f raw -o $OUT/a -- "$@"; test -s $OUT/a')
NODE_PEER = ("node --cpu-prof", 'shift; node --cpu-prof --cpu-prof-dir=$OUT "$@"')


def seconds(script: str, command: list[str], folder: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run(
            ["sh", "-c", script, "sh", *command],
            cwd=folder,
            env={**os.environ, "OUT": out},
            check=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return time.perf_counter() - start


def measure(program: str, inputs: Path) -> None:
    extension = HERE.parent / "editors/vscode"
    tsc = ["node", "node_modules/typescript/lib/tsc.js", "-p", "."]
    cases = [
        ("`true`", inputs / "lua", ["true"], PERF_PEER),
        ("Lua", inputs / "lua", ["./app", "10"], PERF_PEER),
        ("Python", HERE, [sys.executable, "-B", "workload.py", "30"], PY_SPY_PEER),
        ("Node, a loop", HERE, ["node", "workload.cjs"], NODE_PEER),
        ("Node, tsc", extension, tsc, NODE_PEER),
    ]
    print("| program | bare | profhint adds | peer | it adds | ours of the peer's |")
    for name, folder, command, (peer, peer_script) in cases:
        scripts = ['"$@"', f"'{program}' record --root . -- \"$@\"", peer_script]
        # They take turns, and the first round fills the caches.
        _, *rounds = [[seconds(it, command, folder) for it in scripts] for _ in range(ROUNDS + 1)]
        bare = statistics.median(times[0] for times in rounds)
        ours, theirs = (statistics.median(times[at] - times[0] for times in rounds) for at in (1, 2))
        share = f" ({ours / bare:.0%})" if bare > 0.5 else ""
        print(
            f"| {name} | {bare:.2f} s | {ours:.2f} s{share} | {peer} | {theirs:.2f} s "
            f"| {ours / theirs:.2f} |",
            flush=True,
        )
