"""Records a process's memory with memray or tracemalloc, and saves it by call stack."""

import os
import sys
import threading

import profhint_tracemalloc
from profhint_endings import report, save_at_any_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from profhint_tracemalloc import Cost

HOOKS = os.path.dirname(__file__)


class Memray:
    """It sees the allocations of native code too, and writes each to a file."""

    def __init__(self, folder: str) -> None:
        self.memray: Any = __import__("memray")
        self.folder = folder
        self.tracker: Any = None
        self.path = ""

    def start(self) -> None:
        self.path = os.path.join(self.folder, f"{os.getpid()}.{os.urandom(4).hex()}.memray")
        file = self.memray.FileDestination(self.path, compress_on_exit=False)
        self.tracker = self.memray.Tracker(destination=file)
        # On the thread that starts it, memray takes as many frames off each stack as there are now.
        starter = threading.Thread(target=self.tracker.__enter__)
        starter.start()
        starter.join()

    def start_in_child(self) -> None:
        """memray has let go of the parent's file already."""
        self.tracker.__exit__(None, None, None)
        self.start()

    def stop(self) -> "Iterator[Cost]":
        self.tracker.__exit__(None, None, None)
        with self.memray.FileReader(self.path) as reader:
            for record in reader.get_high_watermark_allocation_records(merge_threads=True):
                yield "peak", record.stack_trace(), record.size, 0
            kinds = self.memray.AllocatorType
            releases = {int(kinds.FREE), int(kinds.MUNMAP)}
            sums: dict[int, list[Any]] = {}
            for record in reader.get_allocation_records():
                if record.allocator not in releases:
                    sums.setdefault(record.stack_id, [record, 0])[1] += record.size
            for record, size in sums.values():
                yield "allocated", record.stack_trace(), size, 0
        os.remove(self.path)


def choose(recording: str) -> "Memray | profhint_tracemalloc.Tracer":
    # A process can have only one of memray's trackers, and the program's own comes first.
    has_its_own = any("memray" in word for word in getattr(sys, "orig_argv", [])[1:])
    if os.path.exists(os.path.join(recording, "memray")) and not has_its_own:
        try:
            return Memray(recording)
        except ImportError:
            pass  # This process has another environment than the command's.
    return profhint_tracemalloc.Tracer()


def write(costs: "Iterator[Cost]", recording: str) -> None:
    rows = [
        (metric, [frame for frame in stack if not frame[1].startswith(HOOKS)], size, samples)
        for metric, stack, size, samples in costs
        if size and not (stack and stack[0][1].startswith(HOOKS))
    ]
    import json

    name = f"{os.getpid()}.{os.urandom(4).hex()}.json"
    with open(os.path.join(recording, name), "w") as draft:
        json.dump(rows, draft)
    os.rename(draft.name, os.path.join(recording, "memory", name))


def start(recording: str) -> None:
    profiler = choose(recording)
    # The process in which it runs. A child that is ended before its own has started saves nothing.
    running_in = 0

    def run(begin: "Callable[[], None]") -> None:
        nonlocal running_in
        try:
            begin()
            running_in = os.getpid()
        except Exception:
            running_in = 0  # The recording is over and this process has outlived it.

    def save() -> None:
        nonlocal running_in
        if running_in != os.getpid():
            return
        running_in = 0
        try:
            if isinstance(profiler, profhint_tracemalloc.Tracer) and profiler.is_displaced():
                report(recording, "a RecursionError or the program itself has ended its tracing")
            write(profiler.stop(), recording)
        except Exception:
            pass  # As above, or the disk is full.

    save_at_any_end(save, lambda: run(profiler.start))
    if os.name == "posix":
        os.register_at_fork(after_in_child=lambda: run(profiler.start_in_child))
    run(profiler.start)
