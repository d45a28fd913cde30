"""Dual entailment: do two questions mean the same?

    a ─ embedding ─ BiLSTMs ─┬─ is a covered by b? ─ dense ─┐
           (shared)          X        (shared)              + ─ sigmoid ─ probability
    b ─ embedding ─ BiLSTMs ─┴─ is b covered by a? ─ dense ─┘

The two rows are one batch. If batch norm met them apart, p(a, b) would not equal p(b, a).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module, scatter_sum
from scratchqa.errors import InputError
from scratchqa.layer import Backward, Case
from scratchqa.layers import BatchNorm, Chain, Dropout, HybridEmbedding, Join, Linear, Maxout, ReLU
from scratchqa.layers.coverage import Coverage
from scratchqa.layers.each_row import EachRow
from scratchqa.layers.stacked_bilstm import StackedBiLSTM
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.losses import BinaryCrossEntropy
from scratchqa.models import pair_batches
from scratchqa.models.corpus import Corpus
from scratchqa.models.model import Grounding, Model, Prepared
from scratchqa.models.pair_batches import PairBatch
from scratchqa.models.settings import Settings, at_least, share
from scratchqa.models.wording import WORDING_WIDTH, wording
from scratchqa.ragged import Ragged


@dataclass(frozen=True)
class DualEntailmentSettings(Settings):
    width: int = at_least(2, 128)  # of a word, all the way through
    hybrid: bool = True  # add trained vectors to the pretrained ones
    least_count: int = at_least(1, 3)  # words in fewer texts share one trained vector
    alignment: bool = True
    dual: bool = True  # ask in both directions
    overlap: bool = True
    hidden: int = at_least(1, 128)
    pieces: int = at_least(2, 2)  # of maxout
    vector_dropout: float = share(0.1)
    dropout: float = share(0.1)
    batch_size: int = at_least(1, 128)  # pairs
    averaging: float = at_least(0, 1.0)
    epochs: int = at_least(1, 4)
    learning_rate: float = at_least(0, 2e-3)

    def __post_init__(self) -> None:
        if self.width % 2:
            raise InputError("The setting width must be even: each direction gets half of it.")


class Saved(NamedTuple):
    words: Ragged
    distinct: int
    rows: Array
    back_embed: Backward
    back_encoder: Backward
    back_coverage: Backward
    back_join: Backward
    back_head: Backward


class DualEntailment(Model):
    """Two questions are paraphrases if each one's information is covered by the other."""

    name = "dual-entailment"
    presets = {  # noqa: RUF012
        "default": DualEntailmentSettings(),
        "paper": DualEntailmentSettings(width=300, hidden=300, overlap=False),
    }
    settings: DualEntailmentSettings

    def __init__(
        self,
        settings: DualEntailmentSettings,
        grounding: Grounding,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        super().__init__(settings, grounding, rng, layers)
        s = settings
        self.directions = 2 if s.dual else 1
        self.entries = 1 + s.hybrid * grounding.vocabulary.common(s.least_count)
        table = grounding.vectors.table
        self.embed = layers[HybridEmbedding](table, self.entries, s.width, rng, layers)
        self.encoder = layers[Chain](
            layers[EachRow](layers[Dropout](s.vector_dropout, rng)),
            layers[StackedBiLSTM](s.width, rng, layers),
        )
        self.coverage = layers[Coverage](s.width, s.alignment, s.dropout, rng, layers)
        self.join = layers[Join]()
        self.head = layers[Chain](
            layers[Linear](s.width + s.overlap * WORDING_WIDTH, s.hidden, rng),
            layers[BatchNorm](s.hidden),
            layers[ReLU](),
            layers[Dropout](s.dropout, rng),
            layers[Linear](s.hidden, s.hidden * s.pieces, rng),
            layers[BatchNorm](s.hidden * s.pieces),
            layers[Maxout](s.pieces),
            layers[Linear](s.hidden, 1, rng),
        )
        self.loss = layers[BinaryCrossEntropy]()

    def forward_scores(self, batch: PairBatch) -> tuple[Array, Saved]:
        xp = array_module(batch.features)
        ids = batch.word_ids * (batch.word_ids < self.entries)  # rare words share row 0
        vectors, back_embed = self.embed(batch.pieces, ids)
        words = Ragged.joined(batch.contexts, batch.candidates)
        h, back_encoder = self.encoder(words.like(vectors[words.values]))

        # h holds every a and then every b. Each meets its partner, `pairs` places further round.
        pairs = len(batch.contexts)
        own = np.arange(self.directions * pairs)
        other = (own + pairs) % (2 * pairs)
        covered, back_coverage = self.coverage(h.take(own), h.take(other))
        both_ways = xp.split(batch.features, 2, axis=1)  # a against b, and b against a
        overlaps = xp.concatenate(both_ways[: self.directions])
        evidence, back_join = self.join(covered, overlaps)
        entailments, back_head = self.head(evidence)

        rows = h.rows(np.concatenate([own, other]))  # all that `take` read
        backs = back_embed, back_encoder, back_coverage, back_join, back_head
        return entailments.reshape(-1, pairs).sum(axis=0), Saved(words, len(ids), rows, *backs)

    def backward_scores(self, saved: Saved, d_scores: Array) -> None:
        xp, words = array_module(d_scores), saved.words
        d_entailments = xp.tile(d_scores, self.directions)[:, None]
        d_covered, _ = saved.back_join(saved.back_head(d_entailments))
        d_taken = Ragged.joined(*saved.back_coverage(d_covered))
        d_h = scatter_sum(d_taken.values, saved.rows, len(words.values))  # as own, and as other
        d_e = saved.back_encoder(words.like(d_h))
        saved.back_embed(scatter_sum(d_e.values, words.values, saved.distinct))

    def features(self, corpus: Corpus) -> Array:
        if not self.settings.overlap:
            return super().features(corpus)
        # With little data the counts must be loud. With much, that would drown the LSTMs.
        vocabulary = self.grounding.vocabulary
        gain = np.clip(150_000 / vocabulary.texts, 2, 20)
        return gain * (wording(corpus, vocabulary) - 0.5)

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[PairBatch]:
        return pair_batches.shuffled_pairs(data, self.settings.batch_size, rng)

    def scoring_batches(self, data: Prepared) -> list[PairBatch]:
        return pair_batches.pairs_in_order(data)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls.example_from(rng, width=2, hidden=2, dual=bool(rng.integers(3)))
