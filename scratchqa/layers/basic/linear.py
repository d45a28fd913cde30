"""The dense layer."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import as_rows
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, zeros


class Linear(Layer):
    """y = x W + b.

    x: (rows, in_width)   W: (in_width, out_width)   b: (out_width,)   y: (rows, out_width)
    It takes any number of leading axes.
    """

    row_wise = True

    def __init__(self, in_width: int, out_width: int, rng: Generator) -> None:
        self.weight = glorot(rng, in_width, out_width)
        self.bias = zeros(out_width)

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = x @ self.weight.value
        y += self.bias.value
        return y, x

    def backward(self, x: Array, d_y: Array) -> Array:
        rows, d_rows = as_rows(x), as_rows(d_y)
        self.bias.grad += d_rows.sum(axis=0)  # b was added to every row, so every row has a share
        self.weight.grad += rows.T @ d_rows  # W[i, j] carried x[r, i] into y[r, j], for every row r
        return d_y @ self.weight.value.T

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, in_width, out_width = rng.integers(1, 6, size=3)
        return cls(in_width, out_width, rng), (rng.normal(size=(rows, in_width)),)
