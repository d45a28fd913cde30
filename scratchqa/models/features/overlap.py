"""A few numbers for each pair, counted from its words. They tell a network what it is slow to learn
from little data: that two words are the very same, and that a word is rare."""

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.functions import scatter_sum
from scratchqa.text.bag_of_words import Bags
from scratchqa.text.terms import STOP_WORDS
from scratchqa.text.vocabulary import Vocabulary

OVERLAP_WIDTH = 4
CENTRALITY_WIDTH = 6


def content_words(words: list[str]) -> Array:
    """For each word, whether it is neither a stop word nor punctuation."""
    return np.array([word[0].isalnum() and word not in STOP_WORDS for word in words], bool)


def word_weights(words: list[str], vocabulary: Vocabulary) -> Array:
    """Words count plainly or by their IDF, and with or without the stop words: (words, 4)."""
    idf, content = vocabulary.idf(words), content_words(words)
    return np.stack([np.ones_like(idf), idf, content, idf * content], axis=1)


def covered(own: Bags, other: Bags, weights: Array) -> Array:
    """The share of its own words that the other text has too, under each weighting."""
    return ((own * other) @ weights) / np.maximum(own @ weights, 1e-9)


def overlap(corpus: Corpus, vocabulary: Vocabulary) -> Array:
    """The share of the context's words that the candidate has too: (pairs, 4)."""
    weights = word_weights(corpus.words, vocabulary)
    return covered(corpus.context_sets, corpus.candidate_sets, weights)


def mutual_overlap(corpus: Corpus, vocabulary: Vocabulary) -> Array:
    """`overlap`, and then the same with context and candidate swapped: (pairs, 8)."""
    a, b = corpus.context_sets, corpus.candidate_sets
    weights = word_weights(corpus.words, vocabulary)
    return np.hstack([covered(a, b, weights), covered(b, a, weights)])


def centrality(corpus: Corpus, vocabulary: Vocabulary) -> Array:
    """How a sentence stands among its document's, as a difference from their mean: (pairs, 6).

    The shares of its content words that the others have, and of theirs that it has, each plain
    and by IDF; and its log length and the square of that, so that a middling length can win.
    """
    documents, own = corpus.labels, corpus.candidate_sets
    weights = word_weights(corpus.words, vocabulary)[:, 2:]
    # Number each (document, word), to count its sentences without listing any sentence's others.
    links = own.tocoo()
    keys = corpus.owners[links.row] * len(corpus.words) + links.col
    _, numbers, holders = np.unique(keys, return_inverse=True, return_counts=True)

    def total(shares: Array) -> Array:
        return scatter_sum(shares[:, None] * weights[links.col], links.row, own.shape[0])

    mine, shared = own @ weights, total(holders[numbers] > 1)
    whole_document = documents.like(total(1 / holders[numbers])).sum()  # each word once
    theirs = documents.spread(whole_document) - (mine - shared)  # less those that it alone has
    length = np.log1p(corpus.candidates.lengths)
    shares = [shared / np.maximum(whole, 1e-9) for whole in (mine, theirs)]
    x = np.column_stack([*shares, length, length**2])
    return x - documents.spread(documents.like(x).sum() / np.maximum(documents.lengths, 1)[:, None])
