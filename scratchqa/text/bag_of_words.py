"""Texts as bags of words: sparse matrices with a row for each text and a column for each word."""

from typing import Any, TypeAlias

import numpy as np

from scratchqa.layers.fused.sparse_rows import sparse_rows
from scratchqa.ragged import Ragged

Bags: TypeAlias = Any
"""A SciPy sparse array of shape (texts, words)."""


def word_counts(texts: Ragged, words: int) -> Bags:
    """How often each word occurs in each text, for texts of word numbers below `words`."""
    counts = sparse_rows(np.ones(len(texts.values)), texts.values.copy(), texts.lengths, words)
    counts.sum_duplicates()  # in place, hence the copy
    return counts


def word_sets(texts: Ragged, words: int) -> Bags:
    """1 where a text has a word."""
    return word_counts(texts, words).sign()
