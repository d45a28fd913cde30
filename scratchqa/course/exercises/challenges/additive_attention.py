"""Additive attention (Bahdanau et al. 2015)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, some_sequences
from scratchqa.ragged import Ragged


class AdditiveAttention(Layer):
    """y[s] = sum_i alpha_i e_i, where alpha = softmax_i(tanh(q[s] W + e_i U) . v) within s.

    q, y: (sequences, width)   e: Ragged (items, width)   W, U: (width, hidden)   v: (hidden,)

    With no item, y is zero.
    """

    def __init__(self, width: int, hidden: int, rng: Generator) -> None:
        self.query_weight = glorot(rng, width, hidden)
        self.item_weight = glorot(rng, width, hidden)
        self.direction = glorot(rng, hidden)

    def forward(self, q: Array, e: Ragged) -> tuple[Array, Any]:
        hidden = np.tanh(e.spread(q @ self.query_weight.value) + e.values @ self.item_weight.value)
        exps = np.exp(hidden @ self.direction.value)  # tanh keeps the scores small
        alpha = exps / e.spread(e.like(exps).sum())
        return e.like(alpha[:, None] * e.values).sum(), (q, e, hidden, alpha)

    def backward(self, saved: Any, d_y: Array) -> tuple[Array, Ragged]:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, hidden = rng.integers(1, 4, size=2)
        e = some_sequences(rng, width)
        return cls(width, hidden, rng), (rng.normal(size=(len(e), width)), e)
