"""Per-dimension convolution (He et al. 2015)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, some_lengths, zeros
from scratchqa.ragged import Ragged


class PerDimensionConv(Layer):
    """y[i, d, f] = tanh(sum_k x[i + k, d] W[k, d, f] + b[d, f]): no filter mixes dimensions.

    x: Ragged (words, width)   W: (window, width, filters)   b: (width, filters)
    y: Ragged (windows, width, filters), for every window that fits inside a sequence
    """

    def __init__(self, width: int, filters: int, window: int, rng: Generator) -> None:
        self.weight = glorot(rng, window, width, filters)
        self.bias = zeros(width, filters)

    def forward(self, x: Ragged) -> tuple[Ragged, Any]:
        window = len(self.weight.value)
        counts = np.maximum(x.lengths - window + 1, 0)
        rows = np.flatnonzero(x.positions < x.spread(counts))[:, None] + np.arange(window)
        y = np.tanh((x.values[rows][..., None] * self.weight.value).sum(axis=1) + self.bias.value)
        return Ragged(y, counts), (x, rows, y)

    def backward(self, saved: Any, d_y: Ragged) -> Ragged:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, window = rng.integers(1, 4, size=3)
        lengths = some_lengths(rng, 2)
        lengths[0] += window + 1  # room for windows that overlap
        x = Ragged(rng.normal(size=(lengths.sum(), width)), lengths)
        return cls(width, filters, window, rng), (x,)
