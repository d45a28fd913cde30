"""The first half of AP-MPCNN: from words to pooled filters, for both sentences of a pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, scatter_sum
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.conv_block import ConvBlock
from scratchqa.layers.cosine_attention import CosineAttention
from scratchqa.layers.draw import some_ids
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.word_embedding import WordEmbedding
from scratchqa.layers.zero_pad import Padding
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    q: Ragged
    a: Ragged
    distinct: int
    back_words: Backward
    back_attention: Backward | None
    back_block_q: Backward
    back_block_a: Backward


class PairEncoder(Layer):
    """Word vectors, then cosine attention, then one block of convolutions for both sentences.

    pieces: Ragged ids, the table rows of each distinct word
    q, a: Ragged ids, each sentence's words as numbers among the distinct words
    outputs: two arrays (pairs, groups, filters)
    """

    def __init__(
        self,
        words: WordEmbedding,
        filters: int,
        windows: Sequence[int],
        padding: Padding,
        attention: bool,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        in_width = words.width * (2 if attention else 1)
        self.words = words
        self.attention = layers[CosineAttention](layers) if attention else None
        self.block = layers[ConvBlock](in_width, filters, windows, padding, rng, layers)

    def forward(self, pieces: Ragged, q: Ragged, a: Ragged) -> tuple[tuple[Array, Array], Saved]:
        vectors, back_words = self.words(pieces)
        x_q, x_a = q.like(vectors[q.values]), a.like(vectors[a.values])
        back_attention = None
        if self.attention:
            (x_q, x_a), back_attention = self.attention(x_q, x_a)
        y_q, back_block_q = self.block(x_q)
        y_a, back_block_a = self.block(x_a)
        saved = Saved(q, a, len(vectors), back_words, back_attention, back_block_q, back_block_a)
        return (y_q, y_a), saved

    def backward(self, saved: Saved, d_y: tuple[Array, Array]) -> tuple[None, None, None]:
        d_x_a = saved.back_block_a(d_y[1])
        d_x_q = saved.back_block_q(d_y[0])
        if saved.back_attention:
            d_x_q, d_x_a = saved.back_attention((d_x_q, d_x_a))
        d_vectors = scatter_sum(d_x_a.values, saved.a.values, saved.distinct)
        d_vectors += scatter_sum(d_x_q.values, saved.q.values, saved.distinct)
        saved.back_words(d_vectors)
        return None, None, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        table, inputs = some_pairs(rng)
        filters, groups = rng.integers(1, 4, size=2)
        words = WordEmbedding(table, trainable=True)
        return cls(words, filters, range(1, groups + 1), "same", not rng.integers(3), rng), inputs


def some_pairs(rng: Generator) -> tuple[Array, tuple[Ragged, Ragged, Ragged]]:
    """A small table, and inputs for an encoder that reads it."""
    pairs, width, distinct = rng.integers(1, 3), rng.integers(2, 4), 6
    table = rng.normal(size=(distinct + 1, width)).astype(np.float32)
    pieces = Ragged.of([np.array([word, distinct][: 1 + word % 2]) for word in range(distinct)])
    return table, (pieces, some_ids(rng, distinct, pairs), some_ids(rng, distinct, pairs))
