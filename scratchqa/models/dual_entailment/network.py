"""Dual entailment: two questions mean the same if all that each one says is covered by the other.

    a ─ embedding ─ BiLSTMs ─┬─ align to b ─ merge ─ LSTM ─┬─ dense ─┐
           (shared)          X           (shared)      features      + ─ score
    b ─ embedding ─ BiLSTMs ─┴─ align to a ─ merge ─ LSTM ─┴─ dense ─┘

The two rows run as one batch: every a, and then every b. If batch norm saw them apart, the score of
(a, b) would not equal that of (b, a). With `dual` off, only the upper row goes past the BiLSTMs.

`forward` keeps the backward pass of every step in `back`, and `backward` calls them in reverse.
"""

from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Layer
from scratchqa.layers import (
    BatchNorm,
    BiLSTM,
    Chain,
    Dropout,
    Gather,
    HybridEmbedding,
    Join,
    LastStep,
    Linear,
    Maxout,
    MeanAlignment,
    Merge,
    ReLU,
    Scan,
    SoftAlignment,
)
from scratchqa.models.dual_entailment.settings import DualEntailmentSettings
from scratchqa.models.pair_batches import PairBatch
from scratchqa.ragged import Ragged


class Network(Layer):
    """A batch of pairs (a, b) gives their scores: (pairs, classes).

    batch.pieces, batch.word_ids: for each distinct word, its pretrained rows and its trained row
    batch.contexts, batch.candidates: a and b, as numbers among those distinct words
    batch.features: the n-gram overlap of a with b, and beside it that of b with a

    For paraphrases, `classes` is 1, and a score is the log-odds of yes.
    """

    def __init__(
        self,
        s: DualEntailmentSettings,
        table: Array,
        entries: int,
        features: int,
        classes: int,
        rng: Generator,
    ) -> None:
        self.directions = 2 if s.dual else 1
        self.embed = HybridEmbedding(table, entries, s.width, rng)
        self.gather = Gather()
        self.drop = Dropout(s.vector_dropout, rng)
        self.bilstm_1 = BiLSTM(s.width, s.width // 2, rng)
        self.bilstm_2 = BiLSTM(s.width, s.width // 2, rng)
        self.align = SoftAlignment() if s.alignment else MeanAlignment()
        self.merge = Merge(s.width, rng)
        # Scan is an LSTM that starts from zeros.
        self.aggregate = Chain(Dropout(s.dropout, rng), Scan(s.width, s.width, rng), LastStep())
        self.join = Join()
        self.head = Chain(
            Linear(s.width + features, s.hidden, rng),
            BatchNorm(s.hidden),
            ReLU(),
            Dropout(s.dropout, rng),
            Linear(s.hidden, s.hidden * s.pieces, rng),
            BatchNorm(s.hidden * s.pieces),
            Maxout(s.pieces),  # the largest of each group of so many
            Linear(s.hidden, classes, rng),
        )

    def forward(self, batch: PairBatch) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        texts = Ragged.joined(batch.contexts, batch.candidates)  # every a, and then every b
        h = self.encode(batch, texts, back)
        return self.entail(h, batch.features, back), back

    def encode(self, batch: PairBatch, texts: Ragged, back: SimpleNamespace) -> Ragged:
        """Each word in its sentence. The sum keeps the word itself beside its context."""
        vectors, back.embed = self.embed(batch.pieces, batch.word_ids)  # (distinct words, width)
        x, back.gather = self.gather(vectors, texts)  # Ragged (words, width), and so on down to m
        e, back.drop = self.drop(x)
        h_1, back.bilstm_1 = self.bilstm_1(e)
        h_2, back.bilstm_2 = self.bilstm_2(h_1)
        h: Ragged = e + h_1 + h_2
        return h

    def entail(self, h: Ragged, counts: Array, back: SimpleNamespace) -> Array:
        """Find each word's counterpart in the other sentence, and ask how well that covers it."""
        own, other = (h, swapped(h)) if self.directions == 2 else _halves(h)
        aligned, back.align = self.align(own, other)
        m, back.merge = self.merge(own, aligned)
        covered, back.aggregate = self.aggregate(m)  # (directions * pairs, width)

        # Each direction gets its own half of the features' columns.
        xp = array_module(counts)
        features = xp.concatenate(xp.split(counts, 2, axis=1)[: self.directions])
        joined, back.join = self.join(covered, features)
        entailments, back.head = self.head(joined)  # (directions * pairs, classes)
        return entailments.reshape(self.directions, len(counts), -1).sum(axis=0)  # (pairs, classes)

    def backward(self, back: SimpleNamespace, d_scores: Array) -> None:
        d_entailments = array_module(d_scores).tile(d_scores, (self.directions, 1))
        d_joined = back.head(d_entailments)
        d_covered, _ = back.join(d_joined)  # the features have nothing to learn

        d_m = back.aggregate(d_covered)
        d_own_merged, d_aligned = back.merge(d_m)
        d_own_aligned, d_other = back.align(d_aligned)
        d_own = d_own_merged + d_own_aligned  # `own` was both aligned and merged
        # In two directions, each sentence was once `own` and once `other`, and its gradients add.
        d_h = d_own + swapped(d_other) if self.directions == 2 else Ragged.joined(d_own, d_other)

        d_h_1 = d_h + back.bilstm_2(d_h)  # h_1 went into the sum, and into the second BiLSTM
        d_e = d_h + back.bilstm_1(d_h_1)  # and e into the sum, and into the first
        d_x = back.drop(d_e)
        d_vectors, _ = back.gather(d_x)
        back.embed(d_vectors)


def _halves(x: Ragged) -> tuple[Ragged, Ragged]:
    """Every a, and every b."""
    a, b = np.split(x.lengths, 2)
    return Ragged(x.values[: a.sum()], a), Ragged(x.values[a.sum() :], b)


def swapped(x: Ragged) -> Ragged:
    """Every b, and then every a. Swapping twice changes nothing, so it is its own backward pass."""
    a, b = _halves(x)
    return Ragged.joined(b, a)
