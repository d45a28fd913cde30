"""The dual-entailment network, with the features and the batches that it is given."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.batching import SCORING_WORDS, runs
from scratchqa.models.dual_entailment.fused import sharded
from scratchqa.models.dual_entailment.network import Network
from scratchqa.models.dual_entailment.settings import PRESETS, DualEntailmentSettings
from scratchqa.models.features.ngram_overlap import WORDING_WIDTH, wording
from scratchqa.models.features.soft_overlap import LIKENESS_WIDTH, likeness, reverse_likeness
from scratchqa.models.model import Model
from scratchqa.models.pair_batches import PairBatch, pair_batch, pairs_in_order, shuffled_pairs
from scratchqa.models.spec import DataSpec, Prepared
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import moved

_USUAL_WORDING, _USUAL_LIKENESS = 0.5, 0.75  # taken off, to give inputs around zero
_LIKENESS_GAIN = 3  # it varies less than the counts do
_LONG = 40_000  # words of one context, counted once for each of its candidates
_FEW_ROWS = (
    "Batch norm takes its mean and variance from each batch, and with so small a batch_size it "
    "erases what the network has found. Use a batch_size of at least 8."
)


class DualEntailment(Model):
    name = "dual-entailment"
    presets = PRESETS
    settings: DualEntailmentSettings
    network: Network

    def __init__(self, s: DualEntailmentSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        self.entries = 1 + s.hybrid * spec.vocabulary.common(s.min_count)
        features = s.overlap * (WORDING_WIDTH + s.likeness * LIKENESS_WIDTH)
        self.network = Network(s, spec.vectors.table, self.entries, features, rng)
        self.threaded = s.dual

    def fused(self, network: Network) -> Any:
        return sharded(network)

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        data = super().prepare(examples)
        common = data.word_ids < self.entries  # rare words share row 0
        return data._replace(word_ids=data.word_ids * common)

    def features(self, corpus: Corpus) -> Array:
        if not self.settings.overlap:
            return super().features(corpus)
        # Scale the features up on small data. On large data, that keeps the LSTMs from learning.
        gain = np.clip(150_000 / self.spec.vocabulary.texts, 2, 20)
        counts = wording(corpus, self.spec.vocabulary) - _USUAL_WORDING
        if not self.settings.likeness:
            return gain * counts
        columns = []
        for half, measure in zip(np.hsplit(counts, 2), (likeness, reverse_likeness)):
            columns += [half, _LIKENESS_GAIN * (measure(corpus, self.spec) - _USUAL_LIKENESS)]
        return gain * np.hstack(columns)

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[PairBatch]:
        return shuffled_pairs(data, self.settings.batch_size, rng)

    def scoring_batches(self, data: Prepared) -> list[PairBatch]:
        return pairs_in_order(data)

    def scored(self, data: Prepared) -> Iterator[Array]:
        """A long context with many candidates is encoded once, and not once for each."""
        corpus = data.corpus
        words = corpus.contexts.lengths[corpus.owners] + corpus.candidates.lengths
        is_long = corpus.contexts.lengths * corpus.labels.lengths > _LONG
        groups = np.where(is_long[corpus.owners], corpus.owners, -1)
        for pairs in np.split(np.arange(len(words)), np.flatnonzero(np.diff(groups)) + 1):
            if len(pairs) and groups[pairs[0]] >= 0:
                batch = moved(pair_batch(data, pairs), self.device)
                yield from self._with_one_context(batch, runs(words[pairs], _LONG))
                continue
            for run in runs(words[pairs], SCORING_WORDS):
                yield self.batch_scores(moved(pair_batch(data, pairs[run]), self.device))

    def _with_one_context(self, batch: PairBatch, parts: list[Indices]) -> Iterator[Array]:
        def encoded(texts: Ragged, chosen: Indices) -> Ragged:
            return self.network.encode(batch, texts.take(chosen), SimpleNamespace())

        context = encoded(batch.contexts, np.zeros(1, int))
        for part in parts:
            h = Ragged.joined(context.take(0 * part), encoded(batch.candidates, part))
            yield self.network.entail(h, batch.features[part[0] : part[-1] + 1], SimpleNamespace())

    def doubts(self) -> list[str]:
        return [_FEW_ROWS] * (self.settings.batch_size * self.network.directions < 8)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        dual, alignment = rng.integers(3, size=2) > 0
        return cls.example_from(rng, width=2, hidden=2, dual=dual, alignment=alignment)
