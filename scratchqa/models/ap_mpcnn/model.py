"""AP-MPCNN's network, with the features that it is given."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case
from scratchqa.models.ap_mpcnn.network import Network
from scratchqa.models.ap_mpcnn.settings import PRESETS, APMPCNNSettings
from scratchqa.models.features.cues import CUE_WIDTH, cues
from scratchqa.models.features.ngram_overlap import NGRAM_OVERLAP_WIDTH, ngram_overlap
from scratchqa.models.features.overlap import OVERLAP_WIDTH, overlap
from scratchqa.models.features.soft_overlap import (
    SOFT_OVERLAP_GAIN,
    SOFT_OVERLAP_WIDTH,
    soft_overlap,
)
from scratchqa.models.pairwise import PairwiseModel

# A feature's usual value is taken off, since tanh learns best from inputs around zero.
_USUAL_OVERLAP, _USUAL_NGRAMS, _USUAL_SOFT = 0.4, 0.3, 0.6


class APMPCNN(PairwiseModel):
    name = "ap-mpcnn"
    presets = PRESETS
    settings: APMPCNNSettings

    def new_network(self, rng: Generator) -> Network:
        s, features = self.settings, 0
        ngrams = s.overlap and s.wording
        if s.overlap:
            features += 2 * NGRAM_OVERLAP_WIDTH if ngrams else OVERLAP_WIDTH
        if s.cues:
            features += CUE_WIDTH - 1 if ngrams else CUE_WIDTH
        if s.overlap and s.likeness:
            features += SOFT_OVERLAP_WIDTH
        return Network(s, self.spec.vectors.table, features, self.task.outputs, rng)

    def features(self, corpus: Corpus) -> Array:
        """N-gram overlap holds the four shares of overlap and the last cue, which is a length."""
        s, vocabulary = self.settings, self.spec.vocabulary
        columns, ngrams = [super().features(corpus)], s.overlap and s.wording
        if s.overlap and not ngrams:
            columns.append(overlap(corpus, vocabulary) - _USUAL_OVERLAP)
        if s.cues:
            columns.append(cues(corpus)[:, :-1] if ngrams else cues(corpus))
        if s.overlap and s.likeness:
            columns.append(SOFT_OVERLAP_GAIN * (soft_overlap(corpus, self.spec) - _USUAL_SOFT))
        if ngrams:
            columns.append(ngram_overlap(corpus, vocabulary) - _USUAL_NGRAMS)
        return np.hstack(columns) * s.feature_gain

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls.example_from(rng, windows=2, filters=2, hidden=2, freeze_vectors=rng.integers(2))
