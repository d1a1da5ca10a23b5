"""The benchmark. Each figure stands beside a peer's from the same run. Start it with scripts/bench."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import change
import comparing
import editing
import features
import generate
import growth
import recording
import reloads
import services
import waiting

# The runs that the benchmark places must not end up in the store or the cache of the user.
STORE = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = os.environ["XDG_CACHE_HOME"] = STORE.name
HERE = Path(__file__).resolve().parent
ROUNDS = 9
PROGRAM, INPUTS = sys.argv[1], Path(sys.argv[2])
Cost = tuple[float, float]


def measure(*command: object, cache: str = "", store: str = "") -> Cost:
    """Seconds and peak MiB. It runs in an empty folder, by default with an empty cache and store."""
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen(
            list(map(str, command)),
            cwd=empty,
            env={**os.environ, "XDG_CACHE_HOME": cache or empty, "XDG_DATA_HOME": store or empty},
            **quiet,
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def kcachegrind(profile: Path) -> Cost:
    command = ["dbus-run-session", "--", HERE / "time-kcachegrind", profile]
    seconds, kib = subprocess.check_output(command, stderr=subprocess.DEVNULL).split()
    return float(seconds), int(kib) / 1024


def medians(runs: dict[str, Callable[[], Cost]], rounds: int = ROUNDS) -> dict[str, Cost]:
    """The programs take turns, so that a slow spell of the machine falls on all of them."""
    results = [[run() for run in runs.values()] for _ in range(rounds)]
    return {
        name: tuple(map(statistics.median, zip(*costs))) for name, costs in zip(runs, zip(*results))
    }


def compare(path: Path, runs: dict[str, Callable[[], Cost]]) -> None:
    measure("wc", "-l", path)  # fills the page cache
    costs = medians({**runs, "wc -l": lambda: measure("wc", "-l", path)})
    our_seconds, our_memory = costs["profhint"]
    print(f"{path.parent.name}/{path.name}, {path.stat().st_size / 1e6:.1f} MB")
    for name, (seconds, memory) in costs.items():
        print(
            f"  {name:22} {seconds:6.3f} s {memory:6.0f} MiB   {seconds / our_seconds:5.2f}x our time, {memory / our_memory:5.2f}x our memory"
        )
    if peer := costs.get("callgrind_annotate"):
        ours = {name: cost[0] for name, cost in costs.items() if name.startswith("profhint")}
        ratios = (f"{name} {peer[0] / seconds:.2f}x" for name, seconds in ours.items())
        print("  against callgrind_annotate:", "; ".join(ratios))


def callgrind() -> None:
    path = INPUTS / "large.callgrind"
    table = [PROGRAM, "table", path, "--by", "line"]
    compare(
        path,
        {
            "profhint": lambda: measure(*table, "--format", "json"),
            "--threads 1": lambda: measure(*table, "--format", "json", "--threads", 1),
            "KCachegrind": lambda: kcachegrind(path),
        },
    )


def record_ourselves(scratch: str, *flags: str) -> tuple[Path, Path]:
    """A copy of the program, and a recording of it."""
    binary, profile = Path(shutil.copy(PROGRAM, scratch)), Path(scratch, "callgrind.out")
    fixtures = HERE.parent / "fixtures"
    workload = [binary, "table", fixtures / "profiles/callgrind/c.callgrind", "--root", fixtures]
    measure("valgrind", "--tool=callgrind", *flags, f"--callgrind-out-file={profile}", *workload)
    return binary, profile


def ordinary() -> None:
    """Default flags, with source and binary present. Placing takes more of the time than reading."""
    with tempfile.TemporaryDirectory(prefix="profhint-") as scratch:
        projects = [(INPUTS / name, INPUTS / name / "callgrind.out") for name in ("lua", "json")]
        for root, path in [*projects, (HERE.parent, record_ourselves(scratch)[1])]:
            table = [PROGRAM, "table", path, "--root", root, "--by", "line", "--format", "json"]
            if not json.loads(
                subprocess.check_output([PROGRAM, "info", path, "--root", root, "-f", "json"])
            )["placed"]:
                sys.exit(f"nothing of {path} is placed in {root}")
            measure(*table, cache=scratch, store=scratch)
            runs = {
                "profhint": partial(measure, *table),
                # A new recording of unchanged source, and then one that has been loaded before.
                "profhint, cached": partial(measure, *table, cache=scratch),
                "profhint, stored too": partial(measure, *table, cache=scratch, store=scratch),
                "callgrind_annotate": partial(measure, "callgrind_annotate", "--auto=yes", path),
                "KCachegrind": partial(kcachegrind, path),
            }
            compare(path, runs)


def perf() -> None:
    path = INPUTS / "large.perf.txt"
    compare(
        path,
        {
            "profhint": lambda: measure(PROGRAM, "export", path, "--to", "folded"),
            "inferno-collapse-perf": lambda: measure("inferno-collapse-perf", path),
        },
    )


def perf_data() -> None:
    copied, lines = INPUTS / "dwarf", ["--root", INPUTS / "lua", "--by", "line"]
    for path, flags in [(INPUTS / "large.perf.data", []), (copied / "perf.data", lines)]:
        samply = partial(measure, "samply", "import", "--save-only", path)
        runs = {
            "profhint": partial(measure, PROGRAM, "table", path, *flags),
            "samply": samply,
            "samply, no gzip": partial(samply, "--output", "profile.json"),
            "perf report": partial(measure, "perf", "report", "--stdio", "--input", path),
        }
        compare(path, runs)
    with tempfile.TemporaryDirectory() as scratch:
        tenfold = Path(scratch, "tenfold.data")
        generate.repeat_perf_data(INPUTS / "large.perf.data", 10, tenfold)
        for path in (tenfold, copied / "tenth.data", copied / "compressed.data"):
            flags = lines if path.parent == copied else []
            compare(path, {"profhint": partial(measure, PROGRAM, "table", path, *flags)})


def readers() -> None:
    (heap,), java = INPUTS.glob("heaptrack.lua.*"), INPUTS / "large.jfr"
    events = "jdk.ExecutionSample,jdk.ObjectAllocationSample,jdk.JavaMonitorEnter"
    for path, name, peer in [
        (java, "jfr print", ["jfr", "print", "--events", events]),
        (heap, "heaptrack_print", ["heaptrack_print"]),
    ]:
        ours = partial(measure, PROGRAM, "table", path, "--by", "line")
        compare(path, {"profhint": ours, name: partial(measure, *peer, path)})


def scaling() -> None:
    print("ten times the input")
    with tempfile.TemporaryDirectory() as scratch:
        for name, (write, count) in generate.FORMATS.items():
            paths = [Path(scratch, "small"), Path(scratch, "large")]
            for path, size in zip(paths, (count, 10 * count)):
                with path.open("wb") as out:
                    out.writelines(
                        piece if isinstance(piece, bytes) else piece.encode()
                        for piece in write(size)
                    )
            small, large = medians(
                {path.name: lambda path=path: measure(PROGRAM, "info", path) for path in paths}, 3
            ).values()
            print(
                f"  {name:12} {paths[1].stat().st_size / 1e6:4.0f} MB {large[0]:5.2f} s {large[0] / small[0]:5.1f}x the time   {small[1]:4.0f} to {large[1]:4.0f} MiB"
            )


def dwarf() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        binary, profile = record_ourselves(scratch, "--dump-instr=yes")
        load = {
            "load": lambda: measure(
                PROGRAM, "table", profile, "--by", "line", "--root", HERE.parent
            )
        }
        found = medians(load)["load"]
        binary.unlink()
        print(
            f"DWARF of profhint itself: {found[0]:.2f} s with the binary, {medians(load)['load'][0]:.2f} s without"
        )


PARTS = {
    "callgrind": callgrind,
    "ordinary": ordinary,
    "perf": perf,
    "perf-data": perf_data,
    "readers": readers,
    "features": lambda: features.measure(PROGRAM, INPUTS, measure),
    "scaling": scaling,
    "growth": lambda: growth.measure(PROGRAM, measure),
    "server": lambda: editing.measure(PROGRAM, INPUTS / "large.callgrind"),
    "reloads": lambda: reloads.measure(PROGRAM, INPUTS),
    "dwarf": dwarf,
    "record": lambda: recording.measure(PROGRAM, INPUTS),
    "change": lambda: change.measure(PROGRAM, INPUTS),
    "waiting": lambda: waiting.measure(PROGRAM),
    "services": lambda: services.measure(PROGRAM, INPUTS),
    "services-long": lambda: services.growth(PROGRAM),
    "compare": lambda: comparing.measure(PROGRAM, INPUTS),
    "compare-simulated": comparing.simulate,
}
for part in sys.argv[3:] or PARTS:
    PARTS[part]()
    sys.stdout.flush()
