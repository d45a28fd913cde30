"""Threads give what one gives, and leave the process as they found it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest

from scratchqa.utils import threads
from scratchqa.utils.threads import all_cores, in_threads, thread_count

threadpoolctl = pytest.importorskip("threadpoolctl")


def blas_threads():
    pools = threadpoolctl.threadpool_info()
    return min(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")


def on_three_threads(function):
    """No task can end before the others have begun."""
    barrier = threading.Barrier(3, timeout=60)
    with all_cores():
        return in_threads(lambda _: (barrier.wait(), function())[1], range(3))


def test_tasks_run_at_once_and_their_results_keep_their_order(cores):
    cores(3)
    assert len(set(on_three_threads(threading.get_ident))) == 3
    with all_cores():
        assert in_threads(pow, range(99), [2] * 99) == [n * n for n in range(99)]


def test_the_callers_thread_is_one_of_those_that_work(cores):
    cores(3)
    assert threading.get_ident() in on_three_threads(threading.get_ident)


def test_a_task_runs_tasks_of_its_own_itself(cores):
    cores(3)
    inner = on_three_threads(lambda: in_threads(lambda _: threading.get_ident(), range(4)))
    assert [len(set(idents)) for idents in inner] == [1, 1, 1]


def test_an_error_in_a_task_reaches_the_caller(cores):
    cores(3)
    with pytest.raises(ZeroDivisionError):
        on_three_threads(lambda: 1 / 0)


def test_a_task_has_the_callers_floating_point_settings(cores):
    cores(3)
    with np.errstate(over="ignore"):
        assert on_three_threads(lambda: np.geterr()["over"]) == ["ignore"] * 3


def test_a_limit_on_blas_limits_the_threads(monkeypatch):
    monkeypatch.setattr(threads, "core_count", lambda: 8)
    with threadpoolctl.threadpool_limits(1, "blas"), all_cores():
        assert in_threads(lambda _: threading.get_ident(), range(2)) == [threading.get_ident()] * 2


def test_where_blas_cannot_be_seen_there_is_a_thread_for_each_core(monkeypatch):
    nothing = threadpoolctl.ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(threads, "_blas", lambda: nothing)
    monkeypatch.setattr(threads, "core_count", lambda: 3)
    assert len(set(on_three_threads(threading.get_ident))) == 3


def test_only_the_cores_that_a_container_allows_are_counted(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 2)
    monkeypatch.setattr(threads, "core_count", threads.core_count.__wrapped__)
    with threadpoolctl.threadpool_limits(4, "blas"):
        assert thread_count() == 2


def test_blas_gets_its_threads_back_after_an_error():
    with threadpoolctl.threadpool_limits(2, "blas"):
        with suppress(KeyError), all_cores():
            inside = blas_threads()
            raise KeyError
        assert (inside, blas_threads()) == (1, 2)


def test_a_caller_that_enters_second_and_leaves_last_does_not_keep_blas_limited():
    first, second = ExitStack(), ExitStack()
    with threadpoolctl.threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        first.enter_context(all_cores())
        other.submit(second.enter_context, all_cores()).result()
        first.close()
        other.submit(second.close).result()
        assert blas_threads() == 2
