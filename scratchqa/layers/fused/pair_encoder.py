"""AP-MPCNN's `PairEncoder` for frozen word vectors, which never builds the widened words."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import transposed
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.attention.cosine_attention import CosineAttention
from scratchqa.layers.attention.max_attention import MaxAttention
from scratchqa.layers.attention.padding import padded_pairs
from scratchqa.layers.attention.softmax import SequenceSoftmax
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.basic.join import Join
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.fused.conv_block import FusedConvBlock, ScaledWords
from scratchqa.layers.random_arrays import some_ids, some_words
from scratchqa.layers.similarity.cosine import Cosine
from scratchqa.layers.similarity.normalize import Normalize
from scratchqa.ragged import Ragged


class FusedPairEncoder(Layer):
    """The same inputs, outputs and parameters as `PairEncoder`, when `words` is frozen.

    Attention has no parameters and frozen vectors have no gradient, so nothing before the
    convolution needs a backward pass. A word [S ; A S ; M S] is its vector at the scales 1, A and
    M, which is the form that `FusedConvBlock` takes.
    """

    replaces = (
        *(Gather, Join, CosineAttention, Normalize, SequenceSoftmax, MaxAttention, Cosine),
        *FusedConvBlock.replaces,
    )

    def __init__(self, words: WordEmbedding, block: ConvBlock) -> None:
        self.words = words
        self.copies = block.convs[0].weight.value.shape[1] // words.width
        self.block = FusedConvBlock(block)

    def forward(self, pieces: Ragged, q: Ragged, a: Ragged) -> tuple[tuple[Array, Array], Backward]:
        y, back_block = self.block(self._scaled_words(pieces, q, a))
        return (y[: len(q)], y[len(q) :]), back_block

    def backward(self, back_block: Backward, d_y: tuple[Array, Array]) -> tuple[None, None, None]:
        back_block(array_module(d_y[0]).concatenate(d_y))
        return None, None, None

    def _scaled_words(self, pieces: Ragged, q: Ragged, a: Ragged) -> ScaledWords:
        vectors, _ = self.words(pieces)
        both = Ragged.joined(q, a)
        xp = array_module(vectors)
        scales = [xp.ones(len(both.values), vectors.dtype)]
        if self.copies > 1:
            sums, maxima = _pooled_cosines(vectors, q, a)
            scales += [SequenceSoftmax()(both.like(sums))[0].values, maxima][: self.copies - 1]
        return ScaledWords(vectors, both, xp.stack(scales, axis=1))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, filters, groups, width = rng.integers((1, 1, 1, 2), 4)
        (table, pieces), copies = some_words(rng, width), rng.integers(1, 4)
        block = ConvBlock(copies * width, filters, range(1, groups + 1), "same", rng)
        q, a = (some_ids(rng, len(pieces), pairs) for _ in range(2))
        return cls(WordEmbedding(table), block), (pieces, q, a)


def _pooled_cosines(vectors: Array, q: Ragged, a: Ragged) -> Array:
    """For each word of q and then of a, the sum and the maximum of its cosines: (2, words)."""
    xp = array_module(vectors)
    cosines_of = _cosines(vectors, q.values, len(q.values) + len(a.values))
    pooled = xp.zeros((len(q.values) + len(a.values), 2), vectors.dtype)
    for rows, columns in padded_pairs(q, a):
        cosines = cosines_of(rows.read(q.values[:, None]), columns.read(a.values[:, None]))
        real = rows.real[:, :, None] & columns.real[:, None, :]
        for_sum, for_max = cosines * real, xp.where(real, cosines, -xp.inf)
        for side, words, axis in ((rows, pooled, 2), (columns, pooled[len(q.values) :], 1)):
            side.write(words, xp.stack([for_sum.sum(axis), for_max.max(axis)], axis=2))
    return pooled.T


def _cosines(vectors: Array, asked: Array, words: int) -> Callable[[Array, Array], Array]:
    """A function from two sides' ids, each (pairs, words, 1), to the cosines within each pair."""
    xp = array_module(vectors)
    lengths = xp.sqrt(xp.einsum("ij,ij->i", vectors, vectors))[:, None]
    units = vectors / xp.where(lengths > 0, lengths, xp.inf)
    # Questions have few distinct words as a rule, and a table of their cosines is then smaller than
    # a copy of every word's vector. On a GPU, `unique` would wait for the device.
    if xp is np and len(asked := np.unique(asked)) * len(units) < words * units.shape[1]:
        table = units[asked] @ units.T
        starts = len(units) * asked.searchsorted(np.arange(len(units)))
        return lambda i, j: table.take(starts[i] + transposed(j))
    return lambda i, j: units[i[..., 0]] @ transposed(units[j[..., 0]])
