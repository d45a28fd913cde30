"""Weight-decomposed low-rank adaptation, or DoRA (Liu et al. 2024)."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import glorot, zeros


class DoRA(Layer):
    """LoRA sets the direction of each column of the weight, and `magnitude` sets its length.

        V = W + (alpha / rank) down up
        y_j = magnitude_j (x . V_j) / |V_j|, where V_j is column j of V

    x: (rows, in_width)   W, V: (in_width, out_width)   y: (rows, out_width)
    down: (in_width, rank)   up: (rank, out_width)   magnitude: (out_width,)

    W is frozen. `up` starts at zero and `magnitude` at the lengths of W's columns, so training
    starts from y = x W. The gradient is the exact one, in which |V_j| moves with V.
    """

    def __init__(self, weight: Parameter, rank: int, alpha: float, rng: Generator) -> None:
        in_width, out_width = weight.value.shape
        self.scale = alpha / rank
        self.weight = weight.freeze()
        self.down = glorot(rng, in_width, rank)
        self.up = zeros(rank, out_width)
        self.magnitude = Parameter(np.linalg.norm(weight.value, axis=0))

    def forward(self, x: Array) -> tuple[Array, Any]:
        v = self.weight.value + self.scale * (self.down.value @ self.up.value)
        length = np.linalg.norm(v, axis=0)
        direction = v / length
        return x @ (self.magnitude.value * direction), (x, direction, length)

    def backward(self, saved: Any, d_y: Array) -> Array:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, in_width, out_width, rank = rng.integers((1, 2, 1, 1), 5).tolist()
        layer = cls(glorot(rng, in_width, out_width), rank, 1.5 * rank, rng)
        layer.up.value[:] = rng.normal(size=(rank, out_width))  # zeros would hide `down`
        return layer, (rng.normal(size=(rows, in_width)),)
