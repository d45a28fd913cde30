"""Two vectors, and how they differ and agree."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer


class Compare(Layer):
    """y = [a ; b ; a - b ; a * b].

    a, b: (rows, width)   y: (rows, 4 width)
    It takes any number of leading axes.
    """

    row_wise = True
    float_inputs = (0, 1)

    def forward(self, a: Array, b: Array) -> tuple[Array, tuple[Array, Array]]:
        return array_module(a).concatenate([a, b, a - b, a * b], axis=-1), (a, b)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> tuple[Array, Array]:
        a, b = saved
        d_a, d_b, d_difference, d_product = array_module(d_y).split(d_y, 4, axis=-1)
        return d_a + d_difference + d_product * b, d_b - d_difference + d_product * a

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), tuple(rng.normal(size=(2, *rng.integers(1, 5, size=2))))
