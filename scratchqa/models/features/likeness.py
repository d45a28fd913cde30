"""Word overlap that gives part of the credit for a similar word: "founded" for "founder"."""

import numpy as np

from scratchqa.backend import Array
from scratchqa.layers import MaxPool, Normalize
from scratchqa.models.corpus import Corpus
from scratchqa.models.features.overlap import word_weights
from scratchqa.models.spec import DataSpec

LIKENESS_WIDTH = 4


def likeness(corpus: Corpus, spec: DataSpec) -> Array:
    """How well the candidate's nearest word matches each word of the context: (pairs, 4).

    The mean cosine over the context's content words, plain and by IDF. Then the same less the
    best in the example, so that a sentence is judged beside the other candidates.
    """
    vectors = [spec.vectors.vector(word) for word in corpus.words]
    units, _ = Normalize()(np.reshape(vectors, (-1, spec.vectors.width)))
    weights = word_weights(corpus.words, spec.vocabulary)[:, 2:]
    found = np.zeros((len(corpus.candidates), LIKENESS_WIDTH))
    rows = corpus.labels.like(np.arange(len(found)))
    for context, pairs in zip(map(np.unique, corpus.contexts), rows):
        sentences = corpus.candidates.take(pairs)
        words, places = np.unique(sentences.values, return_inverse=True)
        nearest, _ = MaxPool()(sentences.like((units[words] @ units[context].T)[places]))
        means = nearest @ weights[context] / np.maximum(weights[context].sum(axis=0), 1e-9)
        found[pairs] = np.hstack([means, means - means.max(axis=0, initial=0)])
    return found
