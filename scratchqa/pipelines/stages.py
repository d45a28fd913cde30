"""The models that answer a question, each loaded when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.models import LanguageModel, Reader, Scorer
from scratchqa.models.custom.model import is_model
from scratchqa.models.trained import Trained
from scratchqa.pipelines import answering
from scratchqa.pipelines.answer import Answer
from scratchqa.pipelines.reranking import reranked
from scratchqa.pipelines.search import Hit
from scratchqa.storage.loading import load, own_class_name
from scratchqa.utils.errors import warn

Choice: TypeAlias = Trained | str | Path
"""A model, or the name of a saved one or of a checkpoint."""

RETRIEVER = "hf:sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "hf:cross-encoder/ms-marco-MiniLM-L6-v2"
READER = "hf:deepset/tinyroberta-squad2"


@dataclass
class Stages:
    reranker_choice: Choice | None
    reader_choice: Choice
    layers: Sequence[type[Layer]]
    device: str

    def __post_init__(self) -> None:
        """A wrong folder should fail now, and not after the indexing."""
        for choice in self.reranker_choice, self.reader_choice:
            if isinstance(choice, str | Path) and choice != "none":
                own_class_name(choice)

    def loaded(self, choice: Choice) -> Trained:
        """The user's layers run in every model. A model of their own is among them too."""
        if isinstance(choice, Trained):
            return choice
        own, known = own_class_name(choice), library_layers()
        layers = [c for c in self.layers if c.__name__ in (own, *known) or not is_model(c)]
        return load(choice, device=self.device, layers=layers)

    @cached_property
    def reranker(self) -> Scorer | None:
        if self.reranker_choice is None or self.reranker_choice == "none":
            return None
        trained = self.loaded(self.reranker_choice)
        trained.need_one_score("reranking")
        return trained.scorer

    @cached_property
    def reader(self) -> Reader | LanguageModel:
        trained = self.loaded(self.reader_choice)
        if not isinstance(trained.model, LanguageModel):
            return trained.as_a(Reader, "read")
        if not (self.reranker and self.reranker.gives_probabilities):
            warn("With no reranker that gives probabilities, the generator will answer anything.")
        return trained.model

    def answer(self, question: str, hits: Sequence[Hit], threshold: float) -> Answer:
        evidence = answering.Evidence(hits, None)
        if self.reranker:
            hits = reranked(self.reranker, question, hits)
            scores = np.array([hit.score for hit in hits])
            evidence = answering.Evidence(
                hits, scores if self.reranker.gives_probabilities else None
            )
        if isinstance(self.reader, Reader):
            return answering.read_answer(self.reader, question, evidence, threshold)
        return answering.written_answer(self.reader, question, evidence, threshold)
