"""A sparse matrix, on either device."""

from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, Indices, array_module
from scratchqa.functions import check_range

_GATHERED = 1 << 24  # floats that a sparse product on the GPU holds at once, besides its result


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

    check_range(columns, width)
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
