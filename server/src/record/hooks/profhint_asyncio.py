"""Gives the time for which an event loop is idle to the lines at which its tasks await.

No task runs while the loop waits, so the tasks are looked at just after that. Many tasks take long
to look at, so the idle time may be saved up over several waits.
"""

from __future__ import annotations

import asyncio.selector_events
import asyncio.tasks
import atexit
import json
import os
import threading
import weakref
from time import time_ns
from typing import Any

# The looks take at most one part in this many of the idle time.
PATIENCE = 20
LEAST_OWED_NS = 1_000_000
JOINED_WITHIN_NS = 10_000_000
WRITING_NS = 100_000_000
# By the name of asyncio's file, and perhaps of its function, in which a task awaits.
CAUSES = {
    ("tasks.py", "sleep"): "sleep",
    ("locks.py", "acquire"): "lock",
    ("base_events.py", "serve_forever"): "request",
    ("selector_events.py", "sock_accept"): "request",
    ("base_subprocess.py", ""): "process",
    ("streams.py", ""): "network",
    ("selector_events.py", ""): "network",
    ("base_events.py", ""): "network",
    ("tasks.py", ""): "thread",
    ("taskgroups.py", ""): "thread",
    ("queues.py", ""): "thread",
    ("locks.py", ""): "thread",
}


def frames_of(task: Any) -> tuple[Any, ...]:
    frames, step = [], task.get_coro()
    while frame := getattr(step, "cr_frame", None) or getattr(step, "gi_frame", None):
        frames.append((frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno, 0, 0))
        step = getattr(step, "cr_await", None) or getattr(step, "gi_yieldfrom", None)
    return tuple(frames)


def cause_of(frames: tuple[Any, ...], future: Any) -> str:
    name, path = frames[-1][:2]
    folder, file = os.path.split(path)
    if os.path.basename(folder) == "asyncio":
        return CAUSES.get((file, name)) or CAUSES.get((file, ""), "events")
    # The second is what `gather` returns.
    is_of_tasks = hasattr(future, "get_coro") or hasattr(future, "_children")
    return "thread" if is_of_tasks else "events"


class Awaits:
    """Those of one event loop."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.process = os.getpid()
        self.labels: list[tuple[str, str]] = []
        self.sites: dict[tuple[Any, ...], dict[str, Any]] = {}
        # By task: the future that it last awaited, and where.
        self.seen: weakref.WeakKeyDictionary[Any, tuple[Any, Any]] = weakref.WeakKeyDictionary()
        self.owed, self.least_owed, self.written = 0, LEAST_OWED_NS, time_ns()

    def site(self, key: tuple[Any, ...]) -> dict[str, Any]:
        new = {"cause": key[0], "frames": key[1], "spans": [], "count": 0, "unfinished": False}
        return self.sites.setdefault(key, new)

    def note(self, start: int, end: int) -> None:
        self.owed += end - start
        if self.owed >= self.least_owed:
            self.note_tasks(end)
        if end - self.written >= WRITING_NS:
            self.write()

    def note_tasks(self, end: int) -> None:
        owed, self.owed = self.owed, 0
        for task in asyncio.tasks.all_tasks():
            self.note_task(task, [end - owed, end, owed])
        self.least_owed = max(LEAST_OWED_NS, PATIENCE * (time_ns() - end))
        name = f'Thread {threading.get_native_id()} "{threading.current_thread().name}"'
        self.labels = [("pid", str(self.process)), ("thread", name)]

    def limit(self, timeout: float | None) -> float | None:
        """A loop that falls idle wakes once more, so that its last awaits are written."""
        if not self.sites:
            return timeout
        due = max(self.written + WRITING_NS - time_ns(), 0) / 1e9
        return due if timeout is None else min(timeout, due)

    def note_task(self, task: Any, span: list[int]) -> None:
        frames, future = frames_of(task), getattr(task, "_fut_waiter", None)
        if not frames or future is None:
            return
        key = (cause_of(frames, future), frames)
        site, before = self.site(key), self.seen.get(task)
        if before is None:
            task.add_done_callback(self.note_end)
        site["count"] += before is None or before[0]() is not future
        self.seen[task] = (weakref.ref(future), key)
        last = site["spans"][-1] if site["spans"] else None
        if last and (last[1] == span[1] or span[1] - last[0] < JOINED_WITHIN_NS):
            last[1:] = [span[1], last[2] + span[2]]
        else:
            site["spans"].append(span)

    def note_end(self, task: Any) -> None:
        """A task that is cancelled in its sleep, or never wakes, is a timer in the background."""
        _, key = self.seen.pop(task, (None, None))
        if key and key[0] == "sleep" and (task.cancelled() or not task.done()):
            self.site(key)["unfinished"] = True

    def write(self, is_last: bool = False) -> None:
        for task in list(self.seen) if is_last else []:
            self.note_end(task)
        sites, self.sites, self.written = list(self.sites.values()), {}, time_ns()
        # After a fork, they are the parent's.
        if sites and self.process == os.getpid():
            name = f"{self.process}-{id(self)}-{self.written}"
            try:
                with open(os.path.join(self.folder, name), "w") as draft:
                    draft.write(json.dumps({"labels": self.labels, "sites": sites}))
                os.rename(draft.name, os.path.join(self.folder, "awaits", name))
            except OSError:
                pass  # The recording is over.


def start(folder: str) -> None:
    loops: Any = asyncio.selector_events.BaseSelectorEventLoop
    make, close = loops.__init__, loops.close
    open_loops: dict[int, Awaits] = {}

    def watch(loop: Any, *arguments: Any, **keywords: Any) -> None:
        make(loop, *arguments, **keywords)
        awaits, select = open_loops.setdefault(id(loop), Awaits(folder)), loop._selector.select

        def timed(timeout: float | None = None) -> Any:
            if timeout == 0:
                return select(0)
            began = time_ns()
            try:
                return select(awaits.limit(timeout))
            finally:
                try:
                    awaits.note(began, time_ns())
                except Exception:
                    pass  # The task is of a kind that we do not know.

        loop._selector.select = timed

    def write_and_close(loop: Any) -> None:
        close(loop)
        if id(loop) in open_loops:
            open_loops.pop(id(loop)).write(is_last=True)

    def write_all() -> None:
        for awaits in list(open_loops.values()):
            awaits.write(is_last=True)

    loops.__init__, loops.close = watch, write_and_close
    atexit.register(write_all)
