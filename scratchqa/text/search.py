"""Finding, among many texts, the few that share the rarest words with a query."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import word_counts
from scratchqa.text.bm25 import bm25_weights


class SearchIndex:
    """BM25 over some tokenised texts. A search reads only the columns of the query's words."""

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        self._numbers: dict[str, int] = {}
        ids, lengths = array("q"), []
        for text in texts:
            ids.extend([self._numbers.setdefault(word, len(self._numbers)) for word in text])
            lengths.append(len(text))
        numbered = Ragged(np.asarray(ids), lengths)
        self._weights = bm25_weights(word_counts(numbered, len(self._numbers))).tocsc()

    def scores(self, query: Iterable[str]) -> Array:
        """Each text's score."""
        known = sorted({self._numbers[word] for word in query if word in self._numbers})
        return self._weights[:, known].sum(axis=1)

    def best(self, query: Iterable[str], count: int) -> Indices:
        return best_first(self.scores(query), count)


def best_first(scores: Array, count: int) -> Indices:
    """The places of the highest scores, best first. Of equals, the earlier comes first."""
    return np.argsort(-scores, kind="stable")[:count]
