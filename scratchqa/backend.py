"""NumPy or CuPy: which one an array belongs to, and the few operations in which they differ.

There is no global switch. A layer asks `array_module` about its input and calls that module's
functions, so the same lines run on either device.
"""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scratchqa.errors import InputError

Array: TypeAlias = Any
"""A NumPy or a CuPy array. The two have no common type."""

Indices: TypeAlias = NDArray[np.int64]
"""Whole numbers on the host: lengths, positions, row numbers."""

CACHED = 1 << 15  # so many floats stay in the processor's cache from one operation to the next
_FEW = 1 << 11  # floats that `add.at` takes in less time than SciPy needs to make a matrix
_GATHERED = 1 << 24  # floats that a sparse product on the GPU holds at once, besides its result


def array_module(x: Array) -> Any:
    """`cupy` for an array on the GPU, and `numpy` for anything else."""
    cupy = sys.modules.get("cupy")  # if nobody has imported it, x cannot be one of its arrays
    return cupy if cupy is not None and isinstance(x, cupy.ndarray) else np


def is_array(x: object) -> bool:
    """Is x an array, on either device?"""
    return isinstance(x, array_module(x).ndarray)


def device_of(x: Array) -> str:
    """Where x lives: "cpu" or "cuda"."""
    return "cpu" if array_module(x) is np else "cuda"


def to_device(x: Array, device: str) -> Array:
    """x on "cpu" or "cuda". It is not copied if it is there already."""
    if device == "cpu":
        return x if array_module(x) is np else x.get()
    return module_for(device).asarray(x)


def uploaded(xp: Any, *arrays: NDArray[Any]) -> Sequence[Array]:
    """Arrays of the host, as arrays of the module xp. They go to a GPU in one transfer."""
    if xp is np or not arrays:
        return arrays
    starts = np.cumsum([0, *(-(-x.nbytes // 8) * 8 for x in arrays)]).tolist()  # aligned
    places = [slice(start, start + x.nbytes) for start, x in zip(starts, arrays)]
    packed = np.zeros(starts[-1], np.uint8)
    for x, place in zip(arrays, places):
        packed[place] = np.ascontiguousarray(x).ravel().view(np.uint8)
    packed = xp.asarray(packed)
    return [packed[place].view(x.dtype).reshape(x.shape) for x, place in zip(arrays, places)]


def uniform(xp: Any, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Random numbers from 0 up to 1. A GPU draws its own, from a seed that `rng` gives it."""
    if xp is not np:
        rng = xp.random.Generator(xp.random.Philox4x3210(int(rng.integers(1 << 32))))
    return rng.random(shape, np.float32)


def module_for(device: str) -> Any:
    """`numpy` for "cpu", and `cupy` for "cuda"."""
    if device not in ("cpu", "cuda"):
        raise InputError(f"There is no device named {device!r}. Use 'cpu', or 'cuda' for a GPU.")
    return np if device == "cpu" else _cupy()


def _cupy() -> Any:
    install = (
        """Run 'pip install "cupy-cuda12x[ctk]"' or 'pip install "cupy-cuda13x[ctk]"', """
        "whichever matches the CUDA version in 'nvidia-smi'."
    )
    try:
        import cupy
    except ImportError as error:
        raise InputError(f"The device 'cuda' needs CuPy. {install}") from error
    if not cupy.cuda.is_available():
        raise InputError("CuPy finds no GPU. Check the driver with 'nvidia-smi', or use 'cpu'.")
    try:
        _use_toolkit(cupy)
    except Exception as error:  # which kind depends on the library that is missing
        raise InputError(f"CuPy cannot use the CUDA toolkit ({error}). {install}") from error
    return cupy


@cache
def _use_toolkit(cupy: Any) -> None:
    """CuPy loads the toolkit's compiler, cuBLAS and cuRAND only when each is first needed."""
    x = uniform(cupy, np.random.default_rng(0), (2, 2))
    cupy.tanh(x @ x)


def keep_freed_memory() -> None:
    """Make glibc reuse large arrays, where it would hand each back to the system when it is freed.

    Once it has freed one block of this size, it keeps the smaller ones. No page is touched.
    """
    np.empty(31 << 20, np.uint8)


def sparse_rows(
    values: Array, columns: Array, lengths: Indices, width: int, rows: Array = None
) -> Any:
    """A sparse matrix whose row r holds the next `lengths[r]` values, in the given columns.

    Its product with a table gathers rows, weights them and adds them up, all in one pass.
    A GPU needs each value's row, which may be given in `rows` if it is there already.
    """
    xp = array_module(values)
    if not width:  # a batch with no words has only padding, and no column for it
        values, columns, lengths = values[:0], columns[:0], 0 * lengths
    if xp is not np:
        if rows is None or not width:
            rows = xp.asarray(np.repeat(np.arange(len(lengths)), lengths))
        return _Entries(values, rows, columns, (len(lengths), width))
    from scipy.sparse import csr_array

    _check_range(columns, width)
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    return csr_array((values, columns, bounds), shape=(len(lengths), width))


class _Entries(NamedTuple):
    """A sparse matrix for the GPU. CuPy's own waits for the device each time that one is made."""

    values: Array
    rows: Array
    columns: Array
    shape: tuple[int, int]

    def __matmul__(self, table: Array) -> Array:
        xp, step = array_module(table), max(_GATHERED // table.shape[1], 1)
        out = xp.zeros((self.shape[0], table.shape[1]), table.dtype)
        for some in (slice(start, start + step) for start in range(0, len(self.rows), step)):
            terms = table[self.columns[some]]
            terms *= self.values[some, None]
            xp.add.at(out, self.rows[some], terms)
        return out

    @property
    def T(self) -> "_Entries":
        return _Entries(self.values, self.columns, self.rows, self.shape[::-1])


def scatter_sum(rows: Array, ids: Array, count: int) -> Array:
    """The backward pass of `table[ids]`: out[k] is the sum of the rows whose id is k.

    `out[ids] += rows` would keep only one row for a repeated id. `add.at` keeps them all, but in
    NumPy it is several times slower than a sparse product.
    """
    xp = array_module(rows)
    shape = (count, *rows.shape[1:])
    if xp is np:
        _check_range(ids, count)
    if xp is np and rows.size > _FEW:
        from scipy.sparse import csc_array

        entries = np.ones(len(ids), rows.dtype), ids, np.arange(len(ids) + 1)
        return (csc_array(entries, (count, len(ids))) @ rows.reshape(len(ids), -1)).reshape(shape)
    out = xp.zeros(shape, rows.dtype)
    xp.add.at(out, xp.asarray(ids), rows)
    return out


def _check_range(ids: Indices, count: int) -> None:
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

    small = len(lengths) * lengths.max(initial=0) * rows.shape[1] < CACHED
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


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)), written with tanh, which is quick on both devices and cannot overflow."""
    y = array_module(x).tanh(0.5 * x)
    y *= 0.5
    y += 0.5
    return y
