"""XNet: which sentences of a document matter?

sentences ─ CNN ─┬─ LSTM, last to first ─┐
                 └─────────────────────── LSTM ─┬─────────────┐
title, captions ─ CNN ─┬─ linear ─ external attention ─ combine ─ dense ─ probability
numeric vectors ───────┘
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.data import Example
from scratchqa.layer import Backward, Case
from scratchqa.layers import (
    BatchNorm,
    Chain,
    Compare,
    Dropout,
    ExternalAttention,
    Join,
    Linear,
    Tanh,
    WordEmbedding,
)
from scratchqa.layers.extractor import Extractor
from scratchqa.layers.sentence_encoder import SentenceEncoder
from scratchqa.layers.side_items import SideItems
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.losses import BinaryCrossEntropy
from scratchqa.models import features
from scratchqa.models.corpus import Corpus
from scratchqa.models.cues import CUE_WIDTH, cues
from scratchqa.models.document_batches import DocumentBatch, documents_in_order, shuffled_documents
from scratchqa.models.grades import grades
from scratchqa.models.likeness import LIKENESS_WIDTH, likeness
from scratchqa.models.model import Grounding, Model, Prepared
from scratchqa.models.settings import Settings, at_least, share
from scratchqa.models.side_vectors import standardized
from scratchqa.ragged import Ragged


@dataclass(frozen=True)
class XNetSettings(Settings):
    windows: int = at_least(1, 2)  # convolutions span 1, 2, ... up to this many words
    filters: int = at_least(1, 150)  # for each window
    width: int = at_least(1, 100)  # of the LSTMs
    combine: Literal["interact", "linear"] = "interact"
    side: bool = True  # off, the model sees the sentences and nothing else
    overlap: bool = True
    cues: bool = True
    graded: bool = True  # given references, a sentence that is nearly as good is nearly right
    vector_dropout: float = share(0.2)
    dropout: float = share(0.5)
    batch_size: int = at_least(1, 20)  # documents
    epochs: int = at_least(1, 12)
    patience: int = at_least(1, 4)
    averaging: float = at_least(0, 2.0)


class Saved(NamedTuple):
    documents: Ragged
    back_encoder: Backward
    back_drop: Backward
    back_extractor: Backward
    back_side: Backward
    back_attention: Backward
    back_combine: Backward
    back_standardize: Backward
    back_join: Backward
    back_head: Backward


class XNet(Model):
    """A sentence extractor with external attention."""

    name = "xnet"
    presets = {  # noqa: RUF012
        "default": XNetSettings(),
        "paper": XNetSettings(
            windows=7, filters=50, width=600, overlap=False, cues=False, graded=False
        ),
    }
    settings: XNetSettings

    def __init__(
        self,
        settings: XNetSettings,
        grounding: Grounding,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        super().__init__(settings, grounding, rng, layers)
        s, interact = settings, settings.combine == "interact"
        words = layers[WordEmbedding](grounding.vectors.table, False, layers)
        sizes = s.filters, range(1, s.windows + 1)
        self.encoder = layers[SentenceEncoder](words, *sizes, "same", s.vector_dropout, rng, layers)
        self.drop = layers[Dropout](s.dropout, rng)
        self.extractor = layers[Extractor](s.windows * s.filters, s.width, rng, layers)
        vector_widths = [len(kind.mean) for kind in grounding.vector_kinds.values() if s.side]
        self.side = layers[SideItems]([s.windows * s.filters, *vector_widths], s.width, rng, layers)
        self.attention = layers[ExternalAttention](layers)
        self.combine = layers[Compare]() if interact else layers[Join]()
        of_side = s.overlap * (2 * features.OVERLAP_WIDTH + LIKENESS_WIDTH) + s.cues * CUE_WIDTH
        counted = s.overlap * features.CENTRALITY_WIDTH + s.side * of_side
        self.standardize = layers[BatchNorm](counted) if counted else layers[Chain]()
        self.join = layers[Join]()
        self.head = layers[Chain](
            layers[Linear]((4 if interact else 2) * s.width + counted, s.width, rng),
            *([layers[Tanh]()] if interact else []),
            layers[Linear](s.width, 1, rng),
        )
        self.loss = layers[BinaryCrossEntropy]()

    def forward_scores(self, batch: DocumentBatch) -> tuple[Array, Saved]:
        documents, sentences = batch.features, len(batch.targets)
        encoded, back_encoder = self.encoder(batch.pieces, batch.texts)
        texts, back_drop = self.drop(encoded)
        h, back_extractor = self.extractor(documents.like(texts[:sentences]))
        e, back_side = self.side(batch.items.like(texts[sentences:]), *batch.vectors)
        attended, back_attention = self.attention(h, e)
        combined, back_combine = self.combine(h.values, attended.values)
        counted, back_standardize = self.standardize(batch.features.values)
        evidence, back_join = self.join(combined, counted)
        scores, back_head = self.head(evidence)
        reading = back_encoder, back_drop, back_extractor, back_side, back_attention
        deciding = back_combine, back_standardize, back_join, back_head
        return scores[:, 0], Saved(documents, *reading, *deciding)

    def backward_scores(self, saved: Saved, d_scores: Array) -> None:
        xp, documents = array_module(d_scores), saved.documents
        d_combined, d_counted = saved.back_join(saved.back_head(d_scores[:, None]))
        saved.back_standardize(d_counted)
        d_h, d_attended = saved.back_combine(d_combined)
        d_h_asking, d_e = saved.back_attention(documents.like(d_attended))
        d_items, *_ = saved.back_side(d_e)
        d_sentences = saved.back_extractor(documents.like(d_h + d_h_asking.values))
        saved.back_encoder(saved.back_drop(xp.concatenate([d_sentences.values, d_items.values])))

    def features(self, corpus: Corpus) -> Array:
        s, vocabulary = self.settings, self.grounding.vocabulary
        columns = [super().features(corpus)]
        if s.overlap:
            columns.append(features.centrality(corpus, vocabulary))
        if s.overlap and s.side:
            columns.append(features.mutual_overlap(corpus, vocabulary))
            columns.append(likeness(corpus, self.grounding))
        if s.cues and s.side:
            columns.append(cues(corpus))
        return np.hstack(columns)

    def targets(self, corpus: Corpus) -> Array:
        return grades(corpus) if self.settings.graded else super().targets(corpus)

    def side_vectors(self, examples: Sequence[Example]) -> list[Ragged]:
        return standardized(examples, self.grounding.vector_kinds) if self.settings.side else []

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> list[DocumentBatch]:
        return shuffled_documents(data, self.settings.side, self.settings.batch_size, rng)

    def scoring_batches(self, data: Prepared) -> list[DocumentBatch]:
        return documents_in_order(data, self.settings.side)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        combine = "interact" if rng.integers(3) else "linear"
        return cls.example_from(rng, windows=2, filters=1, width=2, combine=combine)
