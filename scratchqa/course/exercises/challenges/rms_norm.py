"""Root mean square normalisation (Zhang and Sennrich 2019), which many recent transformers use."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer, Parameter


class RMSNorm(Layer):
    """y = gain * x / sqrt(mean(x^2) + epsilon), row by row. No mean is taken off.

    x, y: (rows, width)   gain: (width,)
    """

    row_wise = True

    def __init__(self, width: int, epsilon: float = 1e-6) -> None:
        self.epsilon = epsilon
        self.gain = Parameter(np.ones(width, np.float32))

    def forward(self, x: Array) -> tuple[Array, Any]:
        size = np.sqrt((x * x).mean(axis=-1, keepdims=True) + self.epsilon)
        return self.gain.value * x / size, (x, size)

    def backward(self, saved: Any, d_y: Array) -> Array:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers((1, 2), 5).tolist()
        return cls(width), (rng.normal(size=(rows, width)),)
