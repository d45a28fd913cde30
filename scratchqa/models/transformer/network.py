"""A BERT encoder (Devlin et al. 2019) that reads both texts as one sequence, and scores the pair.

    [CLS] context [SEP] candidate [SEP]
      │
    token + position + segment ─ norm ─ block ─ ... ─ block ─ row of [CLS] ─ pooler ─ score

The other models encode each text and then compare the two. Here every word attends to the words of
both, in every block. [CLS] stands for no word: training makes its row a summary of the pair.

`forward` keeps the backward pass of every step in `back`, and `backward` calls them in reverse.
"""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Layer
from scratchqa.layers import (
    Chain,
    Dropout,
    Embedding,
    Gather,
    LayerNorm,
    Linear,
    PositionEmbedding,
    ReLU,
    SegmentEmbedding,
    Tanh,
    TransformerBlock,
)
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.transformer.settings import TransformerSettings
from scratchqa.ragged import Ragged


class Network(Layer):
    """A batch of pairs gives their scores: (pairs, classes).

    batch.tokens: for each pair, the ids of its tokens
    batch.segments: for each of those, 0 up to the first [SEP], and 1 after it

    To rank, or to say yes or no, `classes` is 1, and a score is the log-odds of yes.
    """

    def __init__(self, s: TransformerSettings, entries: int, classes: int, rng: Generator) -> None:
        def table(rows: int) -> Array:
            return 0.02 * rng.standard_normal((rows, s.width), np.float32)

        def block() -> TransformerBlock:
            return TransformerBlock(s.width, s.heads, s.hidden, rng, False, s.dropout, s.epsilon)

        self.embed = Embedding(table(entries))
        self.add_positions = PositionEmbedding(table(s.positions))
        self.add_segments = SegmentEmbedding(table(2))
        self.norm = LayerNorm(s.width, s.epsilon)
        self.drop = Dropout(s.dropout, rng)
        self.encoder = Encoder([block() for _ in range(s.blocks)])
        activation = Tanh() if s.pooler == "tanh" else ReLU()
        self.pooler = Chain(Linear(s.width, s.width, rng), activation, Dropout(s.dropout, rng))
        self.head = Linear(s.width, classes, rng)

    def forward(self, batch: TokenBatch) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        x, back.embed = self.embed(batch.tokens)  # Ragged (tokens, width), down to the encoder
        x, back.add_positions = self.add_positions(x)
        x, back.add_segments = self.add_segments(x, batch.segments)
        x, back.norm = self.norm(x)
        x, back.drop = self.drop(x)
        summary, back.encoder = self.encoder(x)  # (pairs, width)
        pooled, back.pooler = self.pooler(summary)
        scores, back.head = self.head(pooled)  # (pairs, classes)
        return scores, back

    def backward(self, back: SimpleNamespace, d_scores: Array) -> None:
        d_pooled = back.head(d_scores)
        d_summary = back.pooler(d_pooled)
        d_x = back.encoder(d_summary)
        d_x = back.drop(d_x)
        d_x = back.norm(d_x)
        d_x, _ = back.add_segments(d_x)  # the three tables were added, so all get this gradient
        d_x = back.add_positions(d_x)
        back.embed(d_x)


class Encoder(Layer):
    """The blocks in a row, and then the first row of each sequence, which is that of [CLS].

    x: Ragged (tokens, width), with no empty sequence   y: (sequences, width)
    """

    def __init__(self, blocks: Sequence[Layer]) -> None:
        self.blocks = Chain(*blocks)
        self.gather = Gather()

    def forward(self, x: Ragged) -> tuple[Array, tuple[Ragged, Backward, Backward]]:
        h, back_blocks = self.blocks(x)
        y, back_gather = self.gather(h.values, array_module(h.values).asarray(h.starts))
        return y, (x, back_blocks, back_gather)

    def backward(self, saved: tuple[Ragged, Backward, Backward], d_y: Array) -> Ragged:
        x, back_blocks, back_gather = saved
        d_h, _ = back_gather(d_y)  # zero but for [CLS]; attention then spreads it to the other rows
        d_x: Ragged = back_blocks(x.like(d_h))
        return d_x
