"""A layer for arrays, applied to a Ragged."""

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.linear import Linear
from scratchqa.ragged import Ragged


class EachRow(Layer):
    """y_i = layer(x_i), for every row i of every sequence.

    x: Ragged (rows, in_width)   y: Ragged (rows, out_width)
    """

    def __init__(self, layer: Layer) -> None:
        self.layer = layer

    def forward(self, x: Ragged) -> tuple[Ragged, Backward]:
        y, back = self.layer(x.values)
        return x.like(y), back

    def backward(self, back: Backward, d_y: Ragged) -> Ragged:
        return d_y.like(back(d_y.values))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, out_width = rng.integers(1, 4, size=2)
        return cls(Linear(in_width, out_width, rng)), (some_sequences(rng, in_width),)
