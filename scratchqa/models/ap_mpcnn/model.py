"""AP-MPCNN's network, with the features that it is given."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case
from scratchqa.models.ap_mpcnn.network import Network
from scratchqa.models.ap_mpcnn.settings import PRESETS, APMPCNNSettings
from scratchqa.models.corpus import Corpus
from scratchqa.models.features.cues import CUE_WIDTH, cues
from scratchqa.models.features.overlap import OVERLAP_WIDTH, overlap
from scratchqa.models.pairwise import PairwiseModel
from scratchqa.models.spec import DataSpec

_USUAL_OVERLAP = 0.4  # taken off, since tanh learns best from inputs around zero


class APMPCNN(PairwiseModel):
    name = "ap-mpcnn"
    presets = PRESETS
    settings: APMPCNNSettings

    def __init__(self, s: APMPCNNSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        features = s.overlap * OVERLAP_WIDTH + s.cues * CUE_WIDTH
        self.network = Network(s, spec.vectors.table, features, spec.task == "ranking", rng)
        self.threaded = s.freeze_vectors

    def features(self, corpus: Corpus) -> Array:
        columns = [super().features(corpus)]
        if self.settings.overlap:
            columns.append(overlap(corpus, self.spec.vocabulary) - _USUAL_OVERLAP)
        if self.settings.cues:
            columns.append(cues(corpus))
        return np.hstack(columns) * self.settings.feature_gain

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls.example_from(rng, windows=2, filters=2, hidden=2, freeze_vectors=rng.integers(2))
