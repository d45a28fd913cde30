"""From words to one vector for each text, by convolution and max pooling."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.conv_block import ConvBlock
from scratchqa.layers.draw import some_ids
from scratchqa.layers.dropout import Dropout
from scratchqa.layers.fused_conv_block import FusedConvBlock, ScaledWords
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.word_embedding import WordEmbedding
from scratchqa.layers.zero_pad import Padding
from scratchqa.ragged import Ragged


class SentenceEncoder(Layer):
    """Frozen word vectors, dropout, and a block of convolutions, with its groups side by side.

    pieces: Ragged ids, the table rows of each distinct word
    texts: Ragged ids, each text's words as numbers among the distinct words
    y: (texts, windows * filters)
    """

    def __init__(
        self,
        words: WordEmbedding,
        filters: int,
        windows: Sequence[int],
        padding: Padding,
        dropout: float,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        self.words = words
        self.drop = layers[Dropout](dropout, rng)
        self.shape = len(windows), filters
        self.fused = layers.keeps(FusedConvBlock.replaces)
        sizes = words.width, filters, windows, padding, rng
        self.block = (
            layers[FusedConvBlock](*sizes) if self.fused else layers[ConvBlock](*sizes, layers)
        )

    def forward(self, pieces: Ragged, texts: Ragged) -> tuple[Array, Backward]:
        vectors, _ = self.words(pieces)
        vectors, _ = self.drop(vectors)  # once for each distinct word, which is cheap
        if self.fused:
            ones = array_module(vectors).ones((len(texts.values), 1), vectors.dtype)
            y, back_block = self.block(ScaledWords(vectors, texts, ones))
        else:
            y, back_block = self.block(texts.like(vectors[texts.values]))
        return y.reshape(len(y), -1), back_block

    def backward(self, back_block: Backward, d_y: Array) -> tuple[None, None]:
        back_block(d_y.reshape(-1, *self.shape))
        return None, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, groups = rng.integers(1, 4, size=3)
        words = WordEmbedding(rng.normal(size=(5, width)).astype(np.float32))
        layer = cls(words, filters, range(1, groups + 1), "same", 0.0, rng)
        return layer, (Ragged(np.arange(5), [1, 2, 1, 1]), some_ids(rng, 4))
