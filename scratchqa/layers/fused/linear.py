"""`Linear` for two threads."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.layers.basic.linear import Linear
from scratchqa.layers.fused.products import product


class ThreadedLinear(Layer):
    """The same y as `Linear`. It splits its products, since BLAS has only half its threads."""

    replaces = (Linear,)
    row_wise, float_inputs = True, Linear.float_inputs

    def __init__(self, linear: Linear) -> None:
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = product(x, self.weight.value)
        y += self.bias.value
        return y, x

    def backward(self, x: Array, d_y: Array) -> Array:
        self.bias.grad += d_y.sum(axis=0)
        self.weight.grad += product(x.T, d_y)
        return product(d_y, self.weight.value.T)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        linear, inputs = Linear.example(rng)
        assert isinstance(linear, Linear)
        return cls(linear), inputs
