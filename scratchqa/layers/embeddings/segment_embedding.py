"""Which of two texts a word belongs to, as in BERT (Devlin et al. 2019)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.embeddings.embedding import Embedding
from scratchqa.utils.layer_inputs import check_same_shape


class SegmentEmbedding(Layer):
    """y_i = x_i + table[segments_i].

    x, y: (words, width)   segments: (words,) integers   table: (kinds of segment, width)
    It takes any number of leading axes.

    When two texts are read as one sequence, the first has segment 0 and the second has 1.
    """

    row_wise = True

    def __init__(self, table: Array) -> None:
        self.lookup = Embedding(table)

    def forward(self, x: Array, segments: Array) -> tuple[Array, Backward]:
        rows, back_lookup = self.lookup(segments)
        check_same_shape(x, rows)
        return x + rows, back_lookup

    def backward(self, back_lookup: Backward, d_y: Array) -> tuple[Array, None]:
        back_lookup(d_y)
        return d_y, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        words, width = rng.integers(3, 6), rng.integers(1, 4)
        layer = cls(rng.standard_normal((2, width), np.float32))
        return layer, (rng.normal(size=(words, width)), rng.integers(0, 2, size=words))
