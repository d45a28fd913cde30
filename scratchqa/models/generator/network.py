"""Llama (Touvron et al. 2023): from the tokens so far, a logit for each token that could come next.

    tokens ─ embed ─ block ─ ... ─ block ─ the wanted rows ─ RMS norm ─ unembed ─ logits
               └────────────────────── the same table ──────────────────────┘

    block:   x ─┬─ RMS norm ─ attention ─ + ─┬─ RMS norm ─ gated feed-forward ─ + ─ y
                └─────────────────────────┘  └──────────────────────────────────┘

No row sees a later token, so every row's logits are a prediction of the token after it. They are
the widest arrays by far, and are computed only where they are wanted: at the last token to go on
writing, and at the answer's tokens to train.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.layers import (
    DecoderBlock,
    Embedding,
    Gather,
    LoRA,
    Projection,
    RMSNorm,
    TiedEmbedding,
)
from scratchqa.layers.attention.key_value_cache import KeyValueCache
from scratchqa.models.generator.settings import GeneratorSettings
from scratchqa.ragged import Ragged


class Batch(NamedTuple):
    tokens: Ragged  # for each sequence, the ids of its tokens
    wanted: Array  # the rows whose next token is to be predicted


class Network(Layer):
    """A batch gives its logits: (wanted, entries).

    With `caches`, one for each block, the batch is one sequence that goes on from those.
    """

    def __init__(self, s: GeneratorSettings, entries: int, rng: Generator) -> None:
        self.embed = Embedding(rng.standard_normal((entries, s.width), np.float32) / s.width**0.5)
        self.blocks = [
            DecoderBlock(s.width, s.heads, s.groups, s.hidden, rng, s.theta, s.epsilon)
            for _ in range(s.blocks)
        ]
        self.gather = Gather()
        self.norm = RMSNorm(s.width, s.epsilon)
        self.unembed = (
            TiedEmbedding(self.embed.table) if s.tied else Projection(s.width, entries, rng)
        )
        if s.rank:
            self.add_lora(s, rng)

    def add_lora(self, s: GeneratorSettings, rng: Generator) -> None:
        """Freeze every weight, and give each projection two small matrices to train instead."""
        for parameter in self.parameters().values():
            parameter.freeze()
        for block in self.blocks:
            places: list[tuple[Layer, str]] = [
                (block.attention, name) for name in ("query", "key", "value", "output")
            ]
            if s.adapted == "all":
                places += [(block.feed_forward, name) for name in ("gate", "widen", "narrow")]
            for layer, name in places:
                setattr(layer, name, LoRA(getattr(layer, name).weight, s.rank, s.alpha, rng))

    def forward(
        self, batch: Batch, caches: Sequence[KeyValueCache] = ()
    ) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace(blocks=[], tokens=batch.tokens)
        x, back.embed = self.embed(batch.tokens)  # Ragged (tokens, width)
        for number, block in enumerate(self.blocks):
            x, back_block = block(x, caches[number] if caches else None)
            back.blocks.append(back_block)
        rows, back.gather = self.gather(x.values, batch.wanted)  # (wanted, width)
        rows, back.norm = self.norm(rows)
        logits, back.unembed = self.unembed(rows)  # (wanted, entries)
        return logits, back

    def backward(self, back: SimpleNamespace, d_logits: Array) -> None:
        d_rows = back.norm(back.unembed(d_logits))
        d_x, _ = back.gather(d_rows)  # zero but for the wanted rows; attention then spreads it back
        d_x = back.tokens.like(d_x)
        for back_block in reversed(back.blocks):
            d_x = back_block(d_x)
        back.embed(d_x)  # if the table is tied, this adds to the gradient that `unembed` gave it
