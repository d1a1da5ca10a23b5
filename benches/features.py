"""Times each feature through the command line and the server, on a small and a large project."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from editing import Client, lines

ROUNDS = 5
Measure = Callable[..., tuple[float, float]]


def command_line(measure: Measure, program: str, root: Path, profile: Path, hot: Any) -> None:
    with tempfile.TemporaryDirectory() as cache:
        commands = {
            "table": ["table", profile, "--by", "line"],
            "table --baseline": ["table", profile, "--baseline", profile],
            "table --focus": ["table", profile, "--focus", "a"],
            "tree": ["tree", profile],
            "annotate": ["annotate", profile],
            "explain": ["explain", f"{root / hot['file']}:{hot['line']}", profile],
            "export flamegraph": ["export", profile, "--to", "flamegraph"],
            "export html": ["export", profile, "--to", "html", "-o", "a.html"],
            "export pprof": ["export", profile, "--to", "pprof", "-o", "a.pb"],
        }
        first = measure(program, *commands["table"], "--root", root, cache=cache)[0]
        print(f"  {'table, the first time':22} {first:7.2f} s")
        for name, words in commands.items():
            rounds = [measure(program, *words, "--root", root, cache=cache) for _ in range(ROUNDS)]
            print(f"  {name:22} {statistics.median(seconds for seconds, _ in rounds):7.2f} s")


def server(program: str, root: Path, profile: Path, hot: Any) -> None:
    def command(name: str, argument: object) -> tuple[str, Any]:
        return "workspace/executeCommand", {"command": f"profhint.{name}", "arguments": [argument]}

    with tempfile.TemporaryDirectory() as cache:
        client, uri = Client(program, root, cache), (root / hot["file"]).as_uri()
        start = time.perf_counter()
        client.ask(*command("chooseProfile", str(profile)))
        print(f"  {'choose the profile':22} {time.perf_counter() - start:7.2f} s")
        at = {"textDocument": {"uri": uri}, "position": lines(hot["line"] - 1, 0)["start"]}
        requests = {
            "hints": ("textDocument/inlayHint", {**at, "range": lines(0, 100_000)}),
            "lenses": ("textDocument/codeLens", at),
            "hover": ("textDocument/hover", at),
            "status": ("profhint/status", {}),
            "hottest lines": ("profhint/list", {"name": "hottestLines"}),
            "table": ("profhint/table", {"lines": True}),
            "flame graph": ("profhint/tree", {"minShare": 0.05}),
            "focus": command("focus", {"pattern": "a"}),
        }
        for name, request in requests.items():
            times = []
            for _ in range(ROUNDS):
                result, took = client.ask(*request)
                # Go's own binaries are stripped, so the large profile has no lines.
                assert result or name == "hints", name
                times.append(took)
                if name == "focus":
                    client.ask(*command("clearFilters", {"filter": None}))
            print(f"  {name:22} {statistics.median(times):7.1f} ms")
        client.process.kill()


def measure(program: str, inputs: Path, measure: Measure) -> None:
    go = subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()
    for root, profile in [
        (inputs / "lua", inputs / "lua/callgrind.out"),
        (Path(go, "src").resolve(), inputs / "large.perf.data"),
    ]:
        table = [program, "table", profile, "--root", root, "--format", "json"]
        hot = next(row for row in json.loads(subprocess.check_output(table))["rows"] if row["own"])
        print(f"features, with {profile.name} in {root.name}")
        command_line(measure, program, root, profile, hot)
        server(program, root, profile, hot)
