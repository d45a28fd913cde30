"""Ranking: which of an example's candidates are right? Only the order of their scores counts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa import metrics
from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Layer
from scratchqa.losses import TripletLoss
from scratchqa.ragged import Ragged
from scratchqa.tasks.pair_task import PairTask
from scratchqa.tasks.task import Cutoff, Measure, means
from scratchqa.text.bm25 import bm25_weights
from scratchqa.utils.errors import InputError, unknown_name

_METRICS: dict[str, Callable[[Array, Array], float]] = {
    "MAP": metrics.average_precision,
    "MRR": metrics.reciprocal_rank,
    "P@1": metrics.precision_at_1,
}
_RECALLS: dict[str, Callable[[Array, Array], float]] = {
    f"R@{k}": partial(metrics.recall_at, k=k) for k in (1, 2, 5)
}


class Ranking(PairTask):
    name = "ranking"
    dev_metric = "MAP"

    @classmethod
    def fits(cls, dataset: Dataset) -> bool:
        return dataset.task == "ranking"

    def check(self, name: str, corpus: Corpus) -> None:
        if not any(labels.min() < labels.max() for labels in corpus.labels):
            raise InputError(
                f"{name}: no example has both a right and a wrong candidate, so there is nothing "
                "to learn. Add candidates labelled 0 beside each right one."
            )

    def loss(self, margin: float | None = None) -> Layer:
        return super().loss() if margin is None else TripletLoss(margin)

    def targets(self, form: str, corpus: Corpus, labels: Array, pairs: Indices) -> Any:
        """For "groups" and "triplets", the pairs of one example must be neighbours."""
        if form == "labels":
            return labels[pairs]
        if form == "groups":
            return corpus.by_example(pairs).like(labels[pairs])
        if form == "triplets":
            return _triplets(corpus.by_example(pairs).like(corpus.labels.values[pairs]))
        raise unknown_name("form of targets", form, ["labels", "groups", "triplets"])

    def dev_score(self, corpus: Corpus, scores: Array) -> float:
        each = map(metrics.average_precision, corpus.labels.like(scores), corpus.labels)
        return float(np.mean(list(each)))

    def measure(self, corpus: Corpus, scores: Array, cutoff: Cutoff) -> Measure:
        # Where contexts have several turns, the custom is to report recall.
        wanted = {**_RECALLS, **_METRICS} if _has_turns(corpus) else _METRICS
        labels = corpus.labels
        return means({name: map(f, labels.like(scores), labels) for name, f in wanted.items()})

    def baselines(
        self, corpus: Corpus, dev: Callable[[], Corpus], cutoff: Cutoff
    ) -> dict[str, Measure]:
        scorers = {"BM25": bm25(corpus)}
        if _has_turns(corpus):
            last_turns = [replace(e, context=e.context[-1:]) for e in corpus.examples]
            scorers["BM25, last turn"] = bm25(Corpus(last_turns))
        scorers["position"] = position(corpus)
        return {name: self.measure(corpus, scores, cutoff) for name, scores in scorers.items()}


def sampled(
    labels: Ragged,
    positives: int,
    negatives: int,
    rng: Generator,
    hard: int = 0,
    scores: Array = None,
) -> Ragged:
    """For each example that has both kinds of candidate, at most so many pairs of each kind.

    The first `hard` negatives are those with the highest `scores`, and the others are random.
    """
    groups = []
    for start, own in zip(labels.starts, labels):
        right, wrong = (rng.permutation(start + np.flatnonzero(own == k)) for k in (1, 0))
        if hard:
            by_score = wrong[np.argsort(-scores[wrong], kind="stable")]
            wrong = np.concatenate([by_score[:hard], rng.permutation(by_score[hard:])])
        if len(right) and len(wrong):
            groups.append(np.concatenate([right[:positives], wrong[:negatives]]))
    return Ragged.of(groups)


def bm25(corpus: Corpus) -> Array:
    """For each pair, BM25 with the context as the query, and all candidates as the collection."""
    return (bm25_weights(corpus.candidate_counts) * corpus.context_sets).sum(axis=1)


def position(corpus: Corpus) -> Array:
    """For each pair, a score that keeps the order of the file."""
    return -corpus.labels.positions


def _triplets(labels: Ragged) -> Indices:
    """The places of each right candidate with each wrong one of its example: (triplets, 2)."""
    triplets = [
        (start + right, start + wrong)
        for start, own in zip(labels.starts, labels)
        for right in np.flatnonzero(own == 1)
        for wrong in np.flatnonzero(own == 0)
    ]
    return np.array(triplets, np.int64).reshape(-1, 2)


def _has_turns(corpus: Corpus) -> bool:
    return bool(corpus.item_lengths.lengths.max() > 1)
