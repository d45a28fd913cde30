"""Scaling vectors to length 1."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer


class Normalize(Layer):
    """y = x / |x|, for the vectors along one axis. x and y have the same shape.

    Stretching x does not move y, so the part of d_y that points along y is lost, and the rest is
    divided by the length: d_x = (d_y - y (y . d_y)) / |x|. A zero vector has no direction: its
    output and its gradient are both zero.
    """

    row_wise = True

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        xp = array_module(x)
        length = xp.sqrt((x * x).sum(self.axis, keepdims=True))
        length = xp.where(length > 0, length, xp.inf)  # 0 / inf = 0, in both passes
        y = x / length
        return y, (y, length)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        y, length = saved
        along = (y * d_y).sum(self.axis, keepdims=True)
        return (d_y - y * along) / length

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(int(rng.integers(1, 3))), (rng.normal(size=rng.integers(2, 4, size=3)),)
