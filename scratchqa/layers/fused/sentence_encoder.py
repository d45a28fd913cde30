"""`SentenceEncoder` for frozen word vectors."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.dropout import Dropout
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.convolution.sentence_encoder import SentenceEncoder
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.fused.conv_block import FusedConvBlock, ScaledWords
from scratchqa.layers.random_arrays import some_ids, some_words
from scratchqa.ragged import Ragged

Saved = tuple[Backward, tuple[int, ...]]


class FusedSentenceEncoder(Layer):
    """The same inputs, outputs and parameters as `SentenceEncoder`, when `words` is frozen."""

    replaces = (SentenceEncoder, Gather, *FusedConvBlock.replaces)

    def __init__(self, words: WordEmbedding, drop: Dropout, block: ConvBlock) -> None:
        self.words = words
        self.drop = drop
        self.block = FusedConvBlock(block)

    def forward(self, pieces: Ragged, texts: Ragged) -> tuple[Array, Saved]:
        vectors, _ = self.drop(self.words(pieces)[0])
        y, back_block = self.block(ScaledWords.plain(vectors, texts))
        rows, groups, filters = y.shape
        return y.reshape(rows, groups * filters), (back_block, y.shape)

    def backward(self, saved: Saved, d_y: Array) -> tuple[None, None]:
        back_block, shape = saved
        back_block(d_y.reshape(shape))
        return None, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, groups = rng.integers(1, 4, size=3)
        table, pieces = some_words(rng, width)
        block = ConvBlock(width, filters, range(1, groups + 1), "wide", rng)
        layer = cls(WordEmbedding(table), Dropout(0.0, rng), block)
        return layer, (pieces, some_ids(rng, len(pieces)))
