"""The dual-entailment network, with the features and the batches that it is given."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data import Example
from scratchqa.layer import Case
from scratchqa.models.corpus import Corpus
from scratchqa.models.dual_entailment.network import Network
from scratchqa.models.dual_entailment.settings import PRESETS, DualEntailmentSettings
from scratchqa.models.features.wording import WORDING_WIDTH, wording
from scratchqa.models.model import Model
from scratchqa.models.pair_batches import PairBatch, pairs_in_order, shuffled_pairs
from scratchqa.models.spec import DataSpec, Prepared


class DualEntailment(Model):
    name = "dual-entailment"
    presets = PRESETS
    settings: DualEntailmentSettings

    def __init__(self, s: DualEntailmentSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        self.entries = 1 + s.hybrid * spec.vocabulary.common(s.min_count)
        self.network = Network(s, spec.vectors.table, self.entries, s.overlap * WORDING_WIDTH, rng)

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        data = super().prepare(examples)
        common = data.word_ids < self.entries  # rare words share row 0
        return data._replace(word_ids=data.word_ids * common)

    def features(self, corpus: Corpus) -> Array:
        if not self.settings.overlap:
            return super().features(corpus)
        # Scale the features up on small data. On large data, that keeps the LSTMs from learning.
        gain = np.clip(150_000 / self.spec.vocabulary.texts, 2, 20)
        return gain * (wording(corpus, self.spec.vocabulary) - 0.5)

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[PairBatch]:
        return shuffled_pairs(data, self.settings.batch_size, rng)

    def scoring_batches(self, data: Prepared) -> list[PairBatch]:
        return pairs_in_order(data)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        dual, alignment = rng.integers(3, size=2) > 0
        return cls.example_from(rng, width=2, hidden=2, dual=dual, alignment=alignment)
