"""Measures the server's resident memory as a profile is rewritten and loaded again and again."""

import re
import shutil
import tempfile
import time
from pathlib import Path

from editing import Client

RELOADS = 12


def resident(client: Client) -> float:
    """In MiB, once the server has stored the run and dropped what it replaced, and is at rest."""

    def ticks() -> int:
        row = Path(f"/proc/{client.process.pid}/stat").read_text()
        return sum(map(int, row.rpartition(") ")[2].split()[11:13]))

    before = -2
    while (now := ticks()) > before + 1:
        before = now
        time.sleep(1.5)
    status = Path(f"/proc/{client.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def reload_repeatedly(program: str, source: Path, profile: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
        root = shutil.copytree(source, Path(scratch, "project"))
        content = profile.read_bytes()

        def write(version: int) -> None:
            """Each version is a new run of one program, with some cost in the workspace."""
            cost = f"fl=workload.c\nfn=main\n1 {version + 1}\n"
            part = f"part: 2\npositions: line\nevents: Ir\n{cost}totals: {version + 1}\n"
            Path(scratch, "draft").write_bytes(content + part.encode())
            Path(scratch, "draft").replace(root / "callgrind.out")

        write(0)
        client, sizes = Client(program, root, cache), []
        while client.ask("profhint/status", {})[0]["state"] == "loading":
            time.sleep(0.1)
        first = resident(client)
        for version in range(1, RELOADS + 1):
            write(version)
            client.reload()
            while client.reloads < version:
                client.ask("profhint/status", {})
                time.sleep(0.1)
            sizes.append(resident(client))
        client.process.kill()
    print(
        f"  {len(content) / 1e6:5.1f} MB: {first:.0f} MiB after the first load, {sizes[0]:.0f} after one "
        f"reload, {sizes[-1]:.0f} after {RELOADS}: {sizes[-1] / sizes[0]:.2f}x that after one"
    )


def measure(program: str, inputs: Path) -> None:
    print("the server's resident memory, with the source of Lua")
    for profile in (inputs / "lua/callgrind.out", inputs / "large.callgrind"):
        reload_repeatedly(program, inputs / "lua", profile)
