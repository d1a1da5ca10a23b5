"""Shapes of input that invite quadratic work, each at one size and at ten times that."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from editing import Client, lines

Measure = Callable[..., tuple[float, float]]
PAST = time.time() - 1000


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (PAST, PAST))


def each(count: int, row: Callable[[int], str]) -> str:
    return "".join(map(row, range(count)))


def minified(root: Path, count: int) -> str:
    part = "(function(){function t(e){return e+%d}function n(e){return t(e)}x.push(n)})();"
    write(root / "a.js", each(count, lambda n: part % n))
    ids = list(range(2, count // 2))
    place = {"url": (root / "a.js").as_uri(), "lineNumber": 0}
    frames = ({"functionName": ["t", "n", ""][n % 3], "columnNumber": 75 * n, **place} for n in ids)
    nodes = [{"id": n, "callFrame": frame} for n, frame in zip(ids, frames)]
    nodes.append({"id": 1, "callFrame": {"functionName": "(root)"}, "children": ids})
    times = {"startTime": 0, "endTime": 100 * count, "timeDeltas": [100] * len(ids)}
    return json.dumps({"nodes": nodes, "samples": ids, **times})


def recursion(_: Path, depth: int) -> str:
    return each(2 * depth, lambda n: f"{'ex'[n >= depth]}\tf a.c:1\tf a.c:3\t{1 + n / 1e6:.6f}\n")


def one_name(root: Path, count: int) -> str:
    for n in range(count):
        write(root / f"src/m{n}/mod.rs", f"fn f{n}() {{\n  work();\n}}\n")
    return "events: Ir\n" + each(count, lambda n: f"fl=/ci/src/m{n}/mod.rs\nfn=f{n}\n2 7\n")


def c_functions(count: int) -> str:
    return each(count, lambda n: f"int f{n}(int x) {{\n  x += {n};\n  return f{n + 1}(x);\n}}\n")


def c_profile(count: int) -> str:
    return "events: Ir\nfl=a.c\n" + each(count, lambda n: f"fn=f{n}\n{4 * n + 2} 7\n+1 2\n")


def long_file(root: Path, count: int) -> str:
    write(root / "a.c", c_functions(count // 4))
    return c_profile(count // 4)


def methods(root: Path, count: int) -> str:
    part = "#[derive(Clone)]\nstruct T%d;\nimpl T%d {\n  fn run() {\n    go(|| 1);\n  }\n}\n"
    write(root / "a.rs", each(count, lambda n: part % (n, n)))
    row = "a::T%d::run (a.rs:%d);a::T%d::run::{{closure}} (a.rs:%d) 1\n"
    return each(count, lambda n: row % (n, 7 * n + 5, n, 7 * n + 5))


def bare_names(root: Path, count: int) -> str:
    write(root / "a.py", each(count, lambda n: f"class C{n}:\n  def run(x):\n    g(lambda: 1)\n"))
    return each(count, lambda n: f"run (a.py:{3 * n + 3});<lambda> (a.py:{3 * n + 3}) 5\n")


def overloads(root: Path, count: int) -> str:
    write(root / "a.cc", each(count, lambda n: f"void run(T{n} x) {{}}\n"))
    return each(count, lambda n: f"main;run(T{n}) 5\n")


def threads(_: Path, count: int) -> str:
    sample = "app 1/%d %d.5: 9 cycles:\n\t20 f%d+0x1 (/app)\n\t10 main+0x2 (/app)\n\n"
    return each(count, lambda n: sample % (n + 1, n, n))


def graph_threads(_: Path, count: int) -> str:
    part = "part: 1\nthread: %d\nevents: Ir\nfn=main\n1 1\ncfn=f%d\ncalls=1 1\n2 5\nfn=f%d\n1 5\n"
    return each(count, lambda n: part % (n + 1, n, n))


BY_THREAD = "export --to folded --root-label thread"
# The writer of the source and the profile, the larger size, and the commands.
SHAPES: dict[str, tuple[Callable[[Path, int], str], int, list[str]]] = {
    "minified bundle": (minified, 15_000, ["table"]),
    "deep recursion": (recursion, 30_000, ["export --to flamegraph", "tree --callers"]),
    "files named mod.rs": (one_name, 5_000, ["table"]),
    "lines in one file": (long_file, 160_000, ["table --by line", "annotate"]),
    "methods of one name": (methods, 20_000, ["table"]),
    "bare names": (bare_names, 20_000, ["table"]),
    "overloads": (overloads, 10_000, ["table"]),
    "threads": (threads, 15_000, [BY_THREAD, "table --by thread", "table --focus f1"]),
    "threads of a graph": (graph_threads, 15_000, [BY_THREAD, "table --focus f1"]),
}


def commands(program: str, measure: Measure) -> None:
    for name, (make, count, all_words) in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            roots = [Path(scratch, str(size)) for size in (count // 10, count)]
            for root in roots:
                write(root / "input", make(root, int(root.name)))
                (root / "input").touch()
            for words in all_words:
                small, large = (
                    min(
                        measure(program, *words.split(), root / "input", "--root", root)
                        for _ in range(3)
                    )
                    for root in roots
                )
                print(
                    f"  {count:7,} {name:20} {words:40} {large[0]:5.2f} s "
                    f"{large[0] / small[0]:5.1f}x the time {small[1]:4.0f} to {large[1]:4.0f} MiB",
                    flush=True,
                )


def keystrokes(program: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
        root, text = Path(scratch), c_functions(count // 4)
        write(root / "a.c", text)
        write(root / "callgrind.out.1", c_profile(count // 4))
        write(root / "profhint.toml", "minShare = 0\n")
        client, document = Client(program, root, cache), {"uri": (root / "a.c").as_uri()}
        while client.ask("profhint/status", {})[0]["state"] == "loading":
            time.sleep(0.1)
        text = text.replace(" {\n", "\n{\n").replace("x += ", "x+=")
        opened = {**document, "languageId": "c", "version": 1, "text": text}
        client.send(method="textDocument/didOpen", params={"textDocument": opened})

        def hints(line: int) -> float:
            params = {"textDocument": document, "range": lines(line, 100)}
            found, took = client.ask("textDocument/inlayHint", params)
            assert found
            return took

        first, times = hints(0), []
        for step in range(500):
            line = step // 25 * 3779 % (count // 4) * 5
            change = {"range": lines(line + 2, 0), "text": "x" if step % 10 else "\n"}
            params = {"textDocument": {**document, "version": step + 2}, "contentChanges": [change]}
            client.send(method="textDocument/didChange", params=params)
            times.append(hints(line))
            # A pause starts a whole comparison, and the typing goes on during it.
            time.sleep(0.7 if step % 100 == 99 else 0.01)
        times.sort()
        print(
            f"  a keystroke in {count:,} reformatted lines: median {times[250]:.1f} ms, "
            f"99th percentile {times[494]:.1f} ms; the reformat itself {first:.0f} ms"
        )
        client.process.kill()


def idle(program: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
        root = Path(scratch)
        for n in range(50_000):
            write(root / f"data{n % 100}" / f"{n}.json", '{"a":1}')
        write(root / "server.log", "GET /x ok\n" * 100_000)
        time.sleep(3)
        client = Client(program, root, cache)
        while client.ask("profhint/status", {})[0]["state"] == "loading":
            time.sleep(0.1)

        def cpu() -> float:
            fields = Path(f"/proc/{client.process.pid}/stat").read_text().rsplit(")")[-1].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        used, begun = cpu(), time.time()
        with open(root / "server.log", "a", buffering=1) as log:
            while time.time() - begun < 20:
                log.write("GET /x ok\n")
                time.sleep(0.1)
        share = 100 * (cpu() - used) / (time.time() - begun)
        print(f"  idle beside 50,000 .json files and a growing log: {share:.1f}% of a core")
        client.process.kill()


def measure(program: str, run: Measure) -> None:
    print("ten times the input, in awkward shapes")
    commands(program, run)
    for count in (10_000, 100_000):
        keystrokes(program, count)
    idle(program)
