"""Attention with linear biases, or ALiBi (Press et al. 2022): positions with no vectors at all."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import glorot, some_sequences
from scratchqa.ragged import Ragged


class Alibi(Layer):
    """Each word attends to its own sequence, and to a word the less, the further off it stands.

        score_ij = (x_i W) . x_j - slope |i - j|
        y_i = sum_j softmax_j(score_ij) x_j

    x, y: Ragged (words, width)   W: (width, width)   slope: (1,), which is trained here
    """

    def __init__(self, width: int, rng: Generator) -> None:
        self.weight = glorot(rng, width, width)
        self.slope = Parameter(np.full(1, 0.5, np.float32))

    def forward(self, x: Ragged) -> tuple[Ragged, Any]:
        mixes, attention = [], []
        for rows in x:
            places = np.arange(len(rows), dtype=rows.dtype)
            distances = np.abs(places[:, None] - places)
            scores = rows @ self.weight.value @ rows.T - self.slope.value * distances
            exps = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
            attention.append(exps / exps.sum(axis=1, keepdims=True))
            mixes.append(attention[-1] @ rows)
        return x.like(np.concatenate(mixes)), (x, attention)

    def backward(self, saved: Any, d_y: Ragged) -> Ragged:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = int(rng.integers(2, 5))
        return cls(width, rng), (some_sequences(rng, width, 3),)
