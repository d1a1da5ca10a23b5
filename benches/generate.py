"""Inputs of any length in each format, over a fixed set of stacks."""

import json
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

Pieces = Iterator[str | bytes]
FUNCTIONS = 500


def repeated(count: int, row: Callable[[int], str]) -> Pieces:
    block = "".join(map(row, range(FUNCTIONS)))
    return (block for _ in range(count // FUNCTIONS))


def rows(header: str, row: Callable[[int], str], footer: str = "") -> Callable[[int], Pieces]:
    return lambda count: iter([header, *repeated(count, row), footer])


def pprof(count: int) -> Pieces:
    def field(number: int, body: bytes) -> bytes:
        return bytes([number << 3 | 2, len(body)]) + body

    yield field(1, b"\x08\x01\x10\x02") + field(6, b"") + field(6, b"samples") + field(6, b"count")
    block = b"".join(
        field(2, field(1, bytes([1 + n % 100, 1 + n // 100])) + field(2, b"\x01"))
        for n in range(FUNCTIONS)
    )
    yield from (block for _ in range(count // FUNCTIONS))


def v8(count: int) -> Pieces:
    nodes = [{"id": n, "callFrame": {"functionName": f"f{n}"}} for n in range(FUNCTIONS)]
    yield f'{{"nodes":{json.dumps(nodes)},"startTime":0,"endTime":0,"samples":['
    yield from repeated(count, lambda n: f"{n},")
    yield '0],"timeDeltas":['
    yield from repeated(count, lambda n: "100,")
    yield "100]}"


def speedscope(count: int) -> Pieces:
    frames = json.dumps([{"name": f"f{n}"} for n in range(FUNCTIONS)])
    yield f'{{"shared":{{"frames":{frames}}},"profiles":[{{"unit":"none","samples":['
    yield from repeated(count, lambda n: f"[0,{n}],")
    yield '[0]],"weights":['
    yield from repeated(count, lambda n: "1,")
    yield "1]}]}"


def trace_call(n: int) -> str:
    return f"e\tf{n} a.c:{n}\tmain a.c:9\t1.000000001\nx\tf{n} a.c:{n}\tmain a.c:9\t1.000000009\n"


# The writer of each format, and the number of records in its smaller input.
FORMATS: dict[str, tuple[Callable[[int], Pieces], int]] = {
    "callgrind": (rows("events: Ir\nfl=a.c\n", lambda n: f"fn=f{n}\n{n} 5\n+1 7\n"), 300_000),
    "VTune": (
        rows("Function Stack,CPU Time:Self\n", lambda n: f"{' ' * (n % 5)}f{n},0.010\n"),
        50_000,
    ),
    "trace": (rows("", trace_call), 500_000),
    "hot path": (
        rows("- SymbolName Samples (Overhead)\n", lambda n: f"- f{n} 9 (1.0)\n  - g 4 (0.4)\n"),
        100_000,
    ),
    "apitrace": (
        rows("# call no gpu_dura program name\n", lambda n: f"call {n} 5 {n % 9} glDraw{n}\n"),
        50_000,
    ),
    "perf script": (
        rows(
            "", lambda n: f"app 7 1.5: 9 cycles:\n\t{n:x} f{n}+0x1 (/app)\n\t10 main+0x2 (/app)\n\n"
        ),
        100_000,
    ),
    "folded": (rows("", lambda n: f"main;run;f{n} 3\n"), 200_000),
    "pprof": (pprof, 100_000),
    "V8": (v8, 100_000),
    "Chrome": (
        rows("[", lambda n: f'{{"ph":"X","pid":1,"tid":1,"name":"f{n}","ts":{n},"dur":0}},\n'),
        50_000,
    ),
    "speedscope": (speedscope, 100_000),
}


def repeat_perf_data(source: Path, times: int, target: Path) -> None:
    """The same recording, with each record so many times. It is not held in memory, since a child
    starts with the peak of its parent."""
    with source.open("rb") as file, target.open("wb") as out:
        header = file.read(104)
        start, size = struct.unpack_from("<QQ", header, 40)
        out.write(header[:48] + struct.pack("<Q", size * times) + header[56:])
        out.write(file.read(start - len(header)))
        for _ in range(times):
            file.seek(start)
            out.writelines(iter(lambda: file.read(min(65536, start + size - file.tell())), b""))
        # The table after the records says where each optional part of the header is.
        for _ in range(int.from_bytes(header[72:], "little").bit_count()):
            place, length = struct.unpack("<QQ", file.read(16))
            out.write(struct.pack("<QQ", place + size * (times - 1), length))
        out.write(file.read())
