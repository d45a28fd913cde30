"""The dual-entailment network, with the features and the batches that it is given."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, array_module
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models import batching
from scratchqa.models.dual_entailment.network import Network
from scratchqa.models.dual_entailment.settings import PRESETS, DualEntailmentSettings
from scratchqa.models.features.ngram_overlap import NGRAM_OVERLAP_WIDTH, ngram_overlap
from scratchqa.models.features.soft_overlap import (
    SOFT_OVERLAP_GAIN,
    SOFT_OVERLAP_WIDTH,
    reverse_soft_overlap,
    soft_overlap,
)
from scratchqa.models.pair_batches import PairBatch, pair_batch
from scratchqa.models.scorer import Scorer
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import moved

_USUAL_NGRAMS, _USUAL_SOFT = 0.5, 0.75  # taken off, to give inputs around zero
_LONG = 40_000  # words of one context, counted once for each of its candidates


class DualEntailment(Scorer):
    name = "dual-entailment"
    presets = PRESETS
    fewest_pairs = 40  # batch norm sees one part at a time, and an LSTM's step needs many rows
    scoring_words = 5_000
    settings: DualEntailmentSettings
    network: Network

    def new_network(self, rng: Generator) -> Network:
        s, features = self.settings, 0
        if s.overlap:
            features = NGRAM_OVERLAP_WIDTH + (SOFT_OVERLAP_WIDTH if s.likeness else 0)
        self.entries = 1 + (self.spec.vocabulary.common(s.min_count) if s.hybrid else 0)
        table, classes = self.spec.vectors.table, self.task.outputs
        return Network(s, table, self.entries, features, classes, rng)

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        data = super().prepare(examples)
        common = data.word_ids < self.entries
        return data._replace(word_ids=np.where(common, data.word_ids, 0))  # rare words share row 0

    def features(self, corpus: Corpus) -> Array:
        if not self.settings.overlap:
            return super().features(corpus)
        # Scale the features up on small data. On large data, that keeps the LSTMs from learning.
        gain = np.clip(150_000 / self.spec.vocabulary.texts, 2, 20)
        ngrams = ngram_overlap(corpus, self.spec.vocabulary) - _USUAL_NGRAMS
        if not self.settings.likeness:
            return gain * ngrams
        columns = []
        for half, soft in zip(np.hsplit(ngrams, 2), (soft_overlap, reverse_soft_overlap)):
            columns += [half, SOFT_OVERLAP_GAIN * (soft(corpus, self.spec) - _USUAL_SOFT)]
        return gain * np.hstack(columns)

    def batch(self, data: Prepared, pairs: Indices) -> PairBatch:
        return pair_batch(data, pairs)

    def scoring_batches(self, data: Prepared, budget: int) -> list[Indices]:
        """A long context with many candidates is a batch of its own, and is encoded only once."""
        is_long = _is_long(data.corpus)[data.corpus.owners]
        others = batching.longest_first(batching.singly(np.flatnonzero(~is_long)), data.words)
        whole = data.corpus.by_example(np.flatnonzero(is_long))
        return [*whole, *batching.evenly(budget, others, data.words)]

    def batch_scores(self, data: Prepared, device: str, pairs: Indices) -> Array:
        if not _is_long(data.corpus)[data.corpus.owners[pairs[0]]]:
            return super().batch_scores(data, device, pairs)
        batch, unused = moved(pair_batch(data, pairs), device), SimpleNamespace()
        context = self.network.encode(batch, batch.contexts.take(np.zeros(1, int)), unused)
        scores = []
        for some in batching.within(_LONG, batching.singly(pairs - pairs[0]), data.words[pairs]):
            candidates = self.network.encode(batch, batch.candidates.take(some), unused)
            h = Ragged.joined(context.take(0 * some), candidates)
            scores.append(self.network.entail(h, batch.features[some[0] : some[-1] + 1], unused))
        return array_module(batch.features).concatenate(scores)

    def warning(self) -> str:
        if self.settings.batch_size * self.network.directions >= 8:
            return ""
        return (
            "Batch norm takes its mean and variance from each batch, and with so small a "
            "batch_size it erases what the network has found. Use a batch_size of at least 8."
        )

    @classmethod
    def example(cls, rng: Generator) -> Case:
        dual, alignment = rng.integers(3, size=2) > 0
        return cls.example_from(rng, width=2, hidden=2, dual=dual, alignment=alignment)


def _is_long(corpus: Corpus) -> Array:
    """For each example, whether its context would take long to encode for each candidate."""
    return corpus.contexts.lengths * corpus.labels.lengths > _LONG
