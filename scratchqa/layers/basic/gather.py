"""Picking rows by their numbers."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import scatter_sum
from scratchqa.layer import Case, Layer


class Gather(Layer):
    """y[i] = x[ids[i]].

    x: (rows, width)   ids: integers of any shape   y: that shape, and then width

    Work that is done once for each distinct word, or text, is copied by this to every place where
    it occurs. A row that was picked twice gets the sum of both gradients.
    """

    row_wise = True

    def forward(self, x: Array, ids: Array) -> tuple[Array, tuple[Array, int]]:
        return x[ids], (ids, len(x))

    def backward(self, saved: tuple[Array, int], d_y: Array) -> tuple[Array, None]:
        ids, rows = saved
        return scatter_sum(d_y, ids, rows), None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(1, 5, size=2)
        return cls(), (rng.normal(size=(rows, width)), rng.integers(0, rows, size=rows + 1))
