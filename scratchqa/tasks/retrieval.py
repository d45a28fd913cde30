"""Retrieval: which few of all a collection's passages are right for a query?"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array
from scratchqa.data import Collection, ExampleSet
from scratchqa.tasks.task import Cutoff, Measure, Task, means
from scratchqa.text.search import best_first
from scratchqa.text.terms import search_terms

DEPTH = 100  # passages that a run lists for each query


class Retrieval(Task):
    """A prediction is one query's score for every passage."""

    name = "retrieval"
    dev_metric = "nDCG@10"

    @classmethod
    def fits(cls, data: ExampleSet[Any]) -> bool:
        return isinstance(data, Collection)

    def measure(self, corpus: Collection, rows: Iterable[Array], cutoff: Cutoff) -> Measure:
        places = {id: place for place, id in enumerate(corpus.passages)}
        figures = []
        for query, scores in zip(corpus.examples, rows):
            grades = np.zeros(len(places))
            grades[[places[id] for id in query.relevant]] = list(query.relevant.values())
            figures.append(_figures(scores, grades))
        return means({name: [own[name] for own in figures] for name in figures[0]})

    def baselines(
        self, corpus: Collection, reference: Callable[[], Collection], cutoff: Cutoff
    ) -> dict[str, Measure]:
        rows = (corpus.bm25.scores(search_terms(query.text)) for query in corpus.examples)
        return {"BM25": self.measure(corpus, rows, cutoff)}


def trec_run(collection: Collection, rows: Iterable[Array], name: str) -> Iterator[str]:
    """The lines that trec_eval reads: query, Q0, passage, rank, score, and the run's name."""
    ids, done = list(collection.passages), set()
    for query, scores in zip(collection.examples, rows):
        if query.id not in done:  # a query that several splits judge is there for each
            done.add(query.id)
            for rank, place in enumerate(best_first(scores, DEPTH), start=1):
                yield f"{query.id} Q0 {ids[place]} {rank} {scores[place]:.8f} {name}"


def _figures(scores: Array, grades: Array) -> dict[str, float]:
    right = grades > 0
    reciprocal_rank = metrics.reciprocal_rank(scores, right)
    return {
        "nDCG@10": metrics.ndcg_at(scores, grades, 10),
        **{f"R@{k}": metrics.recall_at(scores, right, k) for k in (1, 10, DEPTH)},
        "MRR": reciprocal_rank if reciprocal_rank >= 1 / DEPTH else 0.0,
    }
