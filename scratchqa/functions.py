"""Functions of arrays that layers need and NumPy lacks. Each runs on either device."""

import math
from typing import Any

import numpy as np

from scratchqa.backend import Array, Indices, array_module, device_generator

CACHED = 1 << 16  # so many floats stay in the processor's cache from one operation to the next
_FEW = 1 << 11  # floats that `add.at` takes in less time than SciPy needs to make a matrix


def scatter_sum(rows: Array, ids: Array, count: int) -> Array:
    """The backward pass of `table[ids]`: out[k] is the sum of the rows whose id is k.

    `out[ids] += rows` would keep only one row for a repeated id. `add.at` keeps them all, but in
    NumPy it is several times slower than a sparse product. The ids may have any shape.
    """
    xp = array_module(rows)
    ids, rows = ids.reshape(-1), rows.reshape(ids.size, *rows.shape[ids.ndim :])
    shape = (count, *rows.shape[1:])
    if xp is np:
        check_range(ids, count)
    if xp is np and rows.size > _FEW:
        from scipy.sparse import csc_array

        entries = np.ones(len(ids), rows.dtype), ids, np.arange(len(ids) + 1)
        return (csc_array(entries, (count, len(ids))) @ rows.reshape(len(ids), -1)).reshape(shape)
    out = xp.zeros(shape, rows.dtype)
    xp.add.at(out, xp.asarray(ids), rows)
    return out


def check_range(ids: Indices, count: int) -> None:
    """SciPy does not check, and would read or write outside its array."""
    if ids.size and not 0 <= ids.min() <= ids.max() < count:
        raise IndexError(f"Ids run from 0 to {count - 1}, not {ids.min()} to {ids.max()}.")


def add_at(table: Array, ids: Array, rows: Array) -> None:
    """table[ids] += rows, but repeated ids add up. Other rows are not touched."""
    xp = array_module(table)
    if xp is np:
        distinct, slots = np.unique(ids, return_inverse=True)
        table[distinct] += scatter_sum(rows, slots, len(distinct))
    else:
        xp.add.at(table, ids, rows)


def segment_argmax(rows: Array, lengths: Indices) -> Array:
    """For each run of `lengths[s]` rows, and each column, the row that holds the first maximum.

    No length may be zero. The result has shape (runs, columns) and indexes `rows`.
    """
    xp = array_module(rows)
    starts = np.cumsum(lengths) - lengths

    def padded(runs: Any) -> Array:
        """(longest, runs, columns). A run is padded with its last row, which cannot win twice."""
        steps = np.arange(lengths[runs].max(initial=1))[:, None]
        return rows.take(xp.asarray(starts[runs] + np.minimum(steps, lengths[runs] - 1)), axis=0)

    small = len(lengths) * lengths.max(initial=0) * rows.shape[1] < CACHED // 2
    if small or xp is not np:  # one call is then quicker than several
        return padded(...).argmax(axis=0) + xp.asarray(starts)[:, None]
    places = np.empty((len(lengths), rows.shape[1]), np.int64)
    classes = np.ceil(3 * np.log2(lengths))  # runs of like length
    for runs in (classes == one for one in np.unique(classes)):
        _, places[runs] = max_and_argmax(padded(runs))
    return places + starts[:, None]


def max_and_argmax(x: Array) -> tuple[Array, Array]:
    """`x.max(axis=0)` and `x.argmax(axis=0)`, the latter perhaps in a small type of integer."""
    largest = x.max(axis=0)
    if array_module(x) is not np or largest.size < 512 or np.isnan(largest).any():
        return largest, x.argmax(axis=0)
    # NumPy's `max` takes many columns at once, and its `argmax` only one. So mark each maximum with
    # its distance from the end, and take the largest mark.
    marks = np.arange(len(x), 0, -1, dtype=np.min_scalar_type(len(x)))
    marked = (x == largest).view(np.uint8) * marks.reshape(-1, *[1] * largest.ndim)
    return largest, len(x) - marked.max(axis=0)


def transposed(matrices: Array) -> Array:
    """Each matrix of a stack, transposed. `.T` would reverse all the axes."""
    return matrices.swapaxes(-1, -2)


def as_rows(x: Array) -> Array:
    """x with all its leading axes as one: (batch, time, width) becomes (batch * time, width)."""
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def row_dots(a: Array, b: Array) -> Array:
    """`(a * b).sum(axis=-1, keepdims=True)`, which on the CPU needs no array for the products."""
    if array_module(a) is np:
        return np.vecdot(a, b)[..., None]
    return (a * b).sum(axis=-1, keepdims=True)


def row_sums(x: Array) -> Array:
    """`x.sum(axis=-1, keepdims=True)`. NumPy's `sum` is several times slower on short rows."""
    if array_module(x) is np:
        return np.einsum("...i->...", x)[..., None]
    return x.sum(axis=-1, keepdims=True)


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)), written with tanh, which is quick on both devices and cannot overflow."""
    y = array_module(x).tanh(0.5 * x)
    y *= 0.5
    y += 0.5
    return y


def uniform(xp: Any, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Random numbers from 0 up to 1. A GPU draws its own, from a seed that `rng` gives it."""
    if xp is np:
        return rng.random(shape, np.float32)
    generator = device_generator(xp)
    generator.seed(int(rng.integers(1 << 63)))  # so the state of `rng` alone decides the numbers
    return generator.random_sample(shape, np.float32)


def normal_cdf(x: Array) -> Array:
    """The probability that a standard normal variable lies below x."""
    if array_module(x) is not np:
        from cupyx.scipy.special import ndtr
    elif x.dtype == np.float32:
        return _quick_normal_cdf(x)
    else:
        from scipy.special import ndtr
    return ndtr(x)


# The log-odds of the normal distribution are close to x P(x^2). These are P's coefficients,
# highest first, fitted on [0, 6] so that the largest error in the probability is least: 3e-8.
_LOG_ODDS = (
    *(3.51255832e-9, -2.64532672e-7, 7.92954763e-6, -1.1061264e-4),
    *(-6.51894751e-5, 7.26661688e-2, 1.59576988),
)


def _quick_normal_cdf(x: Array) -> Array:
    """As exact as float32 allows, and several times as fast as SciPy's."""
    flat, cdf = x.ravel(), np.empty(x.size, x.dtype)
    first, *middle, last = (coefficient / 2 for coefficient in _LOG_ODDS)
    for start in range(0, x.size, CACHED):
        part = flat[start : start + CACHED].clip(-6, 6)  # beyond, the result rounds to 0 or 1
        square = part * part
        y = np.multiply(square, first, out=cdf[start : start + CACHED])
        for coefficient in middle:
            y += coefficient
            y *= square
        y += last
        y *= part  # half of the log-odds, whose tanh gives the sigmoid
        np.tanh(y, out=y)
        y *= 0.5
        y += 0.5
    return cdf.reshape(x.shape)
