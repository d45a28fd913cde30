"""The first stage of the pyramid: from two sentences to a coarse picture of where they match."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.conv2d import Conv2D
from scratchqa.layers.draw import some_ids
from scratchqa.layers.interaction import Interaction
from scratchqa.layers.max_pool2d import MaxPool2D
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.zero_pad import margins
from scratchqa.ragged import Ragged


class WordPairs(NamedTuple):
    """Pairs of sentences over frozen word vectors. This is data, and gets no gradient."""

    vectors: Array  # (distinct words, width)
    a: Ragged  # for each pair, one sentence as numbers among the distinct words
    b: Ragged  # and the other


class WordGrid(Layer):
    """y = pool(conv(interaction(a, b))), on a grid of `tiles` * `pool` words a side.

    pairs: WordPairs   y: (pairs, tiles, tiles, filters)
    """

    def __init__(
        self,
        tiles: int,
        pool: int,
        window: int,
        filters: int,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        self.interaction = layers[Interaction](tiles * pool)
        self.conv = layers[Conv2D](1, filters, window, rng, 1, margins(window, "same"))
        self.pool = layers[MaxPool2D](pool)

    def forward(self, pairs: WordPairs) -> tuple[Array, tuple[Backward, Backward]]:
        vectors, a, b = pairs
        picture, _ = self.interaction(a.like(vectors[a.values]), b.like(vectors[b.values]))
        found, back_conv = self.conv(picture)
        y, back_pool = self.pool(found)
        return y, (back_conv, back_pool)

    def backward(self, saved: tuple[Backward, Backward], d_y: Array) -> None:
        back_conv, back_pool = saved
        back_conv(back_pool(d_y))  # and there it ends: the vectors are frozen

    @classmethod
    def example(cls, rng: Generator) -> Case:
        sizes, pairs = some_grid(rng)
        return cls(*sizes, rng), (pairs,)


def some_grid(rng: Generator) -> tuple[tuple[int, int, int, int], WordPairs]:
    """The sizes of a small grid, and a few pairs to put on it."""
    tiles, window, filters, count = rng.integers(1, 4, size=4).tolist()
    pairs = WordPairs(rng.normal(size=(9, 3)), some_ids(rng, 9, count), some_ids(rng, 9, count))
    return (tiles, 2, window + 1, filters), pairs
