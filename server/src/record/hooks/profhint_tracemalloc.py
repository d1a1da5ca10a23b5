"""Gives `peak` and `allocated` by line with tracemalloc, which knows only the blocks that are alive.

A trace function reads tracemalloc's counters before and after a line runs. How far the heap rose
in between is what the line allocated, even if that has been freed again. To read them takes many
times as long as a line does, so a line that runs often and allocates little is only sampled.

Each time that the heap has grown by a tenth, its blocks are summed by call stack. The last such sum
is the peak, together with the large allocations that have raised the top since.
"""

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
# Python allocates nothing for a number up to 256, so to count down from one disturbs no counter.
LONGEST_SKIP = 256
# To read the counters leaves one number behind, and raises the top by less than `NOISE` bytes.
NUMBER = sys.getsizeof(1 << 20)
NOISE = 128


def stack_of(frame: "FrameType | None", line: int) -> "Stack":
    """`line` stands in for that of the innermost frame, which has moved on."""
    frames = []
    while frame:
        frames.append((frame.f_code.co_name, frame.f_code.co_filename, line or frame.f_lineno or 0))
        frame, line = frame.f_back, 0
    return tuple(frames)


class Line:
    """Decides which runs of one line are measured."""

    __slots__ = ("runs", "skips", "weight")

    def __init__(self) -> None:
        self.runs = 0
        self.skips = 0
        # How many runs the next one that is measured stands for.
        self.weight = 1


class Tracer:
    def start(self) -> None:
        self.lines: dict[str, dict[int, Line]] = {}
        # The run that is being measured, and the size of the heap when it began.
        self.run: tuple[FrameType, int, Line] | None = None
        self.base = 0
        self.random = 1
        self.small_bytes = 0
        # By stack: the bytes, and how often it was taken.
        self.allocated: dict[Stack, list[int]] = {}
        # The bytes at the last summing, by tracemalloc's stack, and the top that it was made for.
        self.blocks: dict[tuple[tuple[str, int], ...], int] = {}
        self.summed_for = 0
        self.has_dipped = False
        self.top = 0
        self.raised_by: dict[Stack, int] = {}
        # A bound method is made anew each time that it is named.
        self.function = self.trace
        engine.start(DEPTH)
        threading.settrace(self.function)
        sys.settrace(self.function)

    def start_in_child(self) -> None:
        engine.stop()
        self.start()

    def trace(self, frame: "FrameType", event: str, _: object) -> "Any":
        run = self.run
        if run:
            self.run = None
            size, top = engine.get_traced_memory()
            # Python makes an object of a frame only for a trace function.
            self.end_run(run, size, top, sys.getsizeof(frame) if event == "call" else 0)
            del size, top
        # After a return, the rest of the caller's line runs.
        running = frame if event == "line" else frame.f_back if event == "return" else None
        if running:
            number = running.f_lineno
            try:
                line = self.lines[running.f_code.co_filename][number]
            except KeyError:
                line = self.lines.setdefault(running.f_code.co_filename, {})[number] = Line()
            if line.skips:
                line.skips -= 1
            else:
                if not run:
                    self.note_top(*engine.get_traced_memory())
                # What this function holds would be freed in the middle of the run.
                run = (running, number, line)
                self.base = 0
                engine.reset_peak()
                self.base = engine.get_traced_memory()[0]
                self.run = run
        return self.function

    def end_run(self, run: "tuple[FrameType, int, Line]", size: int, top: int, ours: int) -> None:
        frame, number, line = run
        rise = (top if top - self.base > NOISE + ours else size) - self.base - NUMBER - ours
        stack = stack_of(frame, number) if rise >= LARGE else ()
        self.note_top(size, top, stack)
        line.runs += line.weight
        if stack:
            # It may be the one in a million that makes a list grow, and so stands for itself alone.
            self.add(stack, rise)
            line.runs = 0
        elif rise > NUMBER:
            self.small_bytes += rise * line.weight
            if self.small_bytes >= LARGE:
                self.add(stack_of(frame, number), self.small_bytes)
                self.small_bytes = 0
        # A skip that varies cannot fall in step with a loop.
        self.random = self.random * 75 % 65537
        line.skips = self.random % (min(line.runs // RUNS_MEASURED, LONGEST_SKIP) + 1)
        line.weight = line.skips + 1

    def add(self, stack: "Stack", size: int) -> None:
        sums = self.allocated.setdefault(stack, [0, 0])
        sums[0] += size
        sums[1] += 1

    def note_top(self, size: int, top: int, stack: "Stack" = ()) -> None:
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
        self.blocks = {stack: sum(own) for stack, own in sizes.items()}

    def is_displaced(self) -> bool:
        return sys.gettrace() != self.function or not engine.is_tracing()

    def stop(self) -> "Iterator[Cost]":
        sys.settrace(None)
        self.note_top(*engine.get_traced_memory())
        engine.stop()
        allocated = dict(self.allocated)
        for stack, (size, samples) in allocated.items():
            yield "allocated", stack, size, samples
        # tracemalloc's frames have no names.
        names = {frame[1:]: frame[0] for stack in allocated for frame in stack}
        by_line: dict[tuple[str, int], int] = {}
        for stack, (size, _) in allocated.items():
            by_line[stack[0][1:]] = by_line.get(stack[0][1:], 0) + size
        for stack, size in self.raised_by.items():
            yield "peak", stack, size, 0
        held, rest = sum(self.blocks.values()), self.top - sum(self.raised_by.values())
        # Small allocations since the last summing are taken to be like those before it.
        scale = min(GROWTH, max(1, rest / max(held, 1)))
        for places, size in self.blocks.items():
            named = [(names.get(place, ""), *place) for place in places]
            yield "peak", named, int(size * scale), 0
            # A line has allocated at least what it holds, whatever the samples have missed.
            left = by_line[places[0]] = by_line.get(places[0], 0) - size
            yield "allocated", named, max(0, min(size, -left)), 0
        yield "peak", (), max(0, rest - int(held * scale)), 0
