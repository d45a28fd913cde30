"""A highway layer (Srivastava et al. 2015)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import sigmoid
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, zeros


class Highway(Layer):
    """y = t h + (1 - t) x, where h = tanh(x W + b) and the transform gate t = sigmoid(x V + c).

    x, y: (rows, width)   W, V: (width, width)   b, c: (width,)
    """

    def __init__(self, width: int, rng: Generator) -> None:
        self.weight, self.bias = glorot(rng, width, width), zeros(width)
        self.gate_weight, self.gate_bias = glorot(rng, width, width), zeros(width)

    def forward(self, x: Array) -> tuple[Array, Any]:
        h = np.tanh(x @ self.weight.value + self.bias.value)
        t = sigmoid(x @ self.gate_weight.value + self.gate_bias.value)
        return t * h + (1 - t) * x, (x, h, t)

    def backward(self, saved: Any, d_y: Array) -> Array:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(1, 4, size=2)
        return cls(width, rng), (rng.normal(size=(rows, width)),)
