"""The mean of each sequence."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged
from scratchqa.utils.layer_inputs import check_two_axes


class MeanPool(Layer):
    """y[s] = the mean of the rows of sequence s, or zeros if it has none.

    x: Ragged (rows, width)   y: (sequences, width)
    """

    def forward(self, x: Ragged) -> tuple[Array, tuple[Ragged, Array]]:
        check_two_axes(x.values)
        xp = array_module(x.values)
        ones = xp.ones((len(x.values), 1), x.values.dtype)  # integers would make y float64
        counts = xp.maximum(x.like(ones).sum(), 1)
        return x.sum() / counts, (x, counts)

    def backward(self, saved: tuple[Ragged, Array], d_y: Array) -> Ragged:
        x, counts = saved
        return x.like(x.spread(d_y / counts))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (some_sequences(rng, rng.integers(1, 5)),)
