"""One table of token vectors, for the output as well as the input (Press and Wolf 2017)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import as_rows
from scratchqa.layer import Case, Layer, Parameter


class TiedEmbedding(Layer):
    """logits = x table^T, where `table` is the very parameter that an `Embedding` reads.

    x: (rows, width)   table: (entries, width)   logits: (rows, entries)
    It takes any number of leading axes.

    A token's logit is the dot product with its own vector. Both layers add to the one gradient:
    the lookup to the rows that it read, and this to every row.
    """

    row_wise = True

    def __init__(self, table: Parameter) -> None:
        self.table = table
        table.sparse = False  # the optimiser can no longer pass over most rows

    def forward(self, x: Array) -> tuple[Array, Array]:
        return x @ self.table.value.T, x

    def backward(self, x: Array, d_logits: Array) -> Array:
        if self.table.trainable:
            self.table.grad += as_rows(d_logits).T @ as_rows(x)
        return d_logits @ self.table.value

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, entries, width = rng.integers(1, 6, size=3)
        table = Parameter(rng.standard_normal((entries, width), np.float32))
        return cls(table), (rng.normal(size=(rows, width)),)
