"""Runs cProfile's engine in each thread of a process, and saves its figures however that ends."""

import _lsprof
import _thread
import marshal
import os
import sys

from profhint_endings import report, save_at_any_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    Key = tuple[str, int, str]

# From Python 3.12. cProfile takes tool 2 there, so a program can use it beside us.
monitoring: "Any" = getattr(sys, "monitoring", None)
TOOL = 4
HOOKS = os.path.dirname(__file__)

recording = ""
profilers: "list[_lsprof.Profiler]" = []
saves = 0


class ThisThread(_thread._local):
    """A profiler keeps one stack of calls, so each thread needs its own."""

    def __init__(self) -> None:
        profiler: Any = _lsprof.Profiler()
        profilers.append(profiler)
        self.profiler = profiler
        if monitoring:
            self.enter = profiler._pystart_callback
            self.leave = profiler._pyreturn_callback
            self.enter_builtin = profiler._ccall_callback
            self.leave_builtin = profiler._creturn_callback


this = ThisThread()


def monitor() -> None:
    callbacks: dict[str, Callable[..., object]] = {
        "PY_START PY_RESUME": lambda code, at: this.enter(code, at),
        "PY_THROW": lambda code, at, _: this.enter(code, at),
        "PY_RETURN PY_YIELD PY_UNWIND": lambda code, at, value: this.leave(code, at, value),
        "CALL": lambda code, at, callee, first: this.enter_builtin(code, at, callee, first),
        "C_RETURN C_RAISE": lambda code, at, callee, first: this.leave_builtin(
            code, at, callee, first
        ),
    }
    events = 0
    for names, callback in callbacks.items():
        for name in names.split():
            monitoring.register_callback(TOOL, getattr(monitoring.events, name), callback)
            events |= getattr(monitoring.events, name)
    monitoring.set_events(TOOL, events)


def follow_new_threads() -> None:
    """Before Python 3.12, a profiler sees only the thread that has enabled it."""
    start_thread: Any = _thread.start_new_thread

    def start_profiled_thread(function: "Callable[..., object]", *rest: object) -> object:
        def run(*arguments: object, **options: object) -> None:
            this.profiler.enable()
            try:
                function(*arguments, **options)
            finally:
                this.profiler.disable()

        return start_thread(run, *rest)

    vars(_thread)["start_new_thread"] = start_profiled_thread
    if "threading" in sys.modules:
        vars(sys.modules["threading"])["_start_new_thread"] = start_profiled_thread


def resume() -> None:
    if monitoring:
        monitor()
    elif sys.getprofile() is None:
        this.profiler.enable()


def pause() -> None:
    """Ends the calls that are under way, so that their time so far is counted."""
    if monitoring:
        monitoring.set_events(TOOL, 0)
    elif sys.getprofile() is not this.profiler:
        report(recording, "the program has replaced it with a profiler of its own")
    own: Any = sys.getprofile()
    for profiler in profilers:
        try:
            if monitoring:
                profiler.enable()
            profiler.disable()
        except ValueError:
            pass  # The program's own cProfile is still on.
    if own not in profilers and not monitoring and callable(own):
        sys.setprofile(own)


def key_of(code: "CodeType | str") -> "Key":
    if isinstance(code, str):
        return ("~", 0, code)
    return (code.co_filename, code.co_firstlineno, code.co_name)


def is_ours(key: "Key") -> bool:
    return key[0].startswith(HOOKS) or "_lsprof.Profiler" in key[2]


def figures() -> "dict[Key, tuple[Any, ...]]":
    """All threads' sums, in the form that the module `pstats` reads."""
    sums: dict[Key, list[float]] = {}
    callers: dict[Key, dict[Key, list[float]]] = {}

    def add(known: "dict[Key, list[float]]", key: "Key", row: "list[float]") -> None:
        known[key] = [old + new for old, new in zip(known.get(key, [0, 0, 0.0, 0.0]), row)]

    for entry in [entry for profiler in list(profilers) for entry in profiler.getstats()]:
        key = key_of(entry.code)
        if not is_ours(key):
            outermost = entry.callcount - entry.reccallcount
            add(sums, key, [outermost, entry.callcount, entry.inlinetime, entry.totaltime])
            for call in entry.calls or []:
                row = [
                    call.callcount,
                    call.callcount - call.reccallcount,
                    call.inlinetime,
                    call.totaltime,
                ]
                add(callers.setdefault(key_of(call.code), {}), key, row)
    return {
        key: (*row, {caller: tuple(call) for caller, call in callers.get(key, {}).items()})
        for key, row in sums.items()
    }


def save() -> None:
    global saves
    try:
        pause()
        saves += 1
        name = f"{os.getpid()}.{saves}.{id(profilers)}.pstats"
        all_figures = figures()
        for profiler in profilers:
            profiler.clear()
        if all_figures:
            with open(os.path.join(recording, name), "wb") as draft:
                marshal.dump(all_figures, draft)
            os.rename(draft.name, os.path.join(recording, "profiles", name))
    except Exception:
        pass  # The recording is over and this process has outlived it, or the disk is full.


def forget_the_parent() -> None:
    profilers[:] = [this.profiler]
    this.profiler.clear()


def start(folder: str) -> None:
    global recording
    recording = folder
    if monitoring:
        monitoring.use_tool_id(TOOL, "profhint")
    else:
        follow_new_threads()
    save_at_any_end(save, resume)
    if os.name == "posix":
        os.register_at_fork(after_in_child=forget_the_parent)
    resume()
