"""A model beside its baselines, on the metrics that fit the data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.data import Dataset, is_named, load_data
from scratchqa.errors import InputError
from scratchqa.models.corpus import Corpus
from scratchqa.text.rouge import KINDS, greedy_choice, rouge
from scratchqa.training import baselines, metrics
from scratchqa.training.saved import load
from scratchqa.training.trained import Trained

Gauge: TypeAlias = Callable[[Indices], dict[str, float]]
"""One scorer's metrics on the chosen examples. The bootstrap chooses them again and again."""

_RANKING_METRICS = {
    "MAP": metrics.average_precision,
    "MRR": metrics.reciprocal_rank,
    "P@1": metrics.precision_at_1,
}
_RECALLS = {f"R@{k}": partial(metrics.recall_at, k) for k in (1, 2, 5)}


@dataclass(frozen=True)
class Evaluation:
    """`metrics["model"]["MAP"]`, and likewise for each baseline.

    `intervals["MAP"]` holds the model's figure for 95% of data sets drawn again from this one.
    It shows the luck of the test set, and not that of the training seed.
    """

    data: str
    task: str
    examples: int
    metrics: dict[str, dict[str, float]]
    intervals: dict[str, tuple[float, float]]

    def __str__(self) -> str:
        rows = [["", *self.intervals]]
        for name, figures in self.metrics.items():
            rows.append([name, *(f"{figure:.3f}" for figure in figures.values())])
        spans = [f"{low:.3f}-{high:.3f}" for low, high in self.intervals.values()]
        rows.insert(2, ["  95% interval", *spans])
        lines = [f"{row[0]:16}" + "".join(f"{cell:>13}" for cell in row[1:]) for row in rows]
        return "\n".join([f"{self.data}: {self.examples:,} examples, {self.task}", *lines])


def evaluate(
    trained: Trained | str | Path,
    data: str | Path | Dataset,
    split: str = "test",
    *,
    sentences: int = 1,
) -> Evaluation:
    """Judge a model, or a saved one, on one split of a named set, or on all of a file or a Dataset.

    Where there are references, the top `sentences` of each document are its summary.
    """
    trained = load(trained) if isinstance(trained, str | Path) else trained
    if sentences < 1:
        raise InputError(f"A summary has at least one sentence, and not {sentences}.")
    named = isinstance(data, str) and is_named(data)
    dataset = data if isinstance(data, Dataset) else load_data(data, split)
    task = "extraction" if dataset.has_references else dataset.task
    corpus = Corpus(dataset.examples if task == "extraction" else dataset.scorable())
    scores = trained.model.scores(trained.model.prepare(corpus)).values
    if task == "extraction":
        gauges = _extractors(corpus, scores, sentences)
    elif task == "classification":
        dev = Corpus(load_data(dataset.name, "dev").scorable()) if named else corpus
        gauges = _classifiers(corpus, scores, trained.threshold, dev)
    else:
        gauges = _rankers(corpus, scores)
    everything = np.arange(len(corpus.examples))
    return Evaluation(
        f"{dataset.name}, {split}" if named else dataset.name,
        task,
        len(everything),
        {name: gauge(everything) for name, gauge in gauges.items()},
        _intervals(gauges["model"], everything),
    )


def _rankers(corpus: Corpus, scores: Array) -> dict[str, Gauge]:
    """Where contexts have several turns, the custom is to report recall."""
    wanted: dict[str, Callable[[Array, Array], float]] = {**_RANKING_METRICS}
    scorers = {"model": scores, "BM25": baselines.bm25(corpus)}
    if corpus.item_lengths.lengths.max() > 1:
        wanted = {**_RECALLS, **wanted}
        last_turns = [replace(e, context=e.context[-1:]) for e in corpus.examples]
        scorers["BM25, last turn"] = baselines.bm25(Corpus(last_turns))
    scorers["position"] = baselines.position(corpus)

    def gauge(flat: Array) -> Gauge:
        ranked = corpus.labels.like(flat)
        return _means({k: map(f, ranked, corpus.labels) for k, f in wanted.items()})

    return {name: gauge(flat) for name, flat in scorers.items()}


def _extractors(corpus: Corpus, scores: Array, count: int) -> dict[str, Gauge]:
    """The oracle reads the references: it shows how far picking sentences can get."""
    examples = corpus.examples

    def gauge(choices: Iterable[Iterable[int]]) -> Gauge:
        texts = [" ".join(e.candidates[i] for i in sorted(c)) for e, c in zip(examples, choices)]
        return _means(
            {k: [rouge(t, e.references, k) for t, e in zip(texts, examples)] for k in KINDS}
        )

    def top(flat: Array) -> Gauge:
        return gauge(metrics.top(own, count) for own in corpus.labels.like(flat))

    return {
        "model": top(scores),
        "first sentence" + "s" * (count > 1): top(baselines.position(corpus)),
        "title overlap": top(baselines.word_overlap(corpus)),
        "oracle": gauge(greedy_choice(e.candidates, e.references, count) for e in examples),
    }


def _means(figures: Mapping[str, Iterable[float]]) -> Gauge:
    """The gauge for metrics that are a mean over examples, given each example's figure."""
    each = {name: np.fromiter(figures[name], float) for name in figures}
    return lambda chosen: {name: float(each[name][chosen].mean()) for name in each}


def _classifiers(corpus: Corpus, scores: Array, threshold: float, dev: Corpus) -> dict[str, Gauge]:
    """The overlap baseline needs contexts, and a threshold: it takes the best one on `dev`."""
    labels = corpus.labels.values

    def gauge(flat: Array, cut: float) -> Gauge:
        return lambda chosen: {
            "accuracy": metrics.accuracy(flat[chosen] >= cut, labels[chosen]),
            "F1": metrics.f1(flat[chosen] >= cut, labels[chosen]),
            "AUC": metrics.auc(flat[chosen], labels[chosen]),
        }

    gauges = {"model": gauge(scores, threshold)}
    if corpus.contexts.lengths.any():
        overlap_cut = metrics.best_threshold(baselines.word_overlap(dev), dev.labels.values)
        gauges["word overlap"] = gauge(baselines.word_overlap(corpus), overlap_cut)
    return gauges | {
        "always yes": gauge(np.ones(len(labels)), 0.5),
        "always no": gauge(np.zeros(len(labels)), 0.5),
    }


def _intervals(gauge: Gauge, examples: Indices) -> dict[str, tuple[float, float]]:
    from scipy.stats import bootstrap

    def figures(draws: Indices, axis: int) -> Array:
        return np.apply_along_axis(lambda draw: list(gauge(draw).values()), axis, draws).T

    if len(examples) == 1:  # every draw would be the same, which SciPy refuses
        return {name: (figure, figure) for name, figure in gauge(examples).items()}
    low, high = bootstrap(
        (examples,), figures, n_resamples=1000, batch=100, method="percentile", random_state=0
    ).confidence_interval
    return dict(zip(gauge(examples), zip(low.tolist(), high.tolist())))
