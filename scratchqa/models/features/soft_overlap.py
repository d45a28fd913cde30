"""Word overlap that gives part of the credit for a similar word: "founded" for "founder"."""

from collections.abc import Iterable

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import Corpus
from scratchqa.layers import MaxPool, Normalize
from scratchqa.models.features.overlap import word_weights
from scratchqa.models.spec import DataSpec
from scratchqa.ragged import Ragged

SOFT_OVERLAP_WIDTH = 2
SOFT_OVERLAP_GAIN = 3  # beside features that count words, which vary more


def soft_overlap(corpus: Corpus, spec: DataSpec) -> Array:
    """How well the candidate's nearest word matches each word of the context: (pairs, 2).

    The mean cosine over the context's content words, plain and by IDF.
    """
    pairs = corpus.labels.like(np.arange(len(corpus.candidates)))
    candidates = map(corpus.candidates.take, pairs)
    return _nearest_cosines(zip(corpus.contexts, candidates), corpus.words, spec)


def reverse_soft_overlap(corpus: Corpus, spec: DataSpec) -> Array:
    """The same over the candidate's words, each matched in the context: (pairs, 2)."""
    contexts = map(corpus.contexts.take, corpus.owners[:, None])
    return _nearest_cosines(zip(corpus.candidates, contexts), corpus.words, spec)


def behind_the_best(features: Array, corpus: Corpus) -> Array:
    """Each pair's features less its example's highest, to judge it beside the other candidates."""
    best, _ = MaxPool()(corpus.labels.like(features))
    return features - np.maximum(best, 0)[corpus.owners]


def _nearest_cosines(
    groups: Iterable[tuple[Indices, Ragged]], words: list[str], spec: DataSpec
) -> Array:
    """A group is a text, and the sentences in which its words are matched: (sentences, 2)."""
    vectors = [spec.vectors.vector(word) for word in words]
    units, _ = Normalize()(np.reshape(vectors, (-1, spec.vectors.width)))
    weights = word_weights(words, spec.vocabulary)[:, 2:]
    means = [np.zeros((0, SOFT_OVERLAP_WIDTH))]
    for text, sentences in groups:
        sought = np.unique(text)
        offered, places = np.unique(sentences.values, return_inverse=True)
        nearest, _ = MaxPool()(sentences.like((units[offered] @ units[sought].T)[places]))
        means.append(nearest @ weights[sought] / np.maximum(weights[sought].sum(axis=0), 1e-9))
    return np.vstack(means)
