"""BERT's encoder (Devlin et al. 2019): a row for each token, which has read all of its sequence.

    token + position + segment ─ norm ─ block ─ ... ─ block

RoBERTa and DistilBERT compute the same, with other weights and other tokens.
"""

from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.layers import (
    Chain,
    Dropout,
    Embedding,
    LayerNorm,
    PositionEmbedding,
    SegmentEmbedding,
    TransformerBlock,
)
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.settings import BertSettings
from scratchqa.ragged import Ragged


class Bert(Layer):
    """A batch of token ids gives a Ragged (tokens, width)."""

    def __init__(self, s: BertSettings, entries: int, rng: Generator) -> None:
        def table(rows: int) -> Array:
            return 0.02 * rng.standard_normal((rows, s.width), np.float32)

        def block() -> TransformerBlock:
            return TransformerBlock(s.width, s.heads, s.hidden, rng, False, s.dropout, s.epsilon)

        self.embed = Embedding(table(entries))
        self.add_positions = PositionEmbedding(table(s.positions))
        self.add_segments = SegmentEmbedding(table(2))
        self.norm = LayerNorm(s.width, s.epsilon)
        self.drop = Dropout(s.dropout, rng)
        self.blocks = Chain(*(block() for _ in range(s.blocks)))

    def forward(self, batch: TokenBatch) -> tuple[Ragged, SimpleNamespace]:
        back = SimpleNamespace()
        x, back.embed = self.embed(batch.tokens)
        x, back.add_positions = self.add_positions(x)
        x, back.add_segments = self.add_segments(x, batch.segments)
        x, back.norm = self.norm(x)
        x, back.drop = self.drop(x)
        y, back.blocks = self.blocks(x)
        return y, back

    def backward(self, back: SimpleNamespace, d_y: Ragged) -> None:
        d_x = back.norm(back.drop(back.blocks(d_y)))
        d_x, _ = back.add_segments(d_x)  # the three tables were added, so all get this gradient
        back.embed(back.add_positions(d_x))
