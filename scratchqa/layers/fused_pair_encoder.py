"""`PairEncoder` for frozen word vectors, which never builds the widened words."""

from collections.abc import Sequence

from numpy.random import Generator

from scratchqa.backend import Array, array_module, sparse_rows
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.cosine_attention import CosineAttention
from scratchqa.layers.fused_conv_block import FusedConvBlock, ScaledWords
from scratchqa.layers.normalize import Normalize
from scratchqa.layers.pair_encoder import PairEncoder, some_pairs
from scratchqa.layers.softmax import SequenceSoftmax
from scratchqa.layers.word_embedding import WordEmbedding
from scratchqa.layers.zero_pad import Padding
from scratchqa.ragged import Ragged


class FusedPairEncoder(Layer):
    """The same inputs, outputs and parameters as `PairEncoder`, when `words` is frozen.

    Attention has no parameters and frozen vectors have no gradient, so nothing before the
    convolution needs a backward pass. A word [S ; A S] is its vector at the scales 1 and A,
    which is the form that `FusedConvBlock` takes.
    """

    replaces = (PairEncoder, CosineAttention, Normalize, SequenceSoftmax, *FusedConvBlock.replaces)

    def __init__(
        self,
        words: WordEmbedding,
        filters: int,
        windows: Sequence[int],
        padding: Padding,
        attention: bool,
        rng: Generator,
    ) -> None:
        in_width = words.width * (2 if attention else 1)
        self.words = words
        self.attention = attention
        self.block = FusedConvBlock(in_width, filters, windows, padding, rng)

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
        table, inputs = some_pairs(rng)
        filters, groups = rng.integers(1, 4, size=2)
        words = WordEmbedding(table)
        return cls(words, filters, range(1, groups + 1), "same", not rng.integers(3), rng), inputs


def _weights(units: Array, own: Ragged, other: Ragged) -> Array:
    """The attention weight of each word in `own`, from the unit vectors of the distinct words."""
    xp = array_module(units)
    ones = xp.ones(len(other.values), units.dtype)
    totals = sparse_rows(ones, other.values, other.lengths, len(units)) @ units
    energy = xp.einsum("id,id->i", units[own.values], own.spread(totals))
    weights, _ = SequenceSoftmax()(own.like(energy))
    return weights.values
