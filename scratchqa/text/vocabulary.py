"""The words of the training data, and how rare each is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scratchqa.backend import Indices


@dataclass(frozen=True)
class Vocabulary:
    """`counts[word]` is the number of texts, out of `texts`, that have it. Commonest first."""

    counts: Mapping[str, int]
    texts: int

    def ids(self, words: Sequence[str]) -> Indices:
        """Known words are numbered from 1, in order. 0 stands for every other word."""
        return np.array([self._ids.get(word, 0) for word in words], np.int64)

    def common(self, least: int) -> int:
        """How many words occur in at least so many texts. They have the first numbers."""
        return sum(count >= least for count in self.counts.values())

    def idf(self, words: Sequence[str]) -> NDArray[np.float64]:
        """Inverse document frequency, scaled from 0 (in every text) to 1 (never seen)."""
        counts = np.array([self.counts.get(word, 0) for word in words])
        return np.asarray(1 - np.log1p(counts) / np.log1p(max(self.texts, 1)))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.counts, start=1)}
