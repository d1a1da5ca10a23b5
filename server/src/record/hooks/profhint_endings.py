"""Has a hook save its figures however the process ends, short of SIGKILL."""

import atexit
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Action = Callable[[], None]

# The module `signal` is written on this one, and costs a program's start several milliseconds.
_signal: "Any" = __import__("_signal")


def report(recording: str, cause: str) -> None:
    """Tells the recorder why the figures are not whole."""
    os.close(os.open(os.path.join(recording, "failures", cause), os.O_WRONLY | os.O_CREAT))


def save_before(name: str, save: "Action", resume: "Action") -> None:
    """For a function of `os` that ends the program with no `atexit`."""
    leave = getattr(os, name)

    def save_and_leave(*arguments: object, **options: object) -> object:
        save()
        try:
            return leave(*arguments, **options)
        finally:
            resume()

    setattr(os, name, save_and_leave)


def save_on_deadly_signals(save: "Action") -> None:
    """A pool ends its workers with SIGTERM. To the program, our handler looks like the default."""
    deadly = [getattr(_signal, name) for name in ("SIGTERM", "SIGHUP")]
    set_handler, get_handler = _signal.signal, _signal.getsignal

    def save_and_die(number: int, _frame: object) -> None:
        save()
        set_handler(number, _signal.SIG_DFL)
        os.kill(os.getpid(), number)

    def as_shown(handler: object) -> object:
        return _signal.SIG_DFL if handler is save_and_die else handler

    def set_shown_handler(number: int, handler: object) -> object:
        is_ours = number in deadly and handler == _signal.SIG_DFL
        return as_shown(set_handler(number, save_and_die if is_ours else handler))

    _signal.signal = set_shown_handler
    _signal.getsignal = lambda number: as_shown(get_handler(number))
    for number in deadly:
        set_shown_handler(number, get_handler(number) or _signal.SIG_DFL)


def uninterrupted(save: "Action") -> "Action":
    """A pool sends SIGTERM to a worker that is ending already, and may be saving."""

    def save_whole() -> None:
        before = _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGTERM, _signal.SIGHUP])
        try:
            save()
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, before)

    return save_whole if os.name == "posix" else save


def save_at_any_end(save: "Action", resume: "Action") -> None:
    """`resume` is called if the process goes on after all."""
    save = uninterrupted(save)
    atexit.register(save)
    for name in ("_exit", "execv", "execve"):
        save_before(name, save, resume)
    if os.name == "posix":
        save_on_deadly_signals(save)
