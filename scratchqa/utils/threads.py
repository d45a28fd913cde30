"""Work on two threads. NumPy releases the GIL inside its loops, so both can run at once.

How work is split never depends on the number of cores, and no two tasks write to the same place.
So the results are the same whichever thread takes a task, and on one thread alone.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from queue import SimpleQueue
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")

_SPLITTING = ContextVar("splitting", default=False)
_HELPER: ContextVar[Executor | None] = ContextVar("helper", default=None)
_BLAS_LIMIT = Lock()  # the limit is the whole process's, so one caller at a time may set it


@contextmanager
def two_threads() -> Iterator[None]:
    """Inside this block, work is split between this thread and a helper.

    Each gets half of BLAS's threads. If BLAS is held to one, there is no helper.
    """
    with ExitStack() as stack:
        stack.callback(_SPLITTING.reset, _SPLITTING.set(True))
        if _blas() and _BLAS_LIMIT.acquire(blocking=False):
            stack.callback(_BLAS_LIMIT.release)
            cores = min([blas["num_threads"] for blas in _blas().info()] or [os.cpu_count() or 1])
            if cores > 1:
                stack.enter_context(_blas().limit(limits=cores // 2))
                helper = stack.enter_context(ThreadPoolExecutor(1))
                stack.callback(_HELPER.reset, _HELPER.set(helper))
        yield


@cache
def _blas() -> Any:
    """None on a machine with only NumPy and SciPy, where the sample must still train."""
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    return ThreadpoolController().select(user_api="blas")


def is_splitting() -> bool:
    """Is this inside `two_threads`, and not inside a task, whose work is not split again?"""
    return _SPLITTING.get()


def side_by_side(function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """`list(map(function, *arguments))`, with each thread taking the next task when it is free."""
    tasks = list(zip(*arguments))
    if len(tasks) < 2 or not is_splitting():
        return [function(*task) for task in tasks]
    results: dict[int, T] = {}
    waiting: SimpleQueue[Any] = SimpleQueue()
    for number in (*range(len(tasks)), None, None):  # a None for each thread to stop at
        waiting.put(number)

    def work() -> None:
        _SPLITTING.set(False)
        for number in iter(waiting.get, None):
            results[number] = function(*tasks[number])

    helper = _HELPER.get()
    helping = helper.submit(copy_context().run, work) if helper else None
    copy_context().run(work)
    if helping and not helping.cancel():
        helping.result()
    return [results[number] for number in range(len(tasks))]


def together(*tasks: Callable[[], Any]) -> list[Any]:
    """The results of different functions, which run side by side."""
    return side_by_side(lambda task: task(), tasks)


def halves(count: int) -> list[slice]:
    """So many items as two slices, or as one where work is not being split."""
    if count < 2 or not is_splitting():
        return [slice(0, count)]
    return [slice(0, count // 2), slice(count // 2, count)]
