"""Convolution over words, with filters that span the whole word vector."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, some_lengths, zeros
from scratchqa.ragged import Ragged


def window_rows(x: Ragged, window: int) -> Ragged:
    """The row numbers of every window that fits inside a sequence: Ragged (windows, window)."""
    counts = np.maximum(x.lengths - window + 1, 0)
    first = np.flatnonzero(x.positions < x.spread(counts))
    return Ragged(array_module(x.values).asarray(first[:, None] + np.arange(window)), counts)


class Saved(NamedTuple):
    x: Ragged
    rows: Array
    windows: Array
    y: Array


class HolisticConv(Layer):
    """y[i] = tanh(sum_k x[i + k] W[k] + b), for every window that fits inside a sequence.

    x: Ragged (words, in_width)   W: (window, in_width, filters)   b: (filters,)
    y: Ragged (windows, filters)

    n words give n - window + 1 outputs, or none; `ZeroPad` comes first if edges matter. With each
    window laid out as one long row, which is called im2col, the convolution is a linear layer.
    """

    float_inputs = (0,)

    def __init__(self, in_width: int, filters: int, window: int, rng: Generator) -> None:
        self.weight = glorot(rng, window, in_width, filters)
        self.bias = zeros(filters)

    def forward(self, x: Ragged) -> tuple[Ragged, Saved]:
        xp = array_module(x.values)
        window, in_width, filters = self.weight.value.shape
        rows = window_rows(x, window)
        windows = x.values[rows.values].reshape(-1, window * in_width)
        y = xp.tanh(windows @ self.weight.value.reshape(-1, filters) + self.bias.value)
        return rows.like(y), Saved(x, rows.values, windows, y)

    def backward(self, saved: Saved, d_y: Ragged) -> Ragged:
        weight = self.weight.value
        d_sum = d_y.values * (1 - saved.y * saved.y)
        self.bias.grad += d_sum.sum(axis=0)
        self.weight.grad += (saved.windows.T @ d_sum).reshape(weight.shape)
        d_x = array_module(d_sum).zeros_like(saved.x.values)
        for k in range(len(weight)):  # windows overlap: a word collects from each place it held
            d_x[saved.rows[:, k]] += d_sum @ weight[k].T
        return saved.x.like(d_x)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, filters, window = rng.integers(1, 4, size=3)
        lengths = some_lengths(rng)
        lengths[0] += window + 1  # room for windows that overlap
        x = Ragged(rng.normal(size=(lengths.sum(), in_width)), lengths)
        return cls(in_width, filters, window, rng), (x,)
