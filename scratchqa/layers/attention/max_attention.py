"""Max attention: a word counts for as much as its best match in the other sentence."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import transposed
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.attention.padding import padded_pairs
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.layers.similarity.cosine import Cosine
from scratchqa.layers.similarity.normalize import Normalize
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    x: Ragged
    other: Ragged
    weights: Array
    back_gather: Backward
    back_cosine: Backward


class MaxAttention(Layer):
    """y_i = M_i x_i, where M_i = max_j cos(x_i, other_j).

    x, y: Ragged (words, width)   other: Ragged (other words, width), as many sequences as x

    There is no softmax, so a word that both sentences have keeps its whole vector, however long
    they are. As in max pooling, only the winning j gets a gradient, and of tied ones the first
    wins. Against an empty sequence, y is zero.
    """

    def __init__(self) -> None:
        self.gather = Gather()
        self.cosine = Cosine()

    def forward(self, x: Ragged, other: Ragged) -> tuple[Ragged, Saved]:
        rows = array_module(x.values).pad(other.values, [(1, 0), (0, 0)])  # row 0 is "no word"
        nearest, back_gather = self.gather(rows, _nearest(x, other))
        cosines, back_cosine = self.cosine(x.values, nearest)
        weights = cosines[:, None]
        return x.like(weights * x.values), Saved(x, other, weights, back_gather, back_cosine)

    def backward(self, saved: Saved, d_y: Ragged) -> tuple[Ragged, Ragged]:
        x, other, weights, back_gather, back_cosine = saved
        d_cosines = (d_y.values * x.values).sum(axis=1)
        d_compared, d_nearest = back_cosine(d_cosines)
        d_rows, _ = back_gather(d_nearest)
        d_x = weights * d_y.values + d_compared  # x was both weighted and compared
        return x.like(d_x), other.like(d_rows[1:])

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, width = rng.integers(1, 4), rng.integers(2, 5)
        return cls(), (some_sequences(rng, width, pairs), some_sequences(rng, width, pairs))


def _nearest(x: Ragged, other: Ragged) -> Array:
    """For each row of x, the row of `other` with the highest cosine, counted from 1."""
    xp = array_module(x.values)
    units, _ = Normalize()(other.values)  # the length of x_i is the same for every j
    nearest = xp.zeros((len(x.values), 1), int)
    for own, others in padded_pairs(x, other):
        products = own.read(x.values) @ transposed(others.read(units))
        places = xp.where(others.real[:, None, :], products, -xp.inf).argmax(axis=2)
        firsts = others.read(xp.arange(1, len(units) + 1)[:, None])[:, 0]
        own.write(nearest, firsts + places)
    return nearest[:, 0]
