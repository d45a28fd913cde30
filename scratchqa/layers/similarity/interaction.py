"""Two sentences as a picture: every word of one against every word of the other."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module, uploaded
from scratchqa.functions import transposed
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Interaction(Layer):
    """y[s, j, k] = (word j of a[s]) . (word k of b[s]), on a square grid of a fixed size.

    a, b: Ragged (words, width)   y: (pairs, size, size, 1), a picture with one channel

    Where a sentence has no such word, y is 0. Words past the grid are not seen, and their
    gradient is 0.
    """

    float_inputs = (0, 1)

    def __init__(self, size: int) -> None:
        self.size = size

    def forward(self, a: Ragged, b: Ragged) -> tuple[Array, tuple[Ragged, Ragged, Array, Array]]:
        rows, columns = on_grid(a, self.size), on_grid(b, self.size)
        return (rows @ transposed(columns))[..., None], (a, b, rows, columns)

    def backward(
        self, saved: tuple[Ragged, Ragged, Array, Array], d_y: Array
    ) -> tuple[Ragged, ...]:
        a, b, rows, columns = saved
        d_rows = d_y[..., 0] @ columns
        d_columns = transposed(d_y[..., 0]) @ rows
        return _off_grid(a, d_rows), _off_grid(b, d_columns)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, width, size = rng.integers(2, 5, size=3)
        return cls(size), (some_sequences(rng, width, pairs), some_sequences(rng, width, pairs))


def on_grid(x: Ragged, size: int) -> Array:
    """Each sequence cut, or filled with zeros, to this size: (sequences, size, ...)."""
    seen, places = _places(x, size)
    grid = array_module(x.values).zeros((len(x), size, *x.values.shape[1:]), x.values.dtype)
    grid[places] = x.values[seen]
    return grid


def _off_grid(x: Ragged, d_grid: Array) -> Ragged:
    seen, places = _places(x, d_grid.shape[1])
    d_x = array_module(d_grid).zeros_like(x.values)
    d_x[seen] = d_grid[places]
    return x.like(d_x)


def _places(x: Ragged, size: int) -> tuple[Array, tuple[Array, Array]]:
    """The rows that fit on the grid, and where each goes."""
    xp, seen = array_module(x.values), np.flatnonzero(x.positions < size)
    rows, owners, positions = uploaded(xp, seen, x.owners[seen], x.positions[seen])
    return rows, (owners, positions)
