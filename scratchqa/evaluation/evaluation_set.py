"""The examples that scorers are judged on, and the task that says how."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset, is_named, load_data
from scratchqa.data.classes import in_classes
from scratchqa.data.corpus import Corpus
from scratchqa.data.leaks import shuffled, telling_place
from scratchqa.data.splits import for_role, only_split
from scratchqa.models.trained import Trained
from scratchqa.tasks import task_of
from scratchqa.tasks.task import Cutoff, Measure
from scratchqa.utils.errors import InputError, warn


class EvaluationSet:
    """One split of a named set, a file or a Dataset, for models with these classes.

    Where there are references, the top `sentences` of each document are its summary.
    """

    def __init__(
        self,
        data: str | Path | Dataset,
        split: str | None = None,
        sentences: int = 1,
        classes: Sequence[str] = (),
    ) -> None:
        if sentences < 1:
            raise InputError(f"A summary has at least one sentence, and not {sentences}.")
        self.sentences, self.classes = sentences, classes
        self.named = data if isinstance(data, str) and is_named(data) else None
        if self.named:
            dataset = load_data(self.named, split := split or "test")
        else:
            whole = data if isinstance(data, Dataset) else load_data(data)
            dataset = only_split(whole, split) if split else for_role(whole, "test")
        self.name = f"{dataset.name}, {split}" if self.named else dataset.name
        dataset = in_classes(dataset, classes)
        self.task = task_of(dataset)
        self.corpus = Corpus(self.task.test_examples(dataset))
        self.everything = np.arange(len(self.corpus.examples))

    def scores(self, trained: Trained) -> Array:
        """A model's score for each pair."""
        model, corpus = trained.model, self.corpus
        order: Indices = np.arange(len(corpus.candidates))
        if model.settings.needs_shuffling and telling_place(corpus.examples):
            warn(f"{self.name}: its order gives the answers away, so it is read shuffled.")
            examples, order = shuffled(corpus.examples)
            corpus = Corpus(examples)
        data = model.prepare(corpus)
        model.warn_of_cuts(model.unread(data))
        return model.scores(data)[np.argsort(order)]

    def measure(self, scores: Array, threshold: float = 0.5) -> Measure:
        """The metrics of these scores."""
        return self.task.measure(self.corpus, scores, Cutoff(threshold, self.sentences))

    def baselines(self) -> dict[str, Measure]:
        """The scorers that need no training."""
        return self.task.baselines(self.corpus, cache(self._dev), Cutoff(sentences=self.sentences))

    def _dev(self) -> Corpus:
        """A named set's dev split. A file has only itself."""
        if self.named is None:
            return self.corpus
        return Corpus(in_classes(load_data(self.named, "dev"), self.classes).scorable())
