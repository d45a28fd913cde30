"""Dropout."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import uniform
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import generator


class Dropout(Layer):
    """In training, y = x * mask; in prediction, y = x. Any shape.

    Each entry of the mask is 0 with probability `rate`, and otherwise 1 / (1 - rate). Its mean
    is 1, so the next layer sees values of the same size in both modes.
    """

    row_wise = True

    def __init__(self, rate: float, rng: Generator) -> None:
        if not 0 <= rate < 1:
            raise ValueError(f"A dropout rate is at least 0 and below 1, not {rate}.")
        self.rate = float(rate)  # a NumPy number would turn float32 into float64
        self.rng = generator(rng)

    def forward(self, x: Array) -> tuple[Array, Array | None]:
        if not self.training or self.rate == 0:
            return x, None
        kept = uniform(array_module(x), self.rng, x.shape) >= self.rate
        mask = kept.astype(x.dtype) / (1 - self.rate)
        return x * mask, mask

    def backward(self, mask: Array | None, d_y: Array) -> Array:
        return d_y if mask is None else d_y * mask  # the mask that forward drew, not a new one

    @classmethod
    def example(cls, rng: Generator) -> Case:
        x = rng.normal(size=rng.integers(2, 6, size=2))
        return cls(0.3, np.random.default_rng(rng.integers(100))), (x,)
