"""XNet's network, with the features, the targets and the batches that it is given."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.features.cues import CUE_WIDTH, cues
from scratchqa.models.features.overlap import (
    CENTRALITY_WIDTH,
    OVERLAP_WIDTH,
    centrality,
    mutual_overlap,
)
from scratchqa.models.features.side_vectors import standardized
from scratchqa.models.features.soft_overlap import LIKENESS_WIDTH, behind_the_best, likeness
from scratchqa.models.model import Model
from scratchqa.models.spec import DataSpec, Prepared
from scratchqa.models.xnet.batches import DocumentBatch, documents_in_order, shuffled_documents
from scratchqa.models.xnet.grades import grades
from scratchqa.models.xnet.network import Network
from scratchqa.models.xnet.settings import PRESETS, XNetSettings
from scratchqa.ragged import Ragged


class XNet(Model):
    name = "xnet"
    presets = PRESETS
    settings: XNetSettings

    def __init__(self, s: XNetSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        of_side = s.overlap * 2 * (OVERLAP_WIDTH + LIKENESS_WIDTH) + s.cues * CUE_WIDTH
        features = s.overlap * CENTRALITY_WIDTH + s.side * of_side
        vectors = [len(kind.mean) for kind in spec.vector_kinds.values() if s.side]
        self.network = Network(s, spec.vectors.table, features, vectors, rng)
        self.threaded = s.freeze_vectors

    def features(self, corpus: Corpus) -> Array:
        s, vocabulary = self.settings, self.spec.vocabulary
        columns = [super().features(corpus)]
        if s.overlap:
            columns.append(centrality(corpus, vocabulary))
        if s.overlap and s.side:
            alike = likeness(corpus, self.spec)
            columns += [mutual_overlap(corpus, vocabulary), alike, behind_the_best(alike, corpus)]
        if s.cues and s.side:
            columns.append(cues(corpus))
        return np.hstack(columns)

    def targets(self, corpus: Corpus) -> Array:
        return grades(corpus) if self.settings.graded else super().targets(corpus)

    def side_vectors(self, examples: Sequence[Example]) -> list[Ragged]:
        return standardized(examples, self.spec.vector_kinds) if self.settings.side else []

    def pair_keys(self, data: Prepared) -> range:
        return range(len(data.features))  # a sentence's place counts, so no two are the same

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[DocumentBatch]:
        return shuffled_documents(data, self.settings.side, self.settings.batch_size, rng)

    def scoring_batches(self, data: Prepared) -> list[DocumentBatch]:
        return documents_in_order(data, self.settings.side)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        combine = "interact" if rng.integers(3) else "linear"
        sizes = {"windows": 2, "filters": 1, "width": 2}
        return cls.example_from(rng, **sizes, combine=combine, freeze_vectors=rng.integers(2))
