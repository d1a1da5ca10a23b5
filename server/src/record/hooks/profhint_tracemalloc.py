"""Gives `peak` and `allocated` by line with tracemalloc, which knows only the blocks that are alive.

A trace function reads tracemalloc's counters before and after a line runs. How far the heap rose
in between is what the line allocated, even if that has been freed again. To read them takes many
times as long as a line does, so libraries are only sampled, and so is a line of the user's that runs
often and allocates little. A huge allocation between the samples is still put on the user's line.

Each time that the heap has grown by a tenth, its blocks are summed by call stack. The last such sum
is the peak, together with the large allocations that have raised the top since.
"""

import os
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import FrameType
    from typing import Any

    # Each frame has its function, file and line. The innermost is first.
    Stack = tuple[tuple[str, str, int], ...]
    # The metric, the stack, the bytes, and the number of samples or 0 if it is exact.
    Cost = tuple[str, Sequence[tuple[str, str, int]], int, int]

# The module `tracemalloc` is written on this one, and imports much that the program might.
engine: "Any" = __import__("_tracemalloc")

# tracemalloc looks up the line of so many frames at each allocation.
DEPTH = 32
# The blocks are summed again when the top has risen by this factor. If the heap has meanwhile
# shrunk to the part `DIP`, they may be other blocks, and a smaller rise is enough.
GROWTH = 1.1
DIP = 0.8
GROWTH_AFTER_DIP = 1.01
# A line is measured each time until it has run so often, and for as long after a large allocation.
RUNS_MEASURED = 64
# Smaller allocations share one call stack for each so many bytes, as a stack is slow to take.
LARGE = 4096
# A rise of so many bytes is noticed between the samples too.
HUGE = 1 << 17
# Python allocates nothing for a number up to 256, so to count down from one disturbs no counter.
LONGEST_SKIP = 256
# To read the counters leaves one number behind, and raises the top by less than `NOISE` bytes.
NUMBER = sys.getsizeof(1 << 20)
NOISE = 128
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_library(file: str) -> bool:
    return file.startswith((STANDARD_LIBRARY, "<frozen ")) or "-packages" + os.sep in file


def stack_of(frame: "FrameType | None", line: int = 0) -> "Stack":
    """`line` stands in for that of the innermost frame, which has moved on."""
    frames = []
    while frame:
        frames.append((frame.f_code.co_name, frame.f_code.co_filename, line or frame.f_lineno or 0))
        frame, line = frame.f_back, 0
    return tuple(frames)


def owner(stack: "Stack") -> "tuple[str, int] | None":
    """The innermost line of the user's."""
    return next((frame[1:] for frame in stack if not is_library(frame[1])), None)


class Line:
    """Decides which runs of one line are measured. All lines of libraries share one."""

    __slots__ = ("function", "runs", "skips", "weight")

    def __init__(self, function: str) -> None:
        self.function = function
        self.runs = 0
        self.skips = 0
        # How many runs the next one that is measured stands for.
        self.weight = 1


class Peak:
    """What was alive when the heap was largest."""

    def __init__(self) -> None:
        self.top = 0
        # By tracemalloc's stack: the bytes at the last summing, and whether its blocks are small.
        self.blocks: dict[tuple[tuple[str, int], ...], tuple[int, bool]] = {}
        self.summed_for = 0
        self.has_dipped = False
        self.raised_by: dict[Stack, int] = {}

    def note(self, size: int, top: int, stack: "Stack" = ()) -> None:
        """`stack` is that of a large allocation, if one has just been made."""
        if top > self.top:
            rise, self.top = top - self.top, top
            if top > self.summed_for * (GROWTH_AFTER_DIP if self.has_dipped else GROWTH):
                self.sum_blocks()
                # What has been freed since the top is in no block.
                rise, self.raised_by = top - size, {}
            if stack:
                self.raised_by[stack] = self.raised_by.get(stack, 0) + rise
        if size < self.summed_for * DIP:
            self.has_dipped = True

    def sum_blocks(self) -> None:
        self.summed_for, self.has_dipped, self.blocks = self.top, False, {}
        # Blocks with one stack share one tuple for it. To append to a list makes no new number,
        # which tracemalloc would have to trace.
        sizes: dict[tuple[tuple[str, int], ...], list[int]] = {}
        last, own = None, []
        for block in engine._get_traces():
            if block[2] is not last:
                last = block[2]
                own = sizes.setdefault(last, [])
            own.append(block[1])
        self.blocks = {at: (sum(own), sum(own) < LARGE * len(own)) for at, own in sizes.items()}

    def parts(self, names: "dict[tuple[str, int], str]") -> "Iterator[tuple[Stack, int]]":
        """`names` has the function of a line, which tracemalloc does not keep."""
        yield from self.raised_by.items()
        rest = self.top - sum(self.raised_by.values()) - sum(it[0] for it in self.blocks.values())
        small = sum(size for size, is_small in self.blocks.values() if is_small)
        # Small allocations since the last summing are taken to be like those before it.
        more = max(0, min(rest, small, int(self.summed_for * (GROWTH - 1))))
        for places, (size, is_small) in self.blocks.items():
            stack = tuple((names.get(place, ""), *place) for place in places)
            yield stack, size + (more * size // small if is_small and more else 0)
        yield (), max(0, rest - more)


class Tracer:
    def start(self) -> None:
        # By file and number. A library's file has none.
        self.lines: dict[str, dict[int, Line] | None] = {}
        self.library = Line("")
        self.library.runs = RUNS_MEASURED * LONGEST_SKIP
        # The run that is being measured, or else the user's line that is running unmeasured.
        self.run: tuple[FrameType, int, Line] | None = None
        self.skipped: FrameType | None = None
        self.skipped_number = 0
        # The size of the heap at the last reading, and the top from which that is looked into.
        self.base = 0
        self.alarm = HUGE
        self.random = 1
        self.small_bytes = 0
        # By stack: the bytes, and how often it was taken.
        self.allocated: dict[Stack, list[int]] = {}
        self.peak = Peak()
        # A bound method is made anew each time that it is named.
        self.function = self.trace
        engine.start(DEPTH)
        threading.settrace(self.function)
        sys.settrace(self.function)

    def start_in_child(self) -> None:
        engine.stop()
        self.start()

    def trace(self, frame: "FrameType", event: str, _: object) -> "Any":
        try:
            run, skipped = self.run, self.skipped
            self.run = self.skipped = None
            if run:
                size, top = engine.get_traced_memory()
                # Python makes an object of a frame only for a trace function.
                self.end_run(run, size, top, sys.getsizeof(frame) if event == "call" else 0)
            # After a return, the rest of the caller's line runs.
            running = frame if event == "line" else frame.f_back if event == "return" else None
            line = self.line_of(running) if running else None
            if not run and (skipped or line and not (line is self.library and line.skips)):
                size, top = engine.get_traced_memory()
                if top > self.alarm:
                    self.look_into(size, top, skipped, frame)
                self.base = size
            if running and line:
                if not line.skips:
                    self.begin_run((running, running.f_lineno, line))
                else:
                    line.skips -= 1
                    if line is not self.library:
                        self.skipped, self.skipped_number = running, running.f_lineno
        except RecursionError:
            pass  # The program is about to get its own.
        return self.function

    def line_of(self, frame: "FrameType") -> Line:
        file = frame.f_code.co_filename
        if file not in self.lines:
            self.lines[file] = None if is_library(file) else {}
        lines = self.lines[file]
        if lines is None:
            return self.library
        number = frame.f_lineno
        return lines.get(number) or lines.setdefault(number, Line(frame.f_code.co_name))

    def begin_run(self, run: "tuple[FrameType, int, Line]") -> None:
        self.peak.note(*engine.get_traced_memory())
        self.base = 0
        engine.reset_peak()
        self.base = engine.get_traced_memory()[0]
        self.run = run

    def end_run(self, run: "tuple[FrameType, int, Line]", size: int, top: int, ours: int) -> None:
        frame, number, line = run
        rise = (top if top - self.base > NOISE + ours else size) - self.base - NUMBER - ours
        # It may be the one in a million that makes a list grow, and so stands for itself alone.
        is_alone = rise >= (HUGE if line is self.library else LARGE)
        stack = stack_of(frame, number) if rise >= LARGE else ()
        line.runs += line.weight
        if stack:
            self.add(stack, rise if is_alone else rise * line.weight)
        elif rise > NUMBER:
            self.small_bytes += rise * line.weight
            if self.small_bytes >= LARGE:
                self.add(stack_of(frame, number), self.small_bytes)
                self.small_bytes = 0
        if is_alone and line is not self.library:
            line.runs = 0
        # A skip that varies cannot fall in step with a loop.
        self.random = self.random * 75 % 65537
        line.skips = self.random % (min(line.runs // RUNS_MEASURED, LONGEST_SKIP) + 1)
        line.weight = line.skips + 1
        self.start_afresh(size, top, stack)

    def look_into(
        self, size: int, top: int, skipped: "FrameType | None", frame: "FrameType"
    ) -> None:
        """The heap has risen far since the last run that was measured, maybe at one go."""
        stack: Stack = ()
        if top - self.base >= HUGE:
            stack = stack_of(skipped, self.skipped_number) if skipped else stack_of(frame)
            # Of a library's lines, any of the last few may have done it.
            own = (stack[at:] for at, (_, file, _) in enumerate(stack) if not is_library(file))
            stack = next(own, tuple((name, file, 0) for name, file, _ in stack))
            self.add(stack, top - self.base)
        self.start_afresh(size, top, stack)

    def start_afresh(self, size: int, top: int, stack: "Stack") -> None:
        self.peak.note(size, top, stack)
        self.base, self.alarm = size, size + HUGE
        engine.reset_peak()

    def add(self, stack: "Stack", size: int) -> None:
        sums = self.allocated.setdefault(stack, [0, 0])
        sums[0] += size
        sums[1] += 1

    def is_displaced(self) -> bool:
        return sys.gettrace() != self.function or not engine.is_tracing()

    def stop(self) -> "Iterator[Cost]":
        size, top = engine.get_traced_memory()
        if not self.is_displaced():
            sys.settrace(None)
            self.peak.note(size, top, ())
        elif top > self.peak.top:
            # The blocks of that time are not known.
            self.peak = Peak()
            self.peak.top = top
        engine.stop()
        names: dict[tuple[str, int], str] = {}
        by_line: dict[tuple[str, int] | None, int] = {}
        for stack, (size, samples) in list(self.allocated.items()):
            yield "allocated", stack, size, samples
            names.update({frame[1:]: frame[0] for frame in stack})
            by_line[owner(stack)] = by_line.get(owner(stack), 0) + size
        for file, lines in list(self.lines.items()):
            names.update({(file, at): line.function for at, line in list((lines or {}).items())})
        for stack, size in self.peak.parts(names):
            yield "peak", stack, size, 0
            # A line has allocated at least what it holds, whatever the samples have missed.
            left = by_line[owner(stack)] = by_line.get(owner(stack), 0) - size
            yield "allocated", stack, max(0, min(size, -left)), 0
