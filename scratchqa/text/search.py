"""Finding, among many texts, the few that share the rarest words with a query."""

from collections.abc import Iterable, Sequence

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import word_counts
from scratchqa.text.bm25 import bm25_weights


class SearchIndex:
    """BM25 over some tokenised texts. A search reads only the columns of the query's words."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        words = [word for text in texts for word in text]
        self._numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        ids = [self._numbers[word] for word in words]
        numbered = Ragged(np.array(ids, np.int64), [len(text) for text in texts])
        self._weights = bm25_weights(word_counts(numbered, len(self._numbers))).tocsc()

    def scores(self, query: Iterable[str]) -> Array:
        """Each text's score."""
        known = sorted({self._numbers[word] for word in query if word in self._numbers})
        return self._weights[:, known].sum(axis=1)

    def best(self, query: Iterable[str], count: int) -> Indices:
        """The numbers of the best texts, best first. Of equals, the earlier comes first."""
        return np.argsort(-self.scores(query), kind="stable")[:count]
