"""How right the shares of waits are, how often an unchanged program seems changed, and what waits cost.

The programs are those of fixtures/waits, which time their own parts.
"""

import contextlib
import json
import os
import re
import shutil
import socketserver
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "fixtures/waits"
ROUNDS = int(os.environ.get("ROUNDS", "21"))
TIMED_ROUNDS = 5
IDLE_THREADS = "200"
NEIGHBOURS = 3
# Each runtime's file, its build and its command.
RUNTIMES = {
    "C": ("parts.c", "cc -g -O2 -fno-omit-frame-pointer -pthread parts.c -o parts", "./parts"),
    "Python": ("parts.py", "", f"{sys.executable} parts.py"),
    "asyncio": ("parts_async.py", "", f"{sys.executable} parts_async.py"),
    "Node": ("parts.js", "", "node parts.js"),
    "JVM": ("Parts.java", "javac -d out Parts.java", "java -cp out Parts"),
    "go test": ("parts_test.go", "go vet parts_test.go", "go test -count=1 -v parts_test.go -args"),
    "Ruby": ("parts.rb", "", "ruby parts.rb"),
}
# These switch tasks all the time, which is dearest to watch.
SWITCHING = {"Node": "node switching.js", "go test": "go test -count=1 -v ./switching"}


class Slow(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        self.request.recv(4096)
        time.sleep(0.03)
        self.request.sendall(b"HTTP/1.0 204 No Content\r\n\r\n")


@contextlib.contextmanager
def neighbours(count: int) -> Iterator[None]:
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in spinning:
            process.kill()
            process.wait()


def run(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, check=True, text=True, capture_output=True)
    return done.stdout + done.stderr


def own_times(output: str) -> dict[str, float]:
    found = re.findall(r"^(sleep|network|child|compute) ([\d.]+)$", output, re.MULTILINE)
    return {name: float(seconds) for name, seconds in found}


def worst_error(program: str, folder: Path, file: str, truth: dict[str, float]) -> float:
    """In points, of the parts' shares of their sum."""
    # V8 and older stackprof give no line for a call, so a part may be a function.
    lines = (folder / file).read_text().splitlines()
    rows = []
    for by in ["line", "function"] if file.endswith(".rb") else ["line"]:
        table = [program, "table", "@latest", "--by", by, "--format", "json"]
        rows += json.loads(subprocess.check_output(table, cwd=folder, stderr=subprocess.DEVNULL))["rows"]

    def cost(name: str) -> int:
        line = next(at for at, text in enumerate(lines, 1) if re.search(f"(//|#) {name}$", text))
        fits = [it for it in rows if (it["file"], it["line"]) == (file, line) or it["name"].endswith(f"do_{name}")]
        return max((it["total"] for it in fits), default=0)

    costs = {name: cost(name) for name in truth}
    whole, true_whole = sum(costs.values()) or 1, sum(truth.values())
    return max(abs(costs[name] / whole - truth[name] / true_whole) * 100 for name in truth)


def accuracy(program: str, folder: Path, file: str, command: list[str]) -> str:
    errors, claims = [], 0
    for _ in range(ROUNDS):
        said = run([program, "record", "--root", ".", "--", *command], folder)
        errors.append(worst_error(program, folder, file, own_times(said)))
        if len(errors) > 1 and re.search(r"^(Gains|Losses)$|% elapsed", said, re.MULTILINE):
            claims += 1
            print(said, file=sys.stderr)
    return f"{statistics.median(errors):.1f}, {max(errors):.1f} | {claims} of {ROUNDS - 1}"


def slowdown(program: str, folder: Path, command: list[str]) -> str:
    """Of the parts by their own clocks, so without the profiler's start."""

    def seconds(start: list[str]) -> float:
        return sum(own_times(run([*start, *command], folder)).values())

    recorded = [program, "record", "--root", ".", "--"]
    return f"{statistics.median(seconds(recorded) / seconds([]) for _ in range(TIMED_ROUNDS)) - 1:+.0%}"


def measure(program: str) -> None:
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Slow)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    heads = "quiet: error | false changes | busy: error | false changes | slower | with idle threads | switching"
    print(f"| runtime | {heads} |")
    for name, (file, build, start) in RUNTIMES.items():
        if name not in os.environ.get("RUNTIMES", name):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(PROGRAMS, Path(scratch) / "waits"))
            subprocess.run(build, shell=True, cwd=folder, check=True)
            command, cells = [*start.split(), str(server.server_address[1])], []
            for count in (0, NEIGHBOURS):
                with neighbours(count):
                    cells.append(accuracy(program, folder, file, command))
            cells += [slowdown(program, folder, it) for it in (command, [*command, IDLE_THREADS])]
            cells.append(slowdown(program, folder, SWITCHING[name].split()) if name in SWITCHING else "")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
