"""Looking rows up in a table."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, device_of
from scratchqa.layer import Case, Layer, Parameter


class Embedding(Layer):
    """y[i] = table[ids[i]].

    ids: (n,) integers   table: (entries, width)   y: (n, width)
    It takes any number of leading axes.

    An id that occurs twice gets the sum of both gradients. Ids have no gradient of their own.
    """

    row_wise = True

    def __init__(self, table: Array, trainable: bool = True) -> None:
        self.table = Parameter(table, trainable=trainable, sparse=True)

    def forward(self, ids: Array) -> tuple[Array, Array]:
        entries = len(self.table.value)
        # On a GPU such an id wraps round, and a check would stall it: check before uploading.
        if device_of(ids) == "cpu" and ((ids < 0) | (ids >= entries)).any():
            raise IndexError(f"Ids run from 0 to {entries - 1}, not {ids.min()} to {ids.max()}.")
        return self.table.value[ids], ids

    def backward(self, ids: Array, d_y: Array) -> None:
        if self.table.trainable:
            self.table.add_rows(ids, d_y)  # `grad[ids] += d_y` would count a repeated id once

    @classmethod
    def example(cls, rng: Generator) -> Case:
        entries, width = rng.integers(2, 6, size=2)
        ids = rng.integers(0, entries, size=entries + 1)  # one more than fit: some id repeats
        return cls(rng.normal(size=(entries, width)).astype(np.float32)), (ids,)
