"""How a parameter's gradient is held while it is added up."""

import numpy as np

from scratchqa.backend import Array, array_module
from scratchqa.functions import add_at, scatter_sum


class GradientSum:
    """A dense array plus some rows. The array is made only if someone asks for it.

    So prediction needs no room for gradients, and a large table needs room only for the rows that
    a batch has read.
    """

    def __init__(self) -> None:
        self.dense: Array = None
        self.rows: list[tuple[Array, Array]] = []  # ids, and what to add to those rows

    def add(self, other: "GradientSum") -> None:
        """Take in another sum, which is used up."""
        self.rows += other.rows
        if self.dense is None:
            self.dense = other.dense
        elif other.dense is not None:
            self.dense += other.dense

    def as_dense(self, value: Array) -> Array:
        """The whole sum, in an array like `value`."""
        if self.dense is None:
            self.dense = array_module(value).zeros(value.shape, value.dtype)
        while self.rows:
            add_at(self.dense, *self.rows.pop(0))
        return self.dense

    def as_rows(self, table: Array) -> tuple[Array, Array, Array]:
        """(ids, sums, places): the rows `ids` of the table have the gradient `sums[places]`.

        The rest of `sums` is zero. On a GPU the ids may repeat, since `unique` would wait for it.
        """
        xp = array_module(table)
        if self.dense is not None or not self.rows:
            dense = self.as_dense(table)
            ids = xp.flatnonzero(dense.reshape(len(table), -1).any(axis=1))
            return ids, dense, ids
        ids, d_rows = map(xp.concatenate, zip(*self.rows))
        if xp is not np:
            return ids, scatter_sum(d_rows, ids, len(table)), ids
        distinct, slots = np.unique(ids, return_inverse=True)
        return distinct, scatter_sum(d_rows, slots, len(distinct)), ...
