"""Holds each Python process at profhint's gate until py-spy is attached, or starts cProfile."""

import os
import sys
import time

FOLDER = os.path.dirname(__file__)
PATIENCE = 30
PR_SET_PTRACER = 0x59616D61


def allow_tracing() -> None:
    """Under Yama, only an ancestor may trace a process unless that names another."""
    if os.path.exists("/proc/sys/kernel/yama/ptrace_scope"):
        import ctypes

        with open(os.path.join(FOLDER, "recorder")) as recorder:
            ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(int(recorder.read())), 0, 0, 0)


def wait_at_gate() -> None:
    ticket = os.path.join(FOLDER, "waiting", str(os.getpid()))
    try:
        allow_tracing()
        open(ticket, "w").close()
    except (ImportError, OSError):
        return  # The recording is over, and this process has outlived it.
    end = time.monotonic() + PATIENCE
    try:
        while os.path.exists(ticket) and time.monotonic() < end:
            time.sleep(0.005)
    except KeyboardInterrupt:
        # Python would report it as a failure to start.
        import signal

        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGINT)


def run_the_hidden_one() -> None:
    """This file hides any other of its name."""
    sys.path[:] = [path for path in sys.path if path != FOLDER]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


def start_cprofile() -> None:
    import atexit
    import cProfile

    profile = cProfile.Profile()

    def save() -> None:
        try:
            profile.dump_stats(os.path.join(FOLDER, "profiles", f"{os.getpid()}.pstats"))
        except OSError:
            pass  # The recording is over.

    # The later one runs first, so `save` is not in the profile.
    atexit.register(save)
    atexit.register(profile.disable)
    after_fork(profile.clear)
    profile.enable()


def after_fork(action: object) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


if os.path.exists(os.path.join(FOLDER, "cprofile")):
    run_the_hidden_one()
    start_cprofile()
else:
    wait_at_gate()
    after_fork(wait_at_gate)
    run_the_hidden_one()
