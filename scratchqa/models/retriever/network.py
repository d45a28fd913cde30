"""A bi-encoder (Reimers and Gurevych 2019): one vector for each text, whatever it is compared with.

    [CLS] question [SEP] ─ BERT ─ pool ─ normalize ─┐
                                                    dot product ─ score
    [CLS] passage [SEP] ── BERT ─ pool ─ normalize ─┘

Both rows are this one network. Unlike the transformer, it never sees the two texts together. That
costs accuracy, but each passage's vector is computed only once, before any question is asked.
"""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Layer
from scratchqa.layers import Chain, MaxPool, MeanPool, Normalize
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.network import Bert
from scratchqa.models.retriever.settings import RetrieverSettings
from scratchqa.models.transformer.network import Encoder


class Saved(NamedTuple):
    back_bert: Backward
    back_pool: Backward
    back_normalize: Backward


class Network(Layer):
    """A batch of texts gives their vectors: (texts, width)."""

    def __init__(self, s: RetrieverSettings, entries: int, rng: Generator) -> None:
        self.bert = Bert(s, entries, rng)
        if s.pooling == "cls":
            self.pool: Layer = Encoder([])  # with no blocks, it only takes the row of [CLS]
        else:
            self.pool = MeanPool() if s.pooling == "mean" else MaxPool()
        self.normalize = Normalize() if s.normalize else Chain()

    def forward(self, batch: TokenBatch) -> tuple[Array, Saved]:
        rows, back_bert = self.bert(batch)  # Ragged (tokens, width)
        pooled, back_pool = self.pool(rows)  # (texts, width)
        vectors, back_normalize = self.normalize(pooled)
        return vectors, Saved(back_bert, back_pool, back_normalize)

    def backward(self, saved: Saved, d_vectors: Array) -> None:
        saved.back_bert(saved.back_pool(saved.back_normalize(d_vectors)))
