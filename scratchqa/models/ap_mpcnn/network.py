"""AP-MPCNN, the attention-based pairwise multi-perspective CNN: which sentence is the answer?

    question ─ vectors ─┬───────────┬─ convolutions ─ max pool ─┐
                          attention       (shared)           compare ─┬─ dense ─ score
    answer ─── vectors ─┴───────────┴─ convolutions ─ max pool ─┘     │
                                                hand-crafted features ┘

`forward` keeps the backward pass of every step in `back`, and `backward` calls them in reverse.
"""

from types import SimpleNamespace

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.layers import (
    Chain,
    ConvBlock,
    CosineAttention,
    Dropout,
    Gather,
    Join,
    Linear,
    MaxAttention,
    MultiPerspective,
    Tanh,
    WordEmbedding,
)
from scratchqa.models.ap_mpcnn.settings import APMPCNNSettings
from scratchqa.models.pair_batches import PairBatch
from scratchqa.ragged import Ragged


class PairEncoder(Layer):
    """From the words of a question and an answer to the pooled filters of each.

    pieces: for each distinct word of the batch, its rows in the table of word vectors
    question, answer: for each pair, a sentence as numbers among those distinct words
    """

    def __init__(self, s: APMPCNNSettings, table: Array, rng: Generator) -> None:
        self.words = WordEmbedding(table, not s.freeze_vectors)
        self.gather = Gather()
        self.attention = CosineAttention() if s.attention else None
        self.max_attention = MaxAttention() if s.attention and s.max_attention else None
        self.join = Join()
        copies = 3 if self.max_attention else 2 if self.attention else 1  # of each word vector
        in_width = copies * table.shape[1]
        self.block = ConvBlock(in_width, s.filters, range(1, s.windows + 1), s.padding, rng)

    def forward(
        self, pieces: Ragged, question: Ragged, answer: Ragged
    ) -> tuple[tuple[Array, Array], SimpleNamespace]:
        back = SimpleNamespace()
        vectors, back.words = self.words(pieces)  # (distinct words, d)
        x_q, back.gather_q = self.gather(vectors, question)  # Ragged (words, d)
        x_a, back.gather_a = self.gather(vectors, answer)
        y_q, y_a = x_q, x_a
        if self.attention:
            (y_q, y_a), back.attention = self.attention(x_q, x_a)  # Ragged (words, 2 d)
        if self.max_attention:
            matched_q, back.matched_q = self.max_attention(x_q, x_a)  # Ragged (words, d)
            matched_a, back.matched_a = self.max_attention(x_a, x_q)
            y_q, back.join_q = self.join(y_q, matched_q)  # Ragged (words, 3 d)
            y_a, back.join_a = self.join(y_a, matched_a)
        q, back.block_q = self.block(y_q)  # (pairs, windows, filters)
        a, back.block_a = self.block(y_a)  # the same weights
        return (q, a), back

    def backward(self, back: SimpleNamespace, d_y: tuple[Array, Array]) -> tuple[None, None, None]:
        d_q, d_a = d_y
        d_y_a = back.block_a(d_a)
        d_y_q = back.block_q(d_q)  # both add to the block's weights
        if self.max_attention:
            d_y_a, d_matched_a = back.join_a(d_y_a)
            d_y_q, d_matched_q = back.join_q(d_y_q)
        d_x_q, d_x_a = back.attention((d_y_q, d_y_a)) if self.attention else (d_y_q, d_y_a)
        if self.max_attention:  # each sentence was read twice more: as its own, and as the other
            d_own_a, d_other_q = back.matched_a(d_matched_a)
            d_own_q, d_other_a = back.matched_q(d_matched_q)
            d_x_q, d_x_a = d_x_q + d_own_q + d_other_q, d_x_a + d_own_a + d_other_a
        d_from_a, _ = back.gather_a(d_x_a)
        d_from_q, _ = back.gather_q(d_x_q)
        back.words(d_from_q + d_from_a)  # a word may be in both; frozen vectors discard this
        return None, None, None


class Network(Layer):
    """A batch of (question, answer) pairs gives their scores: (pairs, classes).

    batch.features are a few counts for each pair, such as the words that its two sentences share.
    To rank, or to say yes or no, `classes` is 1.
    """

    def __init__(
        self, s: APMPCNNSettings, table: Array, features: int, classes: int, rng: Generator
    ) -> None:
        self.encoder = PairEncoder(s, table, rng)
        self.compare = MultiPerspective()
        self.drop = Dropout(s.similarity_dropout, rng)
        self.join = Join()
        self.head = Chain(
            Linear(MultiPerspective.width(s.windows, s.filters) + features, s.hidden, rng),
            Tanh(),
            Dropout(s.dropout, rng),
            Linear(s.hidden, classes, rng),
        )

    def forward(self, batch: PairBatch) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        (q, a), back.encoder = self.encoder(batch.pieces, batch.contexts, batch.candidates)
        similarities, back.compare = self.compare(q, a)  # (pairs, similarities)
        kept, back.drop = self.drop(similarities)
        joined, back.join = self.join(kept, batch.features)  # (pairs, similarities + features)
        scores, back.head = self.head(joined)  # (pairs, classes)
        return scores, back

    def backward(self, back: SimpleNamespace, d_scores: Array) -> None:
        d_joined = back.head(d_scores)
        d_kept, _ = back.join(d_joined)  # the features have nothing to learn
        d_similarities = back.drop(d_kept)
        d_q, d_a = back.compare(d_similarities)
        back.encoder((d_q, d_a))
