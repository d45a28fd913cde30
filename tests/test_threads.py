"""Two threads give what one gives, and leave the process as they found it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest

from scratchqa.layers.fused.products import product, times
from scratchqa.utils.threads import halves, is_splitting, side_by_side, together, two_threads

threadpoolctl = pytest.importorskip("threadpoolctl")


def blas_threads():
    pools = threadpoolctl.threadpool_info()
    return min(pool["num_threads"] for pool in pools if pool["user_api"] == "blas")


@pytest.fixture
def helped():
    """A block with a helper thread, however many cores there are."""
    with threadpoolctl.threadpool_limits(2, "blas"), two_threads():
        yield


def on_both_threads(function):
    """Neither task can end before the other has begun."""
    barrier = threading.Barrier(2, timeout=60)
    return side_by_side(lambda _: (barrier.wait(), function())[1], range(2))


def test_tasks_run_at_once_and_their_results_keep_their_order(helped):
    assert len(set(on_both_threads(threading.get_ident))) == 2
    assert side_by_side(pow, range(99), [2] * 99) == [n * n for n in range(99)]


def test_work_is_split_inside_the_block_but_not_again_inside_a_task():
    with two_threads():
        assert [halves(5), halves(1)] == [[slice(0, 2), slice(2, 5)], [slice(0, 1)]]
        assert together(is_splitting, is_splitting) == [False, False]
        assert together(is_splitting) == [True]
    assert halves(5) == [slice(0, 5)]


def test_an_error_on_the_helper_reaches_the_caller(helped):
    with pytest.raises(ZeroDivisionError):
        on_both_threads(lambda: 1 / (threading.current_thread() is threading.main_thread()))


def test_the_helper_has_the_callers_floating_point_settings(helped):
    with np.errstate(over="ignore"):
        assert on_both_threads(lambda: np.geterr()["over"]) == ["ignore"] * 2


def test_a_process_held_to_one_thread_gets_no_helper():
    with threadpoolctl.threadpool_limits(1, "blas"), two_threads():
        before = threading.active_count()
        assert together(threading.active_count, threading.active_count) == [before] * 2


def test_blas_gets_its_threads_back_after_an_error():
    with threadpoolctl.threadpool_limits(2, "blas"):
        with suppress(KeyError), two_threads():
            inside = blas_threads()
            raise KeyError
        assert (inside, blas_threads()) == (1, 2)


def test_a_caller_that_enters_second_and_leaves_last_does_not_keep_blas_limited():
    before, first, second = blas_threads(), ExitStack(), ExitStack()
    with ThreadPoolExecutor(1) as other:
        first.enter_context(two_threads())
        other.submit(second.enter_context, two_threads()).result()
        first.close()
        other.submit(second.close).result()
    assert blas_threads() == before


@pytest.mark.parametrize("rows", [0, 1, 7, 40])
@pytest.mark.parametrize("shape", [(4, 390, 390), (1560, 390), (4, 367, 367), (5, 3)])
def test_split_and_blocked_products_are_the_plain_product(helped, rng, rows, shape):
    a, b = rng.normal(size=(rows, shape[-2])), rng.normal(size=shape)
    for found in product(a, b), times(b, rows)(a), times(np.asfortranarray(b), rows)(a):
        np.testing.assert_allclose(found, a @ b, atol=1e-10, strict=True)
