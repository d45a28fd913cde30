"""Work on all the cores. NumPy releases the GIL inside its loops, so threads can run at once.

BLAS would share a product among the cores, but leave all else to one. Here each thread takes whole
tasks, and BLAS is held to one thread. What a task computes never depends on the number of cores.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")

_POOL: ContextVar[Executor | None] = ContextVar("pool", default=None)
_BLAS_LIMIT = Lock()  # the limit is the whole process's, so one caller at a time may set it


@contextmanager
def all_cores() -> Iterator[None]:
    """Inside this block, `in_threads` has a thread for each core."""
    with ExitStack() as stack:
        if (blas := _blas()) is not None and _BLAS_LIMIT.acquire(blocking=False):
            stack.callback(_BLAS_LIMIT.release)
            count = thread_count()
            stack.enter_context(blas.limit(limits=1))
            if count > 1:
                pool = ThreadPoolExecutor(count - 1)  # beside the caller's thread
                stack.callback(pool.shutdown, cancel_futures=True)
                stack.callback(_POOL.reset, _POOL.set(pool))
        yield


def in_threads(function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """`list(map(function, *arguments))`, with each thread taking the next task when it is free.

    A task sees the caller's context variables, such as those of `np.errstate`, and no other task's.
    """
    tasks, pool = list(zip(*arguments)), _POOL.get()

    def run(*task: Any) -> T:
        _POOL.set(None)  # a task that waited for tasks of its own could wait for ever
        return function(*task)

    if pool is None or len(tasks) < 2:
        return [copy_context().run(run, *task) for task in tasks]
    futures = [pool.submit(copy_context().run, run, *task) for task in tasks]
    # The caller takes tasks too. Each thread keeps memory that it has freed, so fewer need less.
    own = {f: copy_context().run(run, *task) for f, task in zip(futures, tasks) if f.cancel()}
    return [own[future] if future in own else future.result() for future in futures]


def thread_count() -> int:
    """The cores that this process may use, or fewer if the user has limited BLAS's threads.

    threadpoolctl cannot see every BLAS. Apple's Accelerate, for one, then sets no limit here.
    """
    return min([core_count(), *(library["num_threads"] for library in _blas().info())])


@cache
def core_count() -> int:
    """Unlike the standard library, joblib heeds a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


@cache
def _blas() -> Any:
    """None on a machine with only NumPy and SciPy, where the sample must still train."""
    try:
        import joblib  # noqa: F401
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    return ThreadpoolController().select(user_api="blas")
