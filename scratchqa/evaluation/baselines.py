"""Scores that need no training. A model that cannot beat them has learned nothing of use."""

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.text.bm25 import bm25_weights


def bm25(corpus: Corpus) -> Array:
    """For each pair, BM25 with the context as the query, and all candidates as the collection."""
    return (bm25_weights(corpus.candidate_counts) * corpus.context_sets).sum(axis=1)


def position(corpus: Corpus) -> Array:
    """For each pair, a score that keeps the order of the file."""
    return -corpus.labels.positions


def word_overlap(corpus: Corpus) -> Array:
    """For each pair, the words that both texts have, as a share of those that either has."""
    context, candidate = corpus.context_sets, corpus.candidate_sets
    either = (context + candidate).sign().sum(axis=1)
    return (context * candidate).sum(axis=1) / np.maximum(either, 1)
