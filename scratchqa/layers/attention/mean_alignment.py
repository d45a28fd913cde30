"""What is left of soft alignment without its scores."""

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.pooling.mean_pool import MeanPool
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class MeanAlignment(Layer):
    """a_i = mean_j other_j, the same for every word i. It shows what `SoftAlignment` is worth.

    h, a: Ragged (words, width)   other: Ragged (other words, width), as many sequences as h
    """

    def __init__(self) -> None:
        self.mean = MeanPool()

    def forward(self, h: Ragged, other: Ragged) -> tuple[Ragged, Backward]:
        mean, back_mean = self.mean(other)
        return h.like(h.spread(mean)), back_mean

    def backward(self, back_mean: Backward, d_a: Ragged) -> tuple[Ragged, Ragged]:
        return 0 * d_a, back_mean(d_a.sum())  # only the lengths of h were used

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, width = rng.integers(1, 4, size=2)
        return cls(), (some_sequences(rng, width, pairs), some_sequences(rng, width, pairs))
