"""Times the language server: its first hint in a large workspace, and its replies while typing."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

FILES = 50_000
FUNCTIONS = 1_000  # of ten lines each


class Client:
    def __init__(self, program: str, root: Path, cache: str) -> None:
        env = {**os.environ, "XDG_CACHE_HOME": cache}
        self.process = subprocess.Popen(
            [program, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
        )
        self.count, self.reloads = 0, 0
        self.ask("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
        self.send(method="initialized", params={})

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method: str, params: Any) -> tuple[Any, float]:
        """The result, and the milliseconds until its last byte arrived."""
        self.count += 1
        start = time.perf_counter()
        self.send(id=self.count, method=method, params=params)
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            body, end = self.process.stdout.read(length + 2), time.perf_counter()
            message = json.loads(body)
            self.reloads += message.get("id") == "reload"
            if message.get("id") == self.count:
                return message["result"], 1000 * (end - start)

    def reload(self) -> None:
        self.send(
            id="reload", method="workspace/executeCommand", params={"command": "profhint.reload"}
        )


def lines(first: int, count: int) -> Any:
    return {
        "start": {"line": first, "character": 0},
        "end": {"line": first + count, "character": 0},
    }


def make_workspace(root: Path) -> None:
    for n in range(FILES):
        folder = root / f"lib{n // 1000}/part{n // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{n}.c").write_text(
            "".join(
                f"int helper_{n}_{k}(int x)\n{{\n    return hot_{k}(x) + {k};\n}}\n"
                for k in range(40)
            )
        )
    body = "".join(f"    x += x * {k};\n" for k in range(6))
    (root / "big.c").write_text(
        "".join(
            f"int hot_{n}(int x)\n{{\n{body}    return x + {n};\n}}\n" for n in range(FUNCTIONS)
        )
    )
    (root / "profhint.toml").write_text("minShare = 0\n")


def start(program: str, root: Path, cache: str, title: str) -> Client:
    begun, client = time.perf_counter(), Client(program, root, cache)
    while not client.ask(
        "textDocument/codeLens", {"textDocument": {"uri": (root / "big.c").as_uri()}}
    )[0]:
        time.sleep(0.02)
    print(f"  first figures, {title}: {time.perf_counter() - begun:.2f} s")
    return client


def type_and_ask(client: Client, document: Any, title: str, reloading: bool) -> None:
    times: dict[str, list[float]] = {"inlayHint": [], "codeLens": [], "hover": []}
    asked = client.reloads
    for step in range(900):
        if reloading and asked == client.reloads:
            asked += 1
            client.reload()
        line = step // 30 * 3779 % FUNCTIONS * 10
        # A keystroke before every request, moving to a new place after every thirty.
        change = {"range": lines(line + 3, 0), "text": "x"}
        client.send(
            method="textDocument/didChange",
            params={"textDocument": {**document, "version": step + 2}, "contentChanges": [change]},
        )
        method = list(times)[step % 3]
        params = {
            "textDocument": document,
            "range": lines(line, 100),
            "position": lines(line, 0)["start"],
        }
        result, took = client.ask(f"textDocument/{method}", params)
        assert result, method
        times[method].append(took)
    print(
        f"  {title}, median and 99th percentile:",
        ", ".join(
            f"{method} {sorted(took)[150]:.1f} and {sorted(took)[296]:.1f} ms"
            for method, took in times.items()
        ),
    )


def measure(program: str, large: Path) -> None:
    print(f"server, in a workspace of {FILES} files")
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as cache:
        root = Path(scratch)
        make_workspace(root)
        (root / "names.folded").write_text("".join(f"main;hot_{n} 1\n" for n in range(FUNCTIONS)))
        time.sleep(0.5)
        start(program, root, cache, "a profile with names only").process.kill()
        # The large profile, with a part added that puts cost on every line of big.c.
        profile = shutil.copyfile(large, root / "callgrind.out.1")
        with open(profile, "a") as out:
            out.write("part: 2\npositions: line\nevents: Ir\nob=app\nfl=big.c\n")
            out.writelines(
                f"fn=hot_{n}\n{10 * n + 2} 9000\n" + "+1 9000\n" * 8 for n in range(FUNCTIONS)
            )
            out.write("totals: 0\n")
        time.sleep(0.5)
        client, document = (
            start(program, root, cache, "the large profile"),
            {"uri": (root / "big.c").as_uri()},
        )
        text = (root / "big.c").read_text()
        client.send(
            method="textDocument/didOpen",
            params={"textDocument": {**document, "languageId": "c", "version": 1, "text": text}},
        )
        client.reload()
        while not client.reloads:
            client.ask("profhint/status", {})
            time.sleep(0.1)
        type_and_ask(client, document, "at rest", reloading=False)
        type_and_ask(client, document, "during reloads", reloading=True)
        client.process.kill()
