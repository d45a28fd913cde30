"""Fixed word vectors, with a trainable correction."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.linear import Linear
from scratchqa.layers.embeddings.embedding import Embedding
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.random_arrays import some_ids
from scratchqa.ragged import Ragged


class HybridEmbedding(Layer):
    """e = linear(P[word]) + T[word], with P pretrained and fixed, and T trained.

    pieces: Ragged ids, each word's rows of P   ids: (words,), its row of T   e: (words, width)

    T starts small, so a word starts at its pretrained meaning, and moves only as far as the
    training data pushes it.
    """

    def __init__(self, table: Array, entries: int, width: int, rng: Generator) -> None:
        self.fixed = WordEmbedding(table, False)
        self.project = Linear(table.shape[1], width, rng)
        self.trained = Embedding(0.01 * rng.standard_normal((entries, width), np.float32))

    def forward(self, pieces: Ragged, ids: Array) -> tuple[Array, tuple[Backward, Backward]]:
        pretrained, _ = self.fixed(pieces)
        projected, back_project = self.project(pretrained)
        correction, back_trained = self.trained(ids)
        return projected + correction, (back_project, back_trained)

    def backward(self, saved: tuple[Backward, Backward], d_e: Array) -> tuple[None, None]:
        back_project, back_trained = saved
        back_trained(d_e)
        back_project(d_e)  # and there it ends: P is fixed
        return None, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        entries, table_width, width = rng.integers(1, 4, size=3)
        table = rng.normal(size=(4, table_width)).astype(np.float32)
        ids = rng.integers(0, entries, size=entries + 1)
        return cls(table, entries, width, rng), (some_ids(rng, 4, len(ids)), ids)
