"""Matrix products that are split between the threads, inside `two_threads`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scratchqa.backend import Array, array_module
from scratchqa.functions import transposed
from scratchqa.utils.threads import halves, is_splitting, side_by_side

_WORTH_SPLITTING = 1 << 23  # multiplications; fewer take less time than waking a thread
_FEW_ROWS, _MANY_WEIGHTS = 32, 1 << 19
_UNPACKED = 1_000_000  # multiplications up to which OpenBLAS can work without copying b first


def product(a: Array, b: Array) -> Array:
    """a @ b, for a matrix a. A large product is split by the columns of b."""
    if not is_splitting() or len(a) * b.size < _WORTH_SPLITTING:
        return a @ b
    y = np.empty((*b.shape[:-2], len(a), b.shape[-1]), np.result_type(a, b))
    side_by_side(lambda some: np.matmul(a, b[..., some], out=y[..., some]), halves(b.shape[-1]))
    return y


def times(b: Array, rows: int) -> Callable[[Array], Array]:
    """A function that gives a @ b, for each of many matrices a with at most so many rows.

    BLAS copies b into blocks for every product. With few rows, that takes longer than the
    arithmetic, so b is then cut into blocks here, once.
    """
    xp, (*stack, inner, width) = array_module(b), b.shape
    sizes = [n for n in range(8, 33) if width % n == 0 and n * inner * rows <= _UNPACKED]
    if xp is not np or rows > _FEW_ROWS or b.size < _MANY_WEIGHTS or not sizes:
        return partial(product, b=xp.ascontiguousarray(b))
    blocks = np.ascontiguousarray(transposed(b)).reshape(-1, sizes[-1], inner)

    def by_blocks(a: Array) -> Array:
        y = np.empty((*blocks.shape[:2], len(a)), np.result_type(a, b))
        side_by_side(lambda some: np.matmul(blocks[some], a.T, out=y[some]), halves(len(y)))
        return transposed(y.reshape(*stack, width, len(a)))

    return by_blocks
