"""One MT-hCNN: from a conversation and a candidate to a vector that says how they fit.

turn ──┬─ CNN ─┬─ compare ─┐
       X       │           ├─ (one row for each turn) ─ CNN over turns ─ dense ─ O
reply ─┴─ CNN ─┘  pyramid ─┤
                 features ─┘
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, scatter_sum
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.activations import ReLU
from scratchqa.layers.chain import Chain
from scratchqa.layers.compare import Compare
from scratchqa.layers.conv_block import ConvBlock
from scratchqa.layers.draw import some_ids
from scratchqa.layers.dropout import Dropout
from scratchqa.layers.join import Join
from scratchqa.layers.linear import Linear
from scratchqa.layers.pyramid import Pyramid
from scratchqa.layers.sentence_encoder import SentenceEncoder
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.word_embedding import WordEmbedding
from scratchqa.layers.word_grid import WordPairs
from scratchqa.ragged import Ragged

DOT_SCALE = 0.4  # of each word vector, so that a word's dot product with itself is about 4


class Meetings(NamedTuple):
    """Candidates, each meeting each of the turns before it. This is data, and gets no gradient."""

    pieces: Ragged  # for each distinct word, its rows in the table of vectors
    texts: Ragged  # every turn and candidate once, as numbers among the distinct words
    turns: Array  # for each meeting, its turn's number among the texts
    replies: Array  # and its candidate's
    turn_words: Ragged  # for each meeting, those two texts themselves
    reply_words: Ragged
    features: Ragged  # for each candidate, a row for each of its meetings, earliest first

    @classmethod
    def of(
        cls, pieces: Ragged, texts: Ragged, turns: Indices, replies: Indices, features: Ragged
    ) -> "Meetings":
        return cls(pieces, texts, turns, replies, texts.take(turns), texts.take(replies), features)


class Sizes(NamedTuple):
    filters: int  # of the sentence encoder
    pyramid_filters: int
    features: int
    turn_filters: int
    hidden: int


class Saved(NamedTuple):
    meetings: Meetings
    back_encoder: Backward
    back_drop: Backward
    back_compare: Backward
    back_pyramid: Backward
    back_join: Backward
    back_turns: Backward
    back_dense: Backward


class TurnMatcher(Layer):
    """meetings: Meetings   y: (candidates, hidden)

    The convolution over turns is the one that reads words, with a turn for a word. It is wide, so
    that a conversation of one turn has windows too. The last layer is a ReLU, so that a feature can
    fall silent. Under tanh, one that an adversary objects to only grows faint, and still tells.
    """

    def __init__(
        self,
        words: WordEmbedding,
        sizes: Sizes,
        dropout: float,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        self.words = words
        self.encoder = layers[SentenceEncoder](words, sizes.filters, [4], "wide", 0.0, rng, layers)
        self.drop = layers[Dropout](dropout, rng)
        self.compare = layers[Compare]()
        self.pyramid = layers[Pyramid](sizes.pyramid_filters, rng, layers)
        self.join = layers[Join]()
        width = 4 * sizes.filters + 8 * sizes.pyramid_filters + sizes.features
        self.turns = layers[ConvBlock](width, sizes.turn_filters, [2], "wide", rng, layers)
        self.dense = layers[Chain](
            layers[Linear](sizes.turn_filters, sizes.hidden, rng), layers[ReLU]()
        )

    def forward(self, meetings: Meetings) -> tuple[Array, Saved]:
        pieces, texts, turns, replies, turn_words, reply_words, features = meetings
        encoded, back_encoder = self.encoder(pieces, texts)
        h, back_drop = self.drop(encoded)
        h_b, back_compare = self.compare(h[turns], h[replies])
        vectors, _ = self.words(pieces)
        h_p, back_pyramid = self.pyramid(WordPairs(DOT_SCALE * vectors, turn_words, reply_words))
        stack, back_join = self.join(h_b, h_p, features.values)
        pooled, back_turns = self.turns(features.like(stack))
        y, back_dense = self.dense(pooled[:, 0])
        backs = back_encoder, back_drop, back_compare, back_pyramid, back_join, back_turns
        return y, Saved(meetings, *backs, back_dense)

    def backward(self, saved: Saved, d_y: Array) -> None:
        _, texts, turns, replies, *_ = saved.meetings
        d_stack = saved.back_turns(saved.back_dense(d_y)[:, None])
        d_h_b, d_h_p, _ = saved.back_join(d_stack.values)
        saved.back_pyramid(d_h_p)
        d_turns, d_replies = saved.back_compare(d_h_b)
        d_h = scatter_sum(d_turns, turns, len(texts)) + scatter_sum(d_replies, replies, len(texts))
        saved.back_encoder(saved.back_drop(d_h))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        words = WordEmbedding(rng.normal(size=(6, 2)).astype(np.float32))
        matcher = cls(words, Sizes(2, 1, 1, 2, 2), 0.0, rng)
        for parameter in matcher.pyramid.parameters().values():  # off ReLU's kink
            parameter.value += 0.1
        matcher.dense.parameters()["steps.0.bias"].value += 1  # and mostly on its live side
        features = Ragged(rng.normal(size=(5, 1)), [2, 2, 1])
        pieces, texts = Ragged(np.arange(6), [1] * 6), some_ids(rng, 6, 6)
        turns, replies = np.array([[0, 1, 0, 1, 2], [3, 3, 4, 4, 5]])
        return matcher, (Meetings.of(pieces, texts, turns, replies, features),)
