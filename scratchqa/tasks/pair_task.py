"""What the tasks have in common in which a network scores each candidate in its context."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset, Example
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Layer
from scratchqa.losses import BinaryCrossEntropy
from scratchqa.tasks.task import Task
from scratchqa.utils.errors import InputError


class PairTask(Task):
    """The defaults suit a task in which each candidate has one score, and is right or wrong."""

    # Training

    def check(self, name: str, corpus: Corpus) -> None:
        """Refuse training data from which nothing can be learned."""
        if len(labels := np.unique(corpus.labels.values)) == 1:
            raise InputError(
                f"{name}: every candidate that could be trained on is labelled {labels[0]}, so "
                f"there is nothing to learn. Add candidates labelled {1 - labels[0]}."
            )

    def labels(self, corpus: Corpus, graded: bool) -> Array:
        """For each pair, what the network should give. If `graded`, that may lie between labels."""
        return corpus.labels.values

    def loss(self, margin: float | None = None) -> Layer:
        """The usual loss. A model that ranks by a margin, where there is ranking, gives that."""
        return BinaryCrossEntropy()

    def targets(self, form: str, corpus: Corpus, labels: Array, pairs: Indices) -> Any:
        """What the loss is given beside the scores of these pairs, in the form that it asks for."""
        if form != "labels":
            raise InputError(
                f"The loss asks for targets={form!r}, but a {self.name} task has only 'labels': "
                "an example has no other candidates to set its own against."
            )
        return labels[pairs]

    # Prediction

    def probabilities(self, scores: Array) -> Array:
        """From the network's scores, (pairs, outputs), where those were trained as log-odds."""
        from scipy.special import expit

        return expit(scores[:, 0])

    def record(self, scores: list[Any]) -> dict[str, Any]:
        """What `predict` prints of one example."""
        return {"scores": scores}

    # Evaluation

    def threshold(self, corpus: Corpus, scores: Array) -> float:
        return metrics.best_threshold(scores, corpus.labels.values)

    def test_examples(self, dataset: Dataset) -> Sequence[Example]:
        """Those that the metrics can judge."""
        return dataset.scorable()
