"""Learned positions, as in BERT (Devlin et al. 2019)."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.embeddings.embedding import Embedding
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class PositionEmbedding(Layer):
    """y_i = x_i + table[i], where i counts from 0 in each sequence.

    x, y: Ragged (words, width)   table: (positions, width)

    Self-attention alone gives a word the same result wherever it stands. This is what tells it the
    order. Row i gets the sum of the gradients at place i of every sequence.
    """

    def __init__(self, table: Array) -> None:
        self.lookup = Embedding(table)

    def forward(self, x: Ragged) -> tuple[Ragged, Backward]:
        if (longest := x.lengths.max(initial=0)) > (limit := len(self.lookup.table.value)):
            raise ValueError(f"A sequence has {longest} rows, but there are {limit} positions.")
        rows, back_lookup = self.lookup(array_module(x.values).asarray(x.positions))
        return x.like(x.values + rows), back_lookup

    def backward(self, back_lookup: Backward, d_y: Ragged) -> Ragged:
        back_lookup(d_y.values)
        return d_y

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = rng.integers(1, 4)
        return cls(rng.standard_normal((6, width), np.float32)), (some_sequences(rng, width),)
