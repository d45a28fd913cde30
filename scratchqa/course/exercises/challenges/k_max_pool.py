"""k-max pooling (Kalchbrenner et al. 2014)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class KMaxPool(Layer):
    """y[s, :, f] = the k largest values in column f of sequence s, in the order that they came.

    x: Ragged (positions, width)   y: (sequences, k, width)

    A sequence shorter than k is followed by zeros.
    """

    def __init__(self, k: int) -> None:
        self.k = k

    def forward(self, x: Ragged) -> tuple[Array, Any]:
        y = np.zeros((len(x), self.k, x.values.shape[1]), x.values.dtype)
        winners = [np.sort(np.argsort(-rows, axis=0)[: self.k], axis=0) for rows in x]
        for s, (rows, places) in enumerate(zip(x, winners)):
            y[s, : len(places)] = np.take_along_axis(rows, places, axis=0)
        return y, (x, winners)

    def backward(self, saved: Any, d_y: Array) -> Ragged:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(int(rng.integers(1, 4))), (some_sequences(rng, rng.integers(1, 4)),)
