"""Ways to measure a piece of work: its time beside others', its memory, its matrix products."""

import dis
import multiprocessing
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np


class Work(NamedTuple):
    """A step, which returns only when it is done, and the batches to take it on."""

    step: Callable[[Any], Any]
    batches: Sequence[Any]

    def seconds(self) -> float:
        """The mean of one pass."""
        start = time.perf_counter()
        for batch in self.batches:
            self.step(batch)
        return (time.perf_counter() - start) / len(self.batches)


def interleaved(sides: Mapping[str, Work], rounds: int) -> dict[str, float]:
    """Each side's median milliseconds a step. They take turns, after one round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(1 + rounds):
        for name, work in sides.items():
            time.sleep(0.15)  # the last side's threads spin for a while before they rest
            times[name].append(1000 * work.seconds())
    return {name: median(found[1:]) for name, found in times.items()}


def product_seconds(work: Work) -> float:
    """The time that this thread spends inside the `@` operator, which profilers do not see."""
    total, started = 0.0, None

    @cache
    def products(code: Any) -> set[int]:
        return {i.offset for i in dis.get_instructions(code) if i.argrepr == "@"}

    def on_instruction(frame: Any, event: str, _: Any) -> Any:
        nonlocal total, started
        if started is not None:
            total += time.perf_counter() - started
        started = time.perf_counter() if frame.f_lasti in products(frame.f_code) else None
        return on_instruction

    def on_call(frame: Any, event: str, _: Any) -> Any:
        frame.f_trace_opcodes = started is None and bool(products(frame.f_code))
        return on_instruction if frame.f_trace_opcodes else None

    sys._getframe().f_trace_opcodes = True  # Python 3.12 wants this before `settrace`
    with patch("numpy.matmul", lambda a, b, out: np.copyto(out, a @ b)):
        sys.settrace(on_call)
        work.seconds()
        sys.settrace(None)
    return total / len(work.batches)


def peak_megabytes(work: Work) -> float:
    """How far a fresh process grows past its imports, as it loads this work and does it."""
    import psutil

    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        path, (ours, theirs) = Path(folder, "work"), spawn.Pipe()
        path.write_bytes(pickle.dumps(work, protocol=5))
        child = spawn.Process(target=_work_when_told, args=(path, theirs))
        child.start()
        ours.recv()
        process = psutil.Process(child.pid)
        peak = level = process.memory_info().rss
        ours.send("start")
        while child.is_alive() and not ours.poll(0.001):
            peak = max(peak, process.memory_info().rss)
        child.kill()
    return (peak - level) / 1e6


def _work_when_told(path: Path, pipe: Any) -> None:
    import scipy.sparse  # noqa: F401
    import torch._dynamo  # noqa: F401  (PyTorch's optimisers import it on first use)

    pipe.send("imported")
    pipe.recv()
    with path.open("rb") as file:
        pickle.load(file).seconds()
    pipe.send("done")
    pipe.recv()
