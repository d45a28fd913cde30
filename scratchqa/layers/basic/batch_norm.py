"""Batch normalisation (Ioffe and Szegedy 2015)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import zeros
from scratchqa.utils.layer_inputs import check_two_axes


class BatchNorm(Layer):
    """y = gain * z + bias, where z = (x - mean) / sqrt(variance + epsilon), column by column.

    x, y: (rows, width)

    In training, the mean and the variance are the batch's own, and running averages of both are
    kept: average += momentum * (new - average), where the variance is first made unbiased by
    rows / (rows - 1). In prediction those are used, so a row does not depend on its batch mates.
    A training batch of one row has z = 0, and leaves the averages alone: it shows no variance.
    """

    row_wise = True

    def __init__(self, width: int, momentum: float = 0.1, epsilon: float = 1e-5) -> None:
        self.momentum = momentum
        self.epsilon = epsilon
        self.gain = Parameter(np.ones(width, np.float32))
        self.bias = zeros(width)
        self.mean = Parameter(np.zeros(width, np.float32), trainable=False)
        self.variance = Parameter(np.ones(width, np.float32), trainable=False)

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array, bool]]:
        check_two_axes(x)  # of three, the width could be the second, as in PyTorch, or the last
        from_batch = self.training and len(x) > 0
        if from_batch:
            mean, variance = x.mean(axis=0), x.var(axis=0)
            self._remember(mean, variance, len(x))
        else:
            mean, variance = self.mean.value, self.variance.value
        std = array_module(x).sqrt(variance + self.epsilon)
        z = (x - mean) / std
        return self.gain.value * z + self.bias.value, (z, std, from_batch)

    def backward(self, saved: tuple[Array, Array, bool], d_y: Array) -> Array:
        z, std, from_batch = saved
        self.bias.grad += d_y.sum(axis=0)
        self.gain.grad += (d_y * z).sum(axis=0)
        d_z = d_y * self.gain.value
        if from_batch:
            # x also moved the mean and the variance. Shifting or stretching a whole column leaves
            # z as it was, so those two directions are taken out of the gradient.
            d_z = d_z - d_z.mean(axis=0) - z * (d_z * z).mean(axis=0)
        return d_z / std

    def _remember(self, mean: Array, variance: Array, rows: int) -> None:
        if rows > 1:
            unbiased = variance * (rows / (rows - 1))  # a sample lies closer to its own mean
            self.mean.value += self.momentum * (mean - self.mean.value)
            self.variance.value += self.momentum * (unbiased - self.variance.value)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(3, 7), int(rng.integers(1, 4))
        layer = cls(width)
        for parameter in layer.parameters().values():  # ones and zeros would hide a lost factor
            parameter.value[:] = rng.uniform(0.5, 2, width)
        return layer, (rng.normal(size=(rows, width)),)
