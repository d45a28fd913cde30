"""From words to one vector for each text, by convolution and max pooling (Kim 2014)."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.dropout import Dropout
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.random_arrays import some_ids, some_words
from scratchqa.ragged import Ragged

Saved = tuple[Backward, Backward, Backward, Backward, tuple[int, ...]]


class SentenceEncoder(Layer):
    """y = block(dropout(word vectors)), with the block's groups side by side.

    pieces: Ragged ids, the table rows of each distinct word
    texts: Ragged ids, each text's words as numbers among the distinct words
    y: (texts, groups * filters)

    Dropout draws one mask for each distinct word, which all of its occurrences share.
    """

    def __init__(self, words: WordEmbedding, drop: Dropout, block: ConvBlock) -> None:
        self.words = words
        self.drop = drop
        self.gather = Gather()
        self.block = block

    def forward(self, pieces: Ragged, texts: Ragged) -> tuple[Array, Saved]:
        vectors, back_words = self.words(pieces)
        kept, back_drop = self.drop(vectors)
        x, back_gather = self.gather(kept, texts)
        y, back_block = self.block(x)
        rows, groups, filters = y.shape
        saved = back_words, back_drop, back_gather, back_block, y.shape
        return y.reshape(rows, groups * filters), saved

    def backward(self, saved: Saved, d_y: Array) -> tuple[None, None]:
        back_words, back_drop, back_gather, back_block, shape = saved
        d_x = back_block(d_y.reshape(shape))
        d_kept, _ = back_gather(d_x)
        back_words(back_drop(d_kept))
        return None, None

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, groups = rng.integers(1, 4, size=3)
        table, pieces = some_words(rng, width)
        block = ConvBlock(width, filters, range(1, groups + 1), "same", rng)
        layer = cls(WordEmbedding(table, trainable=True), Dropout(0.0, rng), block)
        return layer, (pieces, some_ids(rng, len(pieces)))
