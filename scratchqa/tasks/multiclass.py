"""Classification into three classes or more: entailment, contradiction or neither, for one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array
from scratchqa.data import Dataset
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Layer
from scratchqa.losses import CrossEntropy
from scratchqa.tasks.pair_task import PairTask
from scratchqa.tasks.task import Cutoff, Measure


class Multiclass(PairTask):
    """The network gives a logit for each class, and the highest is its decision."""

    name = "multiclass"
    dev_metric = "accuracy"

    @classmethod
    def fits(cls, dataset: Dataset) -> bool:
        return len(dataset.classes) > 2

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def loss(self, margin: float | None = None) -> Layer:
        return CrossEntropy()

    def probabilities(self, scores: Array) -> Array:
        from scipy.special import softmax

        return softmax(scores, axis=1)

    def record(self, scores: list[Any]) -> dict[str, Any]:
        return {"labels": [self.classes[np.argmax(row)] for row in scores], "scores": scores}

    def dev_score(self, corpus: Corpus, scores: Array) -> float:
        return metrics.accuracy(scores.argmax(axis=1), corpus.labels.values)

    def threshold(self, corpus: Corpus, scores: Array) -> float:
        return 0.0  # no decision needs one

    def measure(self, corpus: Corpus, scores: Array, cutoff: Cutoff) -> Measure:
        decisions, labels = scores.argmax(axis=1), corpus.labels.values
        return lambda chosen: {
            "accuracy": metrics.accuracy(decisions[chosen], labels[chosen]),
            "macro-F1": metrics.macro_f1(decisions[chosen], labels[chosen]),
        }

    def baselines(
        self, corpus: Corpus, dev: Callable[[], Corpus], cutoff: Cutoff
    ) -> dict[str, Measure]:
        counts = np.bincount(dev().labels.values)
        always = np.broadcast_to(counts, (len(corpus.candidates), len(counts)))
        return {"majority class": self.measure(corpus, always, cutoff)}
