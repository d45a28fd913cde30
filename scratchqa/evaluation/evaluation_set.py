"""The examples that scorers are judged on, and the task that says how."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset, ExampleSet, is_named
from scratchqa.data.classes import in_classes
from scratchqa.data.corpus import Corpus
from scratchqa.data.leaks import shuffled, telling_place
from scratchqa.data.splits import for_role, only_split
from scratchqa.models import Model
from scratchqa.models.trained import Trained
from scratchqa.models.transformer.model import Transformer
from scratchqa.tasks import Task, pair_task_of, task_of
from scratchqa.tasks.task import Cutoff, Measure
from scratchqa.utils.errors import InputError, warn


class EvaluationSet:
    """One split of a named set, a file or a data set, for models of this kind with these classes.

    Where there are references, the top `sentences` of each document are its summary.
    """

    def __init__(
        self,
        data: str | Path | ExampleSet[Any],
        split: str | None = None,
        sentences: int = 1,
        classes: Sequence[str] = (),
        kind: type[Model] = Transformer,
    ) -> None:
        if sentences < 1:
            raise InputError(f"A summary has at least one sentence, and not {sentences}.")
        self.sentences, self.classes, self.kind = sentences, classes, kind
        self.named = data if isinstance(data, str) and is_named(data) else None
        if self.named:
            found = kind.load_data(self.named, split := split or "test")
        else:
            whole = data if isinstance(data, ExampleSet) else kind.load_data(data)
            found = only_split(whole, split) if split else for_role(whole, "test")
        self.name = f"{found.name}, {split}" if self.named else found.name
        self.task, self.corpus = self._judged(found)
        self.everything = np.arange(len(self.corpus.examples))

    def predictions(self, trained: Trained) -> Any:
        if isinstance(self.corpus, Corpus):
            return self.scores(trained)
        return trained.model.predict_set(self.corpus)

    def scores(self, trained: Trained) -> Array:
        """A model's score for each pair."""
        model, corpus = trained.scorer, self.corpus
        order: Indices = np.arange(len(corpus.candidates))
        if model.settings.needs_shuffling and telling_place(corpus.examples):
            warn(f"{self.name}: its order gives the answers away, so it is read shuffled.")
            examples, order = shuffled(corpus.examples)
            corpus = Corpus(examples)
        data = model.prepare(corpus)
        model.warn_of_cuts(data)
        return model.scores(data)[np.argsort(order)]

    def measure(self, predictions: Any, threshold: float = 0.5) -> Measure:
        return self.task.measure(self.corpus, predictions, Cutoff(threshold, self.sentences))

    def baselines(self) -> dict[str, Measure]:
        """The scorers that need no training."""
        return self.task.baselines(
            self.corpus, cache(self._reference), Cutoff(sentences=self.sentences)
        )

    def _judged(self, data: ExampleSet[Any]) -> tuple[Task, Any]:
        """The task, and the examples that it can judge."""
        suited = self.kind.suited(data, training=False)
        if not isinstance(suited, Dataset):
            return task_of(suited), suited.labelled()
        task = pair_task_of(dataset := in_classes(suited, self.classes))
        return task, Corpus(task.test_examples(dataset))

    def _reference(self) -> Any:
        """The split of a named set that the baselines may learn from. A file has only itself."""
        if self.named is None:
            return self.corpus
        return self._judged(self.kind.load_data(self.named, self.task.reference_split))[1]
