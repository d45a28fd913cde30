"""The Euclidean distance between two vectors."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.utils.layer_inputs import check_same_shape


class Distance(Layer):
    """y = |a - b|, for the vectors along one axis.

    a, b: the same shape   y: that shape without the axis

    dy/da = (a - b) / y, the unit vector from b to a. Between identical vectors there is no such
    direction, and we take zero.
    """

    row_wise = True

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def forward(self, a: Array, b: Array) -> tuple[Array, tuple[Array, Array]]:
        check_same_shape(a, b)
        gap = a - b
        y = array_module(gap).sqrt((gap * gap).sum(self.axis))
        return y, (gap, y)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> tuple[Array, Array]:
        gap, y = saved
        xp = array_module(gap)
        d_gap = gap * xp.expand_dims(d_y / xp.where(y > 0, y, xp.inf), self.axis)
        return d_gap, -d_gap

    @classmethod
    def example(cls, rng: Generator) -> Case:
        shape = rng.integers(1, 4, size=3)
        return cls(int(rng.integers(1, 3))), (rng.normal(size=shape), rng.normal(size=shape))
