"""AP-MPCNN: which sentence answers the question?

question ─ vectors ─┐           ┌─ convolutions ─ max pool ─┐
                    attention ──┤        (shared)           compare ─┬─ dense ─ score
answer ─── vectors ─┘           └─ convolutions ─ max pool ─┘        │
                                                       features ─────┘
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers import Chain, Dropout, Join, Linear, MultiPerspective, Tanh, WordEmbedding
from scratchqa.layers.fused_pair_encoder import FusedPairEncoder
from scratchqa.layers.pair_encoder import PairEncoder
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.layers.triple_loss import TripleLoss
from scratchqa.layers.zero_pad import Padding
from scratchqa.losses import BinaryCrossEntropy
from scratchqa.models import features, pair_batches
from scratchqa.models.corpus import Corpus
from scratchqa.models.cues import CUE_WIDTH, cues
from scratchqa.models.model import Grounding, Model, Prepared
from scratchqa.models.pair_batches import PairBatch, Sampling
from scratchqa.models.runs import shuffled_runs
from scratchqa.models.settings import Settings, at_least, share

_USUAL_OVERLAP = 0.4  # taken off, since tanh learns best from inputs around zero


@dataclass(frozen=True)
class APMPCNNSettings(Settings):
    windows: int = at_least(1, 3)  # convolutions span 1, 2, ... up to this many words
    filters: int = at_least(1, 100)  # for each window
    padding: Padding = "same"
    attention: bool = True
    freeze_vectors: bool = True
    overlap: bool = True
    cues: bool = True
    feature_gain: float = at_least(0, 4.0)  # so that a few features are heard among a thousand
    similarity_dropout: float = share(0.3)
    hidden: int = at_least(1, 100)
    dropout: float = share(0.5)
    margin: float = at_least(0, 1.0)
    rights: int = at_least(1, 4)  # right answers drawn for a question in each epoch, at most
    wrongs: int = at_least(1, 8)  # wrong answers that each of them meets
    sampling: Sampling = "random"
    batch_size: int = at_least(1, 16)  # questions
    learning_rate: float = at_least(0, 2e-3)
    averaging: float = at_least(0, 3.0)


class Saved(NamedTuple):
    back_encoder: Backward
    back_compare: Backward
    back_drop: Backward
    back_join: Backward
    back_head: Backward


class APMPCNN(Model):
    """Attention-based pairwise multi-perspective CNN."""

    name = "ap-mpcnn"
    presets = {  # noqa: RUF012
        "default": APMPCNNSettings(),
        "paper": APMPCNNSettings(filters=300, hidden=300, cues=False, similarity_dropout=0.0),
    }
    settings: APMPCNNSettings

    def __init__(
        self,
        settings: APMPCNNSettings,
        grounding: Grounding,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        super().__init__(settings, grounding, rng, layers)
        s = settings
        words = layers[WordEmbedding](grounding.vectors.table, not s.freeze_vectors, layers)
        sizes = (words, s.filters, range(1, s.windows + 1), s.padding, s.attention, rng)
        self.encoder: Layer
        if s.freeze_vectors and layers.keeps(FusedPairEncoder.replaces):
            self.encoder = layers[FusedPairEncoder](*sizes)
        else:
            self.encoder = layers[PairEncoder](*sizes, layers)
        self.compare = layers[MultiPerspective](layers)
        self.drop = layers[Dropout](s.similarity_dropout, rng)
        self.join = layers[Join]()
        width = MultiPerspective.width(s.windows, s.filters)
        width += s.overlap * features.OVERLAP_WIDTH + s.cues * CUE_WIDTH
        self.head = layers[Chain](
            layers[Linear](width, s.hidden, rng),
            layers[Tanh](),
            layers[Dropout](s.dropout, rng),
            layers[Linear](s.hidden, 1, rng),
        )
        if self.gives_probabilities:
            self.loss = layers[BinaryCrossEntropy]()
        else:
            self.loss = layers[TripleLoss](s.margin, layers)

    def forward_scores(self, batch: PairBatch) -> tuple[Array, Saved]:
        (q, a), back_encoder = self.encoder(batch.pieces, batch.contexts, batch.candidates)
        similarities, back_compare = self.compare(q, a)
        kept, back_drop = self.drop(similarities)
        evidence, back_join = self.join(kept, batch.features)
        scores, back_head = self.head(evidence)
        return scores[:, 0], Saved(back_encoder, back_compare, back_drop, back_join, back_head)

    def backward_scores(self, saved: Saved, d_scores: Array) -> None:
        d_evidence = saved.back_head(d_scores[:, None])
        d_kept, _ = saved.back_join(d_evidence)
        d_similarities = saved.back_drop(d_kept)
        d_q, d_a = saved.back_compare(d_similarities)
        saved.back_encoder((d_q, d_a))

    @property
    def gives_probabilities(self) -> bool:
        return self.grounding.task == "classification"  # a hinge cares only for the order

    def features(self, corpus: Corpus) -> Array:
        columns = [super().features(corpus)]
        if self.settings.overlap:
            columns.append(features.overlap(corpus, self.grounding.vocabulary) - _USUAL_OVERLAP)
        if self.settings.cues:
            columns.append(cues(corpus))
        return np.hstack(columns) * self.settings.feature_gain

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[PairBatch]:
        s = self.settings
        if self.grounding.task == "classification":
            return pair_batches.shuffled_pairs(data, s.batch_size * (1 + s.wrongs), rng)
        sampling = s.sampling if epoch > 1 else "random"  # untrained, the model finds nothing hard
        scores = None if sampling == "random" else self.scores(data).values
        rivals = pair_batches.choose_rivals(
            data.corpus.labels, scores, s.rights, s.wrongs, sampling, rng
        )
        runs = shuffled_runs(len(rivals), s.batch_size, rng)
        return [pair_batches.triple_batch(data, [rivals[i] for i in run]) for run in runs]

    def scoring_batches(self, data: Prepared) -> list[PairBatch]:
        return pair_batches.pairs_in_order(data)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        frozen = bool(rng.integers(2))
        return cls.example_from(rng, windows=2, filters=2, hidden=2, freeze_vectors=frozen)
