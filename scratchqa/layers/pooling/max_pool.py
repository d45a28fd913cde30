"""Max pooling over the positions of each sequence."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import segment_argmax
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    x: Ragged
    filled: Array
    winners: tuple[Array, Array]


class MaxPool(Layer):
    """y[s, f] = the largest x[i, f] among the positions i of sequence s.

    x: Ragged (positions, width)   y: (sequences, width)

    Only the winner of each column affects y, so it alone gets a gradient. Of tied positions the
    first wins. An empty sequence gives zeros.
    """

    float_inputs = (0,)

    def forward(self, x: Ragged) -> tuple[Array, Saved]:
        xp = array_module(x.values)
        width = x.values.shape[1]
        filled = xp.asarray(np.flatnonzero(x.lengths))
        winners = segment_argmax(x.values, x.lengths[x.lengths > 0]), xp.arange(width)
        y = xp.zeros((len(x), width), x.values.dtype)
        y[filled] = x.values[winners]
        return y, Saved(x, filled, winners)

    def backward(self, saved: Saved, d_y: Array) -> Ragged:
        d_x = array_module(d_y).zeros_like(saved.x.values)
        d_x[saved.winners] = d_y[saved.filled]
        return saved.x.like(d_x)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (some_sequences(rng, rng.integers(1, 5)),)
