"""AP-MPCNN's `PairEncoder` for frozen word vectors, which never builds the widened words."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module, sparse_rows
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.attention.cosine_attention import CosineAttention
from scratchqa.layers.attention.softmax import SequenceSoftmax
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.draw import some_ids, some_words
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.fused.conv_block import FusedConvBlock, ScaledWords
from scratchqa.layers.similarity.normalize import Normalize
from scratchqa.ragged import Ragged


class FusedPairEncoder(Layer):
    """The same inputs, outputs and parameters as `PairEncoder`, when `words` is frozen.

    Attention has no parameters and frozen vectors have no gradient, so nothing before the
    convolution needs a backward pass. A word [S ; A S] is its vector at the scales 1 and A,
    which is the form that `FusedConvBlock` takes.
    """

    replaces = (Gather, CosineAttention, Normalize, SequenceSoftmax, *FusedConvBlock.replaces)

    def __init__(self, words: WordEmbedding, attention: bool, block: ConvBlock) -> None:
        self.words = words
        self.attention = attention
        self.block = FusedConvBlock(block)

    def forward(self, pieces: Ragged, q: Ragged, a: Ragged) -> tuple[tuple[Array, Array], Backward]:
        vectors, _ = self.words(pieces)
        xp = array_module(vectors)
        both = Ragged.joined(q, a)
        scales = [xp.ones(len(both.values), vectors.dtype)]
        if self.attention:
            units, _ = Normalize()(vectors)
            scales.append(xp.concatenate([_weights(units, q, a), _weights(units, a, q)]))
        y, back_block = self.block(ScaledWords(vectors, both, xp.stack(scales, axis=1)))
        return (y[: len(q)], y[len(q) :]), back_block

    def backward(self, back_block: Backward, d_y: tuple[Array, Array]) -> tuple[None, None, None]:
        back_block(array_module(d_y[0]).concatenate(d_y))
        return None, None, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, filters, groups, width = rng.integers((1, 1, 1, 2), 4)
        (table, pieces), attention = some_words(rng, width), not rng.integers(3)
        block = ConvBlock((1 + attention) * width, filters, range(1, groups + 1), "same", rng)
        q, a = (some_ids(rng, len(pieces), pairs) for _ in range(2))
        return cls(WordEmbedding(table), attention, block), (pieces, q, a)


def _weights(units: Array, own: Ragged, other: Ragged) -> Array:
    """The attention weight of each word in `own`, from the unit vectors of the distinct words."""
    xp = array_module(units)
    ones = xp.ones(len(other.values), units.dtype)
    totals = sparse_rows(ones, other.values, other.lengths, len(units)) @ units
    energy = xp.einsum("id,id->i", units[own.values], own.spread(totals))
    weights, _ = SequenceSoftmax()(own.like(energy))
    return weights.values
