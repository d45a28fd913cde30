"""Layer normalisation (Ba et al. 2016)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import zeros


class LayerNorm(Layer):
    """y = gain * z + bias, where z = (x - mean) / sqrt(variance + epsilon), row by row.

    x, y: (rows, width)   gain, bias: (width,)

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
        centred = x - x.mean(axis=1, keepdims=True)
        variance = (centred * centred).mean(axis=1, keepdims=True)
        std = array_module(x).sqrt(variance + self.epsilon)
        z = centred / std
        return self.gain.value * z + self.bias.value, (z, std)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        z, std = saved
        self.bias.grad += d_y.sum(axis=0)
        self.gain.grad += (d_y * z).sum(axis=0)
        d_z = d_y * self.gain.value
        # x also moved the mean and the variance. Shifting or stretching a whole row leaves z as
        # it was, so those two directions are taken out of the gradient.
        shift, stretch = d_z.mean(axis=1, keepdims=True), (d_z * z).mean(axis=1, keepdims=True)
        return (d_z - shift - z * stretch) / std

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(1, 4), int(rng.integers(3, 6))
        layer = cls(width)
        for parameter in layer.parameters().values():  # ones and zeros would hide a lost factor
            parameter.value[:] = rng.uniform(0.5, 2, width)
        return layer, (rng.normal(size=(rows, width)),)
