#!/usr/bin/env python3
"""Turns tracer.c's raw events into profhint's enter/exit format.

usage: trace2text.py PROGRAM tracer-*.raw > app.trace
"""

import subprocess
import sys
from collections.abc import Iterator


def events(paths: list[str]) -> Iterator[list[str]]:
    """Kind, function, call site and time. A crash may leave the last row of a file cut short."""
    for path in paths:
        with open(path) as raw:
            yield from (row.split() for row in raw if row.endswith("\n"))


def places(program: str, addresses: list[str]) -> dict[str, str]:
    command = ["addr2line", "--functions", "--demangle", "--exe", program]
    rows = subprocess.check_output(command, input="\n".join(addresses) + "\n", text=True).splitlines()
    return {address: f"{name} {place}" for address, name, place in zip(addresses, rows[::2], rows[1::2])}


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    program, *paths = sys.argv[1:]
    place = places(program, list({address for event in events(paths) for address in event[1:3]}))
    for kind, function, site, time in events(paths):
        print(kind, place[function], place[site], time, sep="\t")


if __name__ == "__main__":
    main()
