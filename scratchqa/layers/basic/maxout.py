"""Maxout (Goodfellow et al. 2013)."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import max_and_argmax
from scratchqa.layer import Case, Layer


class Maxout(Layer):
    """y[r, j] = the largest of the `pieces` neighbouring entries from x[r, j * pieces] on.

    x: (rows, width * pieces)   y: (rows, width)
    It takes any number of leading axes.

    After a linear layer, each output is the upper edge of a few planes: an activation that learns
    its own shape. Only the winning piece gets a gradient, and of tied pieces the first wins.
    """

    row_wise = True
    float_inputs = (0,)

    def __init__(self, pieces: int = 2) -> None:
        self.pieces = pieces

    def forward(self, x: Array) -> tuple[Array, Array]:
        pieces = array_module(x).stack([x[..., k :: self.pieces] for k in range(self.pieces)])
        return max_and_argmax(pieces)

    def backward(self, winners: Array, d_y: Array) -> Array:
        won = winners[..., None] == array_module(d_y).arange(self.pieces)
        return (d_y[..., None] * won).reshape(*d_y.shape[:-1], d_y.shape[-1] * self.pieces)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width, pieces = rng.integers(1, 4), rng.integers(1, 4), int(rng.integers(2, 4))
        return cls(pieces), (rng.normal(size=(rows, width * pieces)),)
