"""The cosine of two vectors."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.similarity.normalize import Normalize
from scratchqa.utils.layer_inputs import check_same_shape


class Cosine(Layer):
    """y = unit(a) . unit(b), for the vectors along one axis.

    a, b: the same shape   y: that shape without the axis

    If either vector is zero, so are y and both gradients.
    """

    row_wise = True

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis
        self.normalize = Normalize(axis)

    def forward(self, a: Array, b: Array) -> tuple[Array, tuple[Array, Array, Backward, Backward]]:
        check_same_shape(a, b)
        unit_a, back_a = self.normalize(a)
        unit_b, back_b = self.normalize(b)
        return (unit_a * unit_b).sum(self.axis), (unit_a, unit_b, back_a, back_b)

    def backward(
        self, saved: tuple[Array, Array, Backward, Backward], d_y: Array
    ) -> tuple[Array, Array]:
        unit_a, unit_b, back_a, back_b = saved
        d_y = array_module(d_y).expand_dims(d_y, self.axis)
        return back_a(d_y * unit_b), back_b(d_y * unit_a)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        shape = rng.integers(2, 4, size=3)
        return cls(int(rng.integers(1, 3))), (rng.normal(size=shape), rng.normal(size=shape))
