"""Layer normalisation (Ba et al. 2016)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.draw import zeros


class LayerNorm(Layer):
    """y = gain * z + bias, where z = (x - mean) / sqrt(variance + epsilon), row by row.

    x, y: (rows, width)   gain, bias: (width,)
    """

    def __init__(self, width: int, epsilon: float = 1e-5) -> None:
        self.epsilon = epsilon
        self.gain = Parameter(np.ones(width, np.float32))
        self.bias = zeros(width)

    def forward(self, x: Array) -> tuple[Array, Any]:
        std = np.sqrt(x.var(axis=1, keepdims=True) + self.epsilon)
        z = (x - x.mean(axis=1, keepdims=True)) / std
        return self.gain.value * z + self.bias.value, (z, std)

    def backward(self, saved: Any, d_y: Array) -> Array:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(1, 4), int(rng.integers(3, 6))
        return cls(width), (rng.normal(size=(rows, width)),)
