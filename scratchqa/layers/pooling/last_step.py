"""The last row of each sequence."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class LastStep(Layer):
    """y[s] = the last row of sequence s, or zeros if it has none.

    x: Ragged (rows, width)   y: (sequences, width)
    """

    float_inputs = (0,)

    def forward(self, x: Ragged) -> tuple[Array, tuple[Ragged, Array, Array]]:
        xp = array_module(x.values)
        filled = xp.asarray(np.flatnonzero(x.lengths))
        last = xp.asarray(np.cumsum(x.lengths) - 1)[filled]
        y = xp.zeros((len(x), x.values.shape[1]), x.values.dtype)
        y[filled] = x.values[last]
        return y, (x, filled, last)

    def backward(self, saved: tuple[Ragged, Array, Array], d_y: Array) -> Ragged:
        x, filled, last = saved
        d_x = array_module(d_y).zeros_like(x.values)
        d_x[last] = d_y[filled]
        return x.like(d_x)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (some_sequences(rng, rng.integers(1, 5)),)
