"""A gated recurrent unit (Cho et al. 2014)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.functions import sigmoid
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, some_sequences, zeros
from scratchqa.ragged import Ragged


class GRU(Layer):
    """For each step t of each sequence, starting from h = 0:

        r = sigmoid(x_t W[0] + b[0] + h U[0])       the reset gate: how much of h goes into n
        z = sigmoid(x_t W[1] + b[1] + h U[1])       the update gate: how much of h stays
        n = tanh(x_t W[2] + b[2] + r (h U[2]))      the candidate state
        h = z h + (1 - z) n

    x: Ragged (rows, in_width)   y: Ragged (rows, width), the h of every row
    W: (3, in_width, width)   U: (3, width, width)   b: (3, width)
    """

    def __init__(self, in_width: int, width: int, rng: Generator) -> None:
        self.weight = glorot(rng, 3, in_width, width)
        self.recurrent = glorot(rng, 3, width, width)
        self.bias = zeros(3, width)

    def forward(self, x: Ragged) -> tuple[Ragged, Any]:
        y = np.zeros((len(x.values), self.bias.value.shape[1]), x.values.dtype)
        steps = []
        for row, position in enumerate(x.positions):
            h = y[row - 1] if position else np.zeros_like(y[row])
            x_w = x.values[row] @ self.weight.value + self.bias.value
            h_u = h @ self.recurrent.value
            r, z = sigmoid(x_w[:2] + h_u[:2])
            n = np.tanh(x_w[2] + r * h_u[2])
            y[row] = z * h + (1 - z) * n
            steps.append((h, h_u, r, z, n))
        return x.like(y), (x, steps)

    def backward(self, saved: Any, d_y: Ragged) -> Ragged:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, width = rng.integers(1, 3, size=2)
        return cls(in_width, width, rng), (some_sequences(rng, in_width, 2),)
