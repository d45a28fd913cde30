"""Layer normalisation (Ba et al. 2016)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import as_rows, row_dots, row_sums
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import zeros


class LayerNorm(Layer):
    """y = gain * z + bias, where z = (x - mean) / sqrt(variance + epsilon), row by row.

    x, y: (rows, width)   gain, bias: (width,)
    It takes any number of leading axes.

    The mean and the variance are those of one row's own entries. So, unlike batch norm, it does
    the same in training and in prediction, and no row depends on another. A row of equal entries
    has z = 0.
    """

    row_wise = True

    def __init__(self, width: int, epsilon: float = 1e-5) -> None:
        self.epsilon = epsilon
        self.gain = Parameter(np.ones(width, np.float32))
        self.bias = zeros(width)

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        width = x.shape[-1]
        z = x - row_sums(x) / width
        std = array_module(x).sqrt(row_dots(z, z) / width + self.epsilon)
        z /= std
        y = self.gain.value * z
        y += self.bias.value
        return y, (z, std)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        z, std = saved
        width = z.shape[-1]
        self.bias.grad += as_rows(d_y).sum(axis=0)
        self.gain.grad += as_rows(d_y * z).sum(axis=0)
        d_z = d_y * self.gain.value
        # x also moved the mean and the variance. Shifting or stretching a whole row leaves z as
        # it was, so those two directions are taken out of the gradient.
        shift, stretch = row_sums(d_z) / width, row_dots(d_z, z) / width
        return (d_z - shift - z * stretch) / std

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(1, 4), int(rng.integers(3, 6))
        layer = cls(width)
        for parameter in layer.parameters().values():  # ones and zeros would hide a lost factor
            parameter.value[:] = rng.uniform(0.5, 2, width)
        return layer, (rng.normal(size=(rows, width)),)
