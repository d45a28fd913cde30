"""Attention pooling with sparsemax (Martins and Astudillo 2016) in place of softmax."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, some_sequences
from scratchqa.ragged import Ragged


class SparsemaxPool(Layer):
    """y = sum_i p_i x_i over each sequence, where p_i = max(z_i - tau, 0) and z_i = x_i . w.

    x: Ragged (words, width)   w: (width, 1)   y: (sequences, width)

    tau is whatever number makes a sequence's p add up to 1, so it depends on z too. Words whose
    score is below it get a weight of exactly 0. An empty sequence gives zeros.
    """

    def __init__(self, width: int, rng: Generator) -> None:
        self.weight = glorot(rng, width, 1)

    def forward(self, x: Ragged) -> tuple[Array, Any]:
        z = x.like(x.values @ self.weight.value[:, 0])
        tau = np.array([threshold(scores) for scores in z], x.values.dtype)
        p = np.maximum(z.values - x.spread(tau), 0)
        return x.like(p[:, None] * x.values).sum(), (x, p)

    def backward(self, saved: Any, d_y: Array) -> Ragged:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = int(rng.integers(2, 5))
        return cls(width, rng), (0.5 * some_sequences(rng, width, 3),)


def threshold(z: Array) -> float:
    """If the k highest scores are above tau, it is (their sum - 1) / k. The true k gives most."""
    candidates = (np.cumsum(np.sort(z)[::-1]) - 1) / np.arange(1, len(z) + 1)
    return float(candidates.max(initial=-np.inf))
