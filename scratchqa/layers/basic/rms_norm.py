"""Root mean square normalisation (Zhang and Sennrich 2019)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import as_rows, row_dots
from scratchqa.layer import Case, Layer, Parameter


class RMSNorm(Layer):
    """y = gain * z, where z = x / sqrt(mean(x^2) + epsilon), row by row.

    x, y: (rows, width)   gain: (width,)
    It takes any number of leading axes.

    This is layer norm with no mean taken off and no bias added. A row of zeros has z = 0.
    """

    row_wise = True

    def __init__(self, width: int, epsilon: float = 1e-6) -> None:
        self.epsilon = epsilon
        self.gain = Parameter(np.ones(width, np.float32))

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        size = array_module(x).sqrt(row_dots(x, x) / x.shape[-1] + self.epsilon)
        z = x / size
        return self.gain.value * z, (z, size)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        z, size = saved
        self.gain.grad += as_rows(d_y * z).sum(axis=0)
        d_z = d_y * self.gain.value
        # Stretching a whole row leaves z as it was, so that direction is taken out of the gradient.
        stretch = row_dots(d_z, z) / z.shape[-1]
        return (d_z - z * stretch) / size

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers((1, 2), 5).tolist()
        layer = cls(width)
        layer.gain.value[:] = rng.uniform(0.5, 2, width)  # ones would hide a lost factor
        return layer, (rng.normal(size=(rows, width)),)
