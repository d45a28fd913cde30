"""The examples that scorers are judged on, with the metrics and the baselines that fit them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset, is_named, load_data
from scratchqa.data.corpus import Corpus
from scratchqa.evaluation import baselines
from scratchqa.models.trained import Trained
from scratchqa.text.rouge import KINDS, greedy_choice, rouge_scores
from scratchqa.utils.errors import InputError

Gauge: TypeAlias = Callable[[Indices], dict[str, float]]
"""One scorer's metrics on the chosen examples. The bootstrap chooses them again and again."""

_RANKING_METRICS: dict[str, Callable[[Array, Array], float]] = {
    "MAP": metrics.average_precision,
    "MRR": metrics.reciprocal_rank,
    "P@1": metrics.precision_at_1,
}
_RECALLS: dict[str, Callable[[Array, Array], float]] = {
    f"R@{k}": partial(metrics.recall_at, k) for k in (1, 2, 5)
}


class EvaluationSet:
    """One split of a named set, or all of a file or a Dataset.

    Where there are references, the top `sentences` of each document are its summary.
    """

    def __init__(self, data: str | Path | Dataset, split: str = "test", sentences: int = 1) -> None:
        if sentences < 1:
            raise InputError(f"A summary has at least one sentence, and not {sentences}.")
        self.sentences = sentences
        self.named = data if isinstance(data, str) and is_named(data) else None
        dataset = data if isinstance(data, Dataset) else load_data(data, split)
        self.name = f"{dataset.name}, {split}" if self.named else dataset.name
        self.task = "extraction" if dataset.has_references else dataset.task
        self.corpus = Corpus(dataset.examples if dataset.has_references else dataset.scorable())
        self.everything = np.arange(len(self.corpus.examples))
        self.has_turns = self.corpus.item_lengths.lengths.max() > 1

    def scores(self, trained: Trained) -> Array:
        """A model's score for each pair."""
        return trained.model.scores(trained.model.prepare(self.corpus)).values

    def gauge(self, scores: Array, threshold: float = 0.5) -> Gauge:
        """The metrics of these scores. Only classification reads the threshold."""
        labels = self.corpus.labels
        if self.task == "extraction":
            return self._summaries(metrics.top(own, self.sentences) for own in labels.like(scores))
        if self.task == "classification":
            yes, right = scores >= threshold, labels.values
            return lambda chosen: {
                "accuracy": metrics.accuracy(yes[chosen], right[chosen]),
                "F1": metrics.f1(yes[chosen], right[chosen]),
                "AUC": metrics.auc(scores[chosen], right[chosen]),
            }
        # Where contexts have several turns, the custom is to report recall.
        wanted = {**_RECALLS, **_RANKING_METRICS} if self.has_turns else _RANKING_METRICS
        return _means({name: map(f, labels.like(scores), labels) for name, f in wanted.items()})

    def baselines(self) -> dict[str, Gauge]:
        """The scorers that need no training."""
        if self.task == "extraction":
            return self._extractors()
        return self._classifiers() if self.task == "classification" else self._rankers()

    def _rankers(self) -> dict[str, Gauge]:
        scorers = {"BM25": baselines.bm25(self.corpus)}
        if self.has_turns:
            last_turns = [replace(e, context=e.context[-1:]) for e in self.corpus.examples]
            scorers["BM25, last turn"] = baselines.bm25(Corpus(last_turns))
        scorers["position"] = baselines.position(self.corpus)
        return {name: self.gauge(scores) for name, scores in scorers.items()}

    def _extractors(self) -> dict[str, Gauge]:
        """The oracle reads the references: it shows how far picking sentences can get."""
        corpus, count = self.corpus, self.sentences
        best = (greedy_choice(e.candidates, e.references, count) for e in corpus.examples)
        return {
            "first sentence" + "s" * (count > 1): self.gauge(baselines.position(corpus)),
            "title overlap": self.gauge(baselines.word_overlap(corpus)),
            "oracle": self._summaries(best),
        }

    def _classifiers(self) -> dict[str, Gauge]:
        """Word overlap needs contexts, and a threshold: the best on dev data, if there is any."""
        corpus, gauges = self.corpus, {}
        if corpus.contexts.lengths.any():
            dev = Corpus(load_data(self.named, "dev").scorable()) if self.named else corpus
            threshold = metrics.best_threshold(baselines.word_overlap(dev), dev.labels.values)
            gauges["word overlap"] = self.gauge(baselines.word_overlap(corpus), threshold)
        yes = np.ones(len(corpus.candidates))
        return gauges | {"always yes": self.gauge(yes), "always no": self.gauge(0 * yes)}

    def _summaries(self, choices: Iterable[Iterable[int]]) -> Gauge:
        found = [
            rouge_scores(" ".join(example.candidates[i] for i in sorted(own)), example.references)
            for example, own in zip(self.corpus.examples, choices)
        ]
        return _means({kind: [figures[kind] for figures in found] for kind in KINDS})


def _means(figures: Mapping[str, Iterable[float]]) -> Gauge:
    """The gauge for metrics that are a mean over examples, given each example's figure."""
    each = {name: np.fromiter(figures[name], float) for name in figures}
    return lambda chosen: {name: float(each[name][chosen].mean()) for name in each}
