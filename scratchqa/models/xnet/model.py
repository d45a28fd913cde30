"""XNet's network, with the features, the targets and the batches that it is given."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.batching import shuffled
from scratchqa.models.features.cues import CUE_WIDTH, cues
from scratchqa.models.features.overlap import (
    CENTRALITY_WIDTH,
    OVERLAP_WIDTH,
    centrality,
    mutual_overlap,
)
from scratchqa.models.features.side_vectors import standardized
from scratchqa.models.features.soft_overlap import SOFT_OVERLAP_WIDTH, behind_the_best, soft_overlap
from scratchqa.models.scorer import Scorer
from scratchqa.models.spec import Prepared
from scratchqa.models.xnet.batches import DocumentBatch, document_batch
from scratchqa.models.xnet.network import Network
from scratchqa.models.xnet.settings import PRESETS, XNetSettings
from scratchqa.ragged import Ragged


class XNet(Scorer):
    name = "xnet"
    presets = PRESETS
    fewest_pairs = 16  # batch norm takes its statistics from one part
    settings: XNetSettings

    def new_network(self, rng: Generator) -> Network:
        s, features = self.settings, 0
        if s.overlap:
            features += CENTRALITY_WIDTH
        if s.overlap and s.side:
            features += 2 * (OVERLAP_WIDTH + SOFT_OVERLAP_WIDTH)
        if s.cues and s.side:
            features += CUE_WIDTH
        vectors = [len(kind.mean) for kind in self.spec.vector_kinds.values() if s.side]
        return Network(s, self.spec.vectors.table, features, vectors, self.task.outputs, rng)

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        s, data = self.settings, super().prepare(examples)
        return data._replace(
            labels=self.task.labels(data.corpus, s.graded),
            words=data.corpus.candidates.lengths + 1,  # the context is read only once
            vectors=standardized(data.corpus.examples, self.spec.vector_kinds) if s.side else [],
        )

    def features(self, corpus: Corpus) -> Array:
        s, vocabulary = self.settings, self.spec.vocabulary
        columns = [super().features(corpus)]
        if s.overlap:
            columns.append(centrality(corpus, vocabulary))
        if s.overlap and s.side:
            soft = soft_overlap(corpus, self.spec)
            columns += [mutual_overlap(corpus, vocabulary), soft, behind_the_best(soft, corpus)]
        if s.cues and s.side:
            columns.append(cues(corpus))
        return np.hstack(columns)

    def batch(self, data: Prepared, pairs: Indices) -> DocumentBatch:
        return document_batch(data, pairs, self.settings.side)

    def groups(self, data: Prepared, pairs: Indices) -> Ragged:
        return data.corpus.by_example(pairs)

    def draw(self, data: Prepared, rng: Generator, epoch: int) -> list[Indices]:
        """Every document once, `batch_size` at a time."""
        documents = self.groups(data, np.arange(len(data.labels)))
        return [batch.values for batch in shuffled(documents, self.settings.batch_size, rng)]

    def pair_keys(self, data: Prepared) -> range:
        return range(len(data.features))  # a sentence's place counts, so no two are the same

    @classmethod
    def example(cls, rng: Generator) -> Case:
        combine = "interact" if rng.integers(3) else "linear"
        sizes = {"windows": 2, "filters": 1, "width": 2}
        return cls.example_from(rng, **sizes, combine=combine, freeze_vectors=rng.integers(2))
