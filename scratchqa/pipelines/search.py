"""The first stage: a score for every passage, from BM25 and from the retriever."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.documents import Passage
from scratchqa.models import Retriever
from scratchqa.storage.index_file import Entry
from scratchqa.text.search import SearchIndex, best_first
from scratchqa.text.terms import search_terms

BM25_SHARE = 0.5  # of a fused score, as chosen on dev data


@dataclass(frozen=True, slots=True)
class Hit(Passage):
    """A passage, with the score that the last stage to rank it has given it."""

    score: float = 0.0

    @property
    def place(self) -> str:
        """Such as "term/dates.md, line 12"."""
        numbers = {"line": self.line, "page": self.page, "cell": self.cell}
        return ", ".join([self.source, *(f"{unit} {n}" for unit, n in numbers.items() if n)])


class Search:
    def __init__(self, entries: Sequence[Entry], retriever: Retriever | None) -> None:
        filled = [entry for entry in entries if entry.passages]
        self.passages = [passage for entry in filled for passage in entry.passages]
        self.retriever = retriever
        self._bm25 = SearchIndex(terms.split() for entry in filled for terms in entry.terms)
        self.vectors = np.concatenate([entry.vectors for entry in filled])

    def best(self, question: str, count: int) -> list[Hit]:
        scores = self.by_words(question)
        if self.retriever:
            scores = fused(scores, self.by_vectors(question))
        return [_hit(self.passages[n], float(scores[n])) for n in best_first(scores, count)]

    def by_words(self, question: str) -> Array:
        return self._bm25.scores(search_terms(question))

    def by_vectors(self, question: str) -> Array:
        assert self.retriever
        vector = self.retriever.search_vectors([question], questions=True, whole=True)[0]
        return np.vecdot(self.vectors, vector)


def fused(by_words: Array, by_vectors: Array, share: float = BM25_SHARE) -> Array:
    """A weighted mean of the two scores, once each runs from 0 to 1 over the passages.

    BM25 finds rare names and numbers, and the retriever finds other words for the same thing.
    """
    return share * _from_0_to_1(by_words) + (1 - share) * _from_0_to_1(by_vectors)


def _from_0_to_1(scores: Array) -> Array:
    return (scores - scores.min()) / (np.ptp(scores) or 1)


def _hit(p: Passage, score: float) -> Hit:
    return Hit(p.source, p.text, p.headings, p.line, p.page, p.cell, score)
