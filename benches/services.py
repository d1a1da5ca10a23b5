"""What recording a service costs it, how soon a hint follows, and whether a long recording stays flat.

The services are those of fixtures/services. Loads go only to them, on loopback, for a bounded time.
"""

import contextlib
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from editing import Client, lines

PROGRAMS = Path(__file__).resolve().parent.parent / "fixtures/services"
ROUNDS = 5
MINUTES = int(os.environ.get("MINUTES", "10"))
WORK = "for (volatile int i = 0; i < 50000; i++);"
# Each runtime's file, its build and its command.
SERVICES = {
    "C": ("shop.c", "cc -g -O1 -pthread shop.c -o shop", "./shop"),
    "C, with work": ("shop.c", f"sed -i '/dprintf/i {WORK}' shop.c; cc -g -O1 -pthread shop.c -o shop", "./shop"),
    "Python": ("shop.py", "", f"{sys.executable} shop.py"),
    "Node": ("shop.cjs", "", "node shop.cjs"),
    "JVM": ("Shop.java", "javac Shop.java", "java Shop"),
    "Go": ("shop.go", "printf 'module shop\\ngo 1.22\\n' >go.mod; go build", "./shop"),
}
PHASES = """#include <unistd.h>
volatile long sum;
#define PHASE(name) while (access(name, F_OK)) for (int i = 0; i < 99999; i++) sum += i
int main(void) {
%s}
"""


@contextlib.contextmanager
def running(command: str | list[str], folder: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """What it says of errors is in a file beside `folder`."""
    words = command.split() if isinstance(command, str) else command
    with (folder.parent / "errors").open("a") as errors:
        process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def editor_on(program: str, folder: Path) -> Iterator[Client]:
    """It shares its cache and its store with the recordings that are started meanwhile."""
    os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = str(folder.parent)
    client = Client(program, folder, str(folder.parent))
    try:
        yield client
    finally:
        client.process.kill()


@contextlib.contextmanager
def service(name: str, left_out: str) -> Iterator[tuple[Path, str, list[str]]]:
    """Its folder, its address and the flags that record it. It lacks the lines with these marks."""
    file, build, command = SERVICES[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "shop")
        folder.mkdir()
        text = (PROGRAMS / file).read_text()
        (folder / file).write_text(re.sub(f".*(//|#) ({left_out})\n", "", text))
        subprocess.run(build, shell=True, cwd=folder, check=True)
        with running(command, folder) as process:
            while not (folder / "ready").exists():
                time.sleep(0.5)
            port = (folder / "ready").read_text().split()[0]
            target = ["--url", f":{port}"] if name == "Go" else ["--pid", str(process.pid)]
            yield folder, f"http://127.0.0.1:{port}/", target


def rate(command: list[str], folder: Path) -> float:
    said = subprocess.run(command, cwd=folder, check=True, text=True, capture_output=True).stdout
    return float(re.findall(r"Requests/sec: +([\d.]+)", said)[0])


def throughput(program: str) -> None:
    """Its requests do nothing, so the service has no time to spare, and the most events to report."""
    print("| service | requests a second | while it is recorded, with an editor open |")
    for name in SERVICES:
        if name not in os.environ.get("RUNTIMES", name):
            continue
        with service(name, "query|render|page") as (folder, address, target), editor_on(program, folder):
            load = f"wrk -t1 -c4 -d4s {address}"
            commands = [load.split(), [program, "record", *target, "--load", load]]
            _, *rounds = [[rate(it, folder) for it in commands] for _ in range(ROUNDS + 1)]
        change = statistics.median(recorded / bare for bare, recorded in rounds) - 1
        print(f"| {name} | {statistics.median(it[0] for it in rounds):,.0f} | {change:+.0%} |", flush=True)


def hinted_lines(client: Client, question: object) -> list[int]:
    return [hint["position"]["line"] for hint in client.ask("textDocument/inlayHint", question)[0] or []]


def delay(program: str, count: int = 10) -> None:
    """From the moment at which a program moves on to another line, until that has a hint."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, delays = Path(scratch, "phases"), []
        folder.mkdir()
        (folder / "a.c").write_text(PHASES % "".join(f'  PHASE("{at}");\n' for at in range(count + 1)))
        subprocess.run(["cc", "-g", "-O1", "a.c"], cwd=folder, check=True)
        document = {"uri": (folder / "a.c").as_uri()}
        with editor_on(program, folder) as client, running([program, "record", "./a.out"], folder):
            for phase in range(count):
                time.sleep(1 + 1.5 * random.random())
                (folder / str(phase)).touch()
                started, line = time.perf_counter(), 5 + phase
                question = {"textDocument": document, "range": lines(line, 1)}
                while line not in hinted_lines(client, question):
                    time.sleep(0.02)
                delays.append(time.perf_counter() - started)
    print(f"from a sample to its hint: {statistics.median(delays):.1f} s, at most {max(delays):.1f} s")


def cpu(process: int) -> float:
    times = Path(f"/proc/{process}/stat").read_text().rsplit(") ", 1)[1].split()[11:13]
    return sum(map(int, times)) / os.sysconf("SC_CLK_TCK")


def following(program: str, inputs: Path, seconds: int = 30) -> None:
    """The editor asks for the hints of a whole file twice a second."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(inputs / "lua", Path(scratch, "lua"), symlinks=True))
        document = {"uri": next(folder.rglob("lvm.c")).as_uri()}
        with editor_on(program, folder) as client, running([program, "record", "./app", "2000"], folder):
            while not client.ask("profhint/status", {})[0]["text"].startswith("live"):
                time.sleep(0.1)
            before = cpu(client.process.pid)
            for _ in range(2 * seconds):
                assert client.ask("textDocument/inlayHint", {"textDocument": document, "range": lines(0, 2000)})[0]
                time.sleep(0.5)
            print(f"following Lua takes the server {(cpu(client.process.pid) - before) / seconds:.1%} of a core")


def mebibytes(process: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def growth(program: str) -> None:
    """All at once. Each request comes on a new connection, for which C and Python start a thread."""
    with contextlib.ExitStack() as stack:
        recordings, names = {}, [it for it in SERVICES if "," not in it and it in os.environ.get("RUNTIMES", it)]
        for name in names:
            folder, address, target = stack.enter_context(service(name, "render|page"))
            client = stack.enter_context(editor_on(program, folder))
            load = f"wrk -t1 -c2 -d{MINUTES + 1}m -H 'Connection: close' {address}"
            command = ["env", f"TMPDIR={folder.parent}", program, "record", *target, "--load", load]
            recordings[name] = (folder.parent, client.process.pid, stack.enter_context(running(command, folder)))
        print("| minute | " + " | ".join(f"{name}: recorder, server, disk (MiB)" for name in names) + " |")
        for minute in range(1, MINUTES + 1):
            time.sleep(60)
            cells = []
            for scratch, server, recorder in recordings.values():
                assert recorder.poll() is None, (scratch / "errors").read_text()[-2000:]
                # A file may go while it is counted.
                du = ["du", "-skLc", *scratch.glob("profhint*")]
                disk = int(subprocess.run(du, check=False, capture_output=True).stdout.split()[-2]) / 1024
                cells.append(f"{mebibytes(recorder.pid):.0f}, {mebibytes(server):.0f}, {disk:.1f}")
            print(f"| {minute} | {' | '.join(cells)} |", flush=True)


def measure(program: str, inputs: Path) -> None:
    delay(program)
    following(program, inputs)
    throughput(program)
