"""How often `profhint compare` is right, how soon, and how it stands up to a neighbour.

Each program gives four jobs to a real library, on four lines, for about half a second. A change raises
the count of the second job. With the default of 20 trials this takes hours; set TRIALS for fewer.
"""

import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from waiting import neighbours

ROOT = Path(__file__).resolve().parent.parent
TRIALS = int(os.environ.get("TRIALS", "20"))
CHANGES = [float(it) for it in os.environ.get("CHANGES", "0 0.01 0.03 0.3").split()]
SECONDS_A_JOB = 0.11
# In seconds: how long the neighbour stays, and how long it stays away.
VISIT = (1, 6)
CHANGED_LINE = 3


@dataclass
class Program:
    file: str
    # Its lines 2 to 5 are the jobs.
    text: str
    command: list[str]
    build: str = ""


C = """#include "run.h"
void first(void) { for (int i = 0; i < %d; i++) run("function f(n) return n < 2 and n or f(n-1) + f(n-2) end f(16)"); }
void second(void) { for (int i = 0; i < %d; i++) run("t = {} for i = 1, 999 do t[i] = i * 79 & 511 end table.sort(t)"); }
void third(void) { for (int i = 0; i < %d; i++) run("for i = 1, 999 do ('k'):rep(9):upper() end"); }
void fourth(void) { for (int i = 0; i < %d; i++) run("('word 123 '):rep(999):gsub('[0-9]+', string.reverse)"); }
int main(void) { first(); second(); third(); fourth(); }
"""
RUN = """#include "lauxlib.h"
#include "lualib.h"
void run(const char *code) { lua_State *L = luaL_newstate(); luaL_openlibs(L); luaL_dostring(L, code); lua_close(L); }
"""
PYTHON = """import difflib, fractions, textwrap, tomllib
for _ in range(%d): tomllib.loads("a = [" + "1, 2.5, 'c', {e = true}, " * 9 + "]")
for _ in range(%d): difflib.SequenceMatcher(None, "the quick brown fox " * 3, "a quick brown dog " * 3).ratio()
for _ in range(%d): textwrap.fill("some words to be wrapped " * 20, 30)
for _ in range(%d): sum(map(fractions.Fraction, [1] * 60, range(1, 61)))
"""
NODE = """const { parse } = require("acorn"), options = { ecmaVersion: 2022 };
function first() { for (let i = 0; i < %d; i++) parse("x = (a + b) * c(d, e) - f[g];".repeat(20), options); }
function second() { for (let i = 0; i < %d; i++) parse("{ class A { c(d) { return d; } } }".repeat(20), options); }
function third() { for (let i = 0; i < %d; i++) parse("x = `a${b}c` + 'd' + /e+f/g;".repeat(20), options); }
function fourth() { for (let i = 0; i < %d; i++) parse("for (const { a } of c) if (a) d(a);".repeat(20), options); }
first(); second(); third(); fourth();
"""


def shell(command: str, folder: Path) -> None:
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)


def programs(lua: Path, scratch: Path) -> dict[str, Program]:
    """Lua and Acorn are put beside the projects, as a user's dependencies are."""
    library = scratch / "lua"
    library.mkdir()
    (library / "run.c").write_text(RUN)
    (library / "run.h").write_text("void run(const char *code);\n")
    shell(f"cc -g -O2 -shared -fPIC -I{lua} run.c {lua}/l*.c -lm -o librun.so", library)
    (scratch / "node_modules").mkdir()
    (scratch / "node_modules/acorn").symlink_to(ROOT / "editors/vscode/node_modules/acorn")
    return {
        "C": Program("a.c", C, ["./app"], f"cc -g -I{library} a.c {library}/librun.so -o app"),
        "Python": Program("a.py", PYTHON, [sys.executable, "a.py"]),
        "Node": Program("a.js", NODE, ["node", "a.js"]),
    }


@contextlib.contextmanager
def visitor(is_wanted: bool) -> Iterator[None]:
    """Three busy processes that come and go."""
    over = threading.Event()

    def come_and_go() -> None:
        while is_wanted and not over.wait(random.uniform(*VISIT)):
            with neighbours(3):
                over.wait(random.uniform(*VISIT))

    thread = threading.Thread(target=come_and_go)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


class Project:
    """A program in a repository of its own, with jobs of equal length."""

    def __init__(self, program: Program, folder: Path) -> None:
        self.program, self.folder = program, folder
        folder.mkdir()
        self.counts = [self.fit(job) for job in range(4)]
        self.seconds = self.time(self.counts)
        # What one more of the second job costs, with the others in place.
        doubled = [count * (1 + (job == 1)) for job, count in enumerate(self.counts)]
        self.step = (self.time(doubled) - self.seconds) / self.counts[1]
        self.write(self.counts)
        shell(f"git init -q; git add {program.file}; git -c user.name=a -c user.email=a@b commit -qm a", folder)

    def write(self, counts: list[int]) -> None:
        (self.folder / self.program.file).write_text(self.program.text % tuple(counts))
        shell(self.program.build, self.folder)

    def time(self, counts: list[int], runs: int = 5) -> float:
        self.write(counts)
        times = []
        for _ in range(runs):
            started = time.perf_counter()
            subprocess.run(self.program.command, cwd=self.folder, check=True)
            times.append(time.perf_counter() - started)
        return min(times)

    def fit(self, job: int) -> int:
        few, many = (self.time([count * (at == job) for at in range(4)], 1) for count in (500, 2000))
        return round(SECONDS_A_JOB * 1500 / (many - few))

    def compare(self, profhint: str, change: float) -> dict:
        counts = list(self.counts)
        counts[1] += round(change * self.seconds / self.step)
        self.write(counts)
        build = ["--build", self.program.build] if self.program.build else []
        command = [profhint, "compare", "HEAD", "--format", "json", *build, "--", *self.program.command]
        started = time.perf_counter()
        result = json.loads(subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout)
        top = result.pop("rows")[0]
        result["seconds"] = time.perf_counter() - started
        result["is_first"] = top["line"] == CHANGED_LINE or top["name"] == "second"
        print(self.program.file, change, result, top["name"], top["line"], file=sys.stderr, flush=True)
        return result

    def hyperfine(self, seconds: float) -> float:
        """Its estimate of the change from a program to itself, given so long."""
        command, report = " ".join(self.program.command), self.folder / "hyperfine.json"
        runs = round(seconds / 2 / self.seconds)
        shell(f"hyperfine -N --runs {runs} --export-json {report} '{command}' '{command}'", self.folder)
        before, now = (it["mean"] for it in json.loads(report.read_text())["results"])
        report.unlink()
        return now / before - 1


def root_mean_square(values: list[float]) -> str:
    return f"{statistics.fmean(it * it for it in values) ** 0.5:.1%}"


def cell(project: Project, profhint: str, change: float, is_busy: bool) -> str:
    results = [project.compare(profhint, change) for _ in range(TRIALS)]
    seconds = statistics.median(it["seconds"] for it in results)
    if change:
        right = sum(it["verdict"] == "slower" and it["is_first"] for it in results)
        return f"{right} of {TRIALS} right, {seconds:.0f} s"
    text = f"{sum(it['verdict'] in ('faster', 'slower') for it in results)} of {TRIALS} false"
    text += f", error {root_mean_square([it['change'] for it in results])}"
    if is_busy:
        text += f" (hyperfine {root_mean_square([project.hyperfine(it['seconds']) for it in results])})"
    return text


def measure(profhint: str, inputs: Path) -> None:
    print(f"| program | machine | {' | '.join(f'{change:+.0%}' for change in CHANGES)} |")
    with tempfile.TemporaryDirectory() as scratch:
        for name, program in programs(inputs / "lua", Path(scratch)).items():
            if name not in os.environ.get("RUNTIMES", name):
                continue
            project = Project(program, Path(scratch) / name)
            for is_busy in (False, True):
                machine = "a neighbour" if is_busy else "quiet"
                if machine not in os.environ.get("MACHINES", machine):
                    continue
                with visitor(is_busy):
                    cells = [cell(project, profhint, change, is_busy) for change in CHANGES]
                print(f"| {name}, {project.seconds:.2f} s | {machine} | {' | '.join(cells)} |", flush=True)


def simulate() -> None:
    test = ["cargo", "test", "--quiet", "--lib", "print_rates", "--", "--ignored", "--nocapture"]
    subprocess.run(test, cwd=ROOT, check=True)
