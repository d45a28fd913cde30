"""Word vectors, from a table of words or of word pieces."""

from copy import copy

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.embeddings.embedding import Embedding
from scratchqa.layers.pooling.mean_pool import MeanPool
from scratchqa.layers.random_arrays import some_ids
from scratchqa.ragged import Ragged


class WordEmbedding(Layer):
    """y[word] = the mean of the table rows of that word's pieces.

    pieces: Ragged ids, one sequence a word   table: (entries, width)   y: (words, width)

    In a table of whole words, each word has one piece. An unknown word has none and gets zeros,
    so no cosine takes two unknown words for the same one.
    """

    def __init__(self, table: Array, trainable: bool = False) -> None:
        self.lookup = Embedding(copy(table) if trainable else table, trainable)
        self.mean = MeanPool()
        self.width: int = table.shape[1]
        self.trainable = trainable

    def forward(self, pieces: Ragged) -> tuple[Array, tuple[Backward, Backward]]:
        rows, back_lookup = self.lookup(pieces)
        y, back_mean = self.mean(rows)
        return y, (back_lookup, back_mean)

    def backward(self, saved: tuple[Backward, Backward], d_y: Array) -> None:
        back_lookup, back_mean = saved
        if self.trainable:
            back_lookup(back_mean(d_y))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        entries, width = rng.integers(2, 6, size=2)
        table = rng.normal(size=(entries, width)).astype(np.float32)
        return cls(table, trainable=True), (some_ids(rng, entries),)
