"""Records real programs again and again, and counts the hints that claim a change."""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from editing import Client

PAIRS = 20
CLAIM = re.compile(r"\(~?([−+×]|new)")
# Ten lines of equal cost. The second is the one that is halved.
TENTHS = {
    "a.c": (
        "volatile unsigned long s;\nint main(void) {\n",
        "  for (long i = 0; i < {count}; i++) s = (s * {factor} + i) % 1000003;\n",
        "}\n",
    ),
    "a.js": (
        "let s = 1;\n\n",
        "(() => {{ for (let i = 0; i < {count}; i++) s = (s * {factor} + i) % 1000003; }})();\n",
        "",
    ),
    "a.py": ("\n\n", "for i in range({count}): s = (i * {factor} + i) % 1000003\n", ""),
}
HALVED_LINE = 4


@dataclass
class Project:
    """A folder with an editor's server on it, which shows each run against the one before."""

    program: str
    root: Path
    command: list[str]

    def __post_init__(self) -> None:
        self.client = Client(self.program, self.root, os.environ["XDG_DATA_HOME"])
        self.delays: list[float] = []
        self.totals: list[float] = []

    def record(self) -> dict[tuple[Path, int], str]:
        """The hints that follow a recording."""
        before = self.status()["profile"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        recorder = subprocess.Popen([self.program, "record", *self.command], cwd=self.root, **quiet)
        while (status := self.status())["profile"] == before:
            time.sleep(0.02)
        shown = time.time()
        recorder.wait()
        [run] = Path(os.environ["XDG_DATA_HOME"]).rglob(status["profile"].split("@")[-1] + ".*")
        header, _ = json.JSONDecoder().raw_decode(run.read_bytes()[17:].decode("latin-1"))
        self.delays.append(shown - header["recorded_at"] / 1e9)
        self.totals.append(header["total"] / 1e9)
        files = [path for path in self.root.rglob("*") if path.suffix and path.is_file()]
        return {
            (path, hint["line"] + 1): hint["label"]
            for path in files
            for hint in self.client.ask("profhint/heat", {"uri": path.as_uri()})[0]
        }

    def status(self) -> dict[str, str]:
        return self.client.ask("profhint/status", {})[0]

    def report(self, name: str, repeats: list[dict[tuple[Path, int], str]], caught: str) -> None:
        claims = [sum(bool(CLAIM.search(label)) for label in hints.values()) for hints in repeats]
        hints = sum(map(len, repeats))
        print(
            f"| {name} | {min(self.totals):.1f} to {max(self.totals):.1f} "
            f"| {sum(claims)} of {hints:,} ({sum(claims) / hints:.1%}) | {sum(map(bool, claims))} "
            f"| {caught} | {statistics.median(self.delays):.2f}, {max(self.delays):.2f} |",
            flush=True,
        )
        self.client.process.kill()


def unchanged(name: str, project: Project) -> None:
    project.record()
    project.report(name, [project.record() for _ in range(PAIRS)], "")


def tenths(name: str, project: Project, file: str, count: int, build: str = "true") -> None:
    def record(divisor: int) -> dict[tuple[Path, int], str]:
        head, line, tail = TENTHS[file]
        counts = [count, count // divisor, *[count] * 8]
        body = "".join(line.format(count=n, factor=31 + 2 * at) for at, n in enumerate(counts))
        (project.root / file).write_text(head + body + tail)
        subprocess.run(build, shell=True, check=True, cwd=project.root)
        return project.record()

    repeats, caught = [], 0
    record(1)
    for _ in range(PAIRS):
        repeats.append(record(1))
        caught += "(−" in record(2).get((project.root / file, HALVED_LINE), "")
        project.client.ask(
            "workspace/executeCommand", {"command": "profhint.forgetRun", "arguments": ["@latest"]}
        )
    project.report(name, repeats, str(caught))


def measure(program: str, inputs: Path) -> None:
    print("| program | seconds a run | hints that claim a change | pairs with any | caught | delay |")
    with tempfile.TemporaryDirectory() as scratch:
        # So that `record` finds the servers' marks.
        os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"]

        def project(*command: str, source: Path | None = None) -> Project:
            root = Path(tempfile.mkdtemp(dir=scratch)).resolve()
            if source:
                shutil.copytree(source, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.out"))
            return Project(program, root, list(command))

        unchanged("Lua, perf", project("./app", "30", source=inputs / "lua"))
        unchanged("nlohmann/json, perf", project("./app", "80", source=inputs / "json"))
        tenths("C, perf", project("./a"), "a.c", 15_000_000, "cc -g -O2 a.c -o a")
        tenths("Node, V8", project("node", "a.js"), "a.js", 15_000_000)
        tenths("Python, py-spy", project("python3", "a.py"), "a.py", 6_000_000)
