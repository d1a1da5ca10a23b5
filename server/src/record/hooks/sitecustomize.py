"""Holds each Python process at profhint's gate until py-spy is attached, or starts a profiler."""

import atexit
import os
import sys
import time

HOOKS = os.path.dirname(__file__)
RECORDING = os.environ.get("PROFHINT_RECORDING", "")
PATIENCE = 30
LAST_PATIENCE_MS = 200
PR_SET_PTRACER = 0x59616D61
profiles_itself = False


def allow_tracing() -> None:
    """Under Yama, only an ancestor may read a process's memory unless that names another."""
    if os.path.exists("/proc/sys/kernel/yama/ptrace_scope"):
        try:
            import ctypes
        except ImportError:
            return
        recorder = int(os.listdir(os.path.join(RECORDING, "recorder"))[0])
        ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(recorder), 0, 0, 0)


def wait_at_gate() -> None:
    ticket = os.path.join(RECORDING, "waiting", str(os.getpid()))
    allow_tracing()
    os.close(os.open(ticket, os.O_WRONLY | os.O_CREAT))
    for _ in range(PATIENCE * 1000):
        if not os.access(ticket, os.F_OK):
            return
        sleep(0.001)


def wait_for_last_look() -> None:
    """A thread that is still waiting now is in the background. One that was joined has ended."""
    try:
        if "threading" in sys.modules and not profiles_itself:
            ticket = os.path.join(RECORDING, "leaving", str(os.getpid()))
            os.close(os.open(ticket, os.O_WRONLY | os.O_CREAT))
            for _ in range(LAST_PATIENCE_MS):
                if not os.access(ticket, os.F_OK):
                    return
                sleep(0.001)
    except BaseException:
        pass  # The program is ending in any case.


def start_hook(name: str) -> None:
    sys.path.insert(0, HOOKS)
    try:
        hook = __import__(name)
    finally:
        sys.path.remove(HOOKS)
    hook.start(RECORDING)


def start_profiler(hook: str) -> None:
    global profiles_itself
    profiles_itself = True
    start_hook(hook)


class AsyncioWatcher:
    """Finds no module. It only learns that asyncio is being imported, and has its loops by now."""

    @classmethod
    def find_spec(cls, name: str, *_: object) -> None:
        if name == "asyncio.unix_events" or name == "asyncio.windows_events":
            # The import that is under way goes on with the old list.
            sys.meta_path = [it for it in sys.meta_path if id(it) != id(cls)]
            try:
                if not profiles_itself:
                    start_hook("profhint_asyncio")
            except Exception:
                pass  # Its waits then stay on the line that started the loop.


def get_profiled() -> None:
    try:
        if not profiles_itself:
            wait_at_gate()
            if os.access(os.path.join(RECORDING, "cprofile", str(os.getpid())), os.F_OK):
                start_profiler("profhint_cprofile")
            elif os.access(os.path.join(RECORDING, "memory"), os.F_OK):
                start_profiler("profhint_memory")
    except KeyboardInterrupt:
        # Python would report it as a failure to start.
        import signal

        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGINT)
    except Exception:
        pass  # The recording is over, or cannot be reached. The program goes on without it.


def run_the_hidden_one() -> None:
    """This file hides any other of its name."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


# A program may replace this before it forks, as tests and gevent do.
sleep = time.sleep
sys.path[:] = [path for path in sys.path if os.path.normcase(path) != os.path.normcase(HOOKS)]
if RECORDING:
    get_profiled()
    atexit.register(wait_for_last_look)
    sys.meta_path.insert(0, AsyncioWatcher)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=get_profiled)
run_the_hidden_one()
