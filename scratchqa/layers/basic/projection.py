"""The dense layer without a bias, of which a language model is mostly made."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import as_rows
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot


class Projection(Layer):
    """y = x W.

    x: (rows, in_width)   W: (in_width, out_width)   y: (rows, out_width)
    It takes any number of leading axes.
    """

    row_wise = True

    def __init__(self, in_width: int, out_width: int, rng: Generator) -> None:
        self.weight = glorot(rng, in_width, out_width)

    def forward(self, x: Array) -> tuple[Array, Array]:
        return x @ self.weight.value, x

    def backward(self, x: Array, d_y: Array) -> Array:
        if self.weight.trainable:  # this product costs as much as the whole forward pass
            self.weight.grad += as_rows(x).T @ as_rows(d_y)
        return d_y @ self.weight.value.T

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, in_width, out_width = rng.integers(1, 6, size=3)
        return cls(in_width, out_width, rng), (rng.normal(size=(rows, in_width)),)
