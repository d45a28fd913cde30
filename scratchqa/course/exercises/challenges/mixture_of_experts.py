"""A sparse mixture of experts (Shazeer et al. 2017), by which a model grows at little cost."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import glorot


class MixtureOfExperts(Layer):
    """A router picks two experts for each row, which becomes a weighted mean of their outputs.

        gates = softmax of the two largest entries of x R, and 0 for the other experts
        y = sum_e gates_e tanh(x W_e)

    x, y: (rows, width)   R: (width, experts)   W: (experts, width, width)

    Every expert is run on every row here, which is simpler, and gives the same result.
    """

    row_wise = True

    def __init__(self, width: int, experts: int, rng: Generator) -> None:
        self.router = glorot(rng, width, experts)
        self.weight = Parameter(np.stack([glorot(rng, width, width).value for _ in range(experts)]))

    def forward(self, x: Array) -> tuple[Array, Any]:
        logits = x @ self.router.value
        second, first = np.sort(logits, axis=1)[:, -2:].T[:, :, None]
        exps = np.exp(logits - first) * (logits >= second)
        gates = exps / exps.sum(axis=1, keepdims=True)  # (rows, experts)
        outputs = np.tanh(x @ self.weight.value)  # (experts, rows, width)
        return np.einsum("re,erw->rw", gates, outputs), (x, gates, outputs)

    def backward(self, saved: Any, d_y: Array) -> Array:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width, experts = rng.integers((1, 2, 3), 5).tolist()
        return cls(width, experts, rng), (rng.normal(size=(rows, width)),)
