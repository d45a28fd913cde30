"""Batches of sequences of tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Indices
from scratchqa.ragged import Ragged
from scratchqa.text.windows import Window


class TokenBatch(NamedTuple):
    tokens: Ragged
    segments: Ragged

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "TokenBatch":
        if not windows:
            return cls(*(Ragged(np.zeros(0, np.int64), []) for _ in cls._fields))
        return cls(Ragged.of([w.ids for w in windows]), Ragged.of([w.segments for w in windows]))

    def take(self, chosen: Indices) -> "TokenBatch":
        return TokenBatch(self.tokens.take(chosen), self.segments.take(chosen))
