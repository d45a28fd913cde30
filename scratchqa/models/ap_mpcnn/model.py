"""AP-MPCNN's network, with the features that it is given."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.ap_mpcnn.network import Network
from scratchqa.models.ap_mpcnn.settings import PRESETS, APMPCNNSettings
from scratchqa.models.features.cues import CUE_WIDTH, cues
from scratchqa.models.features.ngram_overlap import WORDING_WIDTH, wording
from scratchqa.models.features.overlap import OVERLAP_WIDTH, overlap
from scratchqa.models.features.soft_overlap import LIKENESS_WIDTH, likeness
from scratchqa.models.pairwise import PairwiseModel
from scratchqa.models.spec import DataSpec

# A feature's usual value is taken off, since tanh learns best from inputs around zero.
_USUAL_OVERLAP, _USUAL_WORDING, _USUAL_LIKENESS = 0.4, 0.3, 0.6
_LIKENESS_GAIN = 3  # it varies less than the counts do


class APMPCNN(PairwiseModel):
    name = "ap-mpcnn"
    presets = PRESETS
    settings: APMPCNNSettings

    def __init__(self, s: APMPCNNSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        overlaps = OVERLAP_WIDTH + s.wording * 2 * WORDING_WIDTH + s.likeness * LIKENESS_WIDTH
        features = s.overlap * overlaps + s.cues * CUE_WIDTH
        self.network = Network(s, spec.vectors.table, features, spec.task == "ranking", rng)
        self.threaded = s.freeze_vectors

    def features(self, corpus: Corpus) -> Array:
        s, vocabulary = self.settings, self.spec.vocabulary
        columns = [super().features(corpus)]
        if s.overlap:
            columns.append(overlap(corpus, vocabulary) - _USUAL_OVERLAP)
        if s.cues:
            columns.append(cues(corpus))
        if s.overlap and s.likeness:
            columns.append(_LIKENESS_GAIN * (likeness(corpus, self.spec) - _USUAL_LIKENESS))
        if s.overlap and s.wording:
            columns.append(wording(corpus, vocabulary) - _USUAL_WORDING)
        return np.hstack(columns) * s.feature_gain

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls.example_from(rng, windows=2, filters=2, hidden=2, freeze_vectors=rng.integers(2))
