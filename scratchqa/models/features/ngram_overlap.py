"""How much of one text's wording does the other repeat?

Paraphrases keep their phrases, their stems and above all their numbers. A network that has seen a
few thousand pairs has not yet found that out.
"""

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus, ragged_ids
from scratchqa.layers.convolution.holistic_conv import window_rows
from scratchqa.models.features.overlap import OVERLAP_WIDTH, content_words, covered, word_weights
from scratchqa.ragged import Ragged
from scratchqa.text.bag_of_words import Bags, word_sets
from scratchqa.text.vocabulary import Vocabulary

NGRAM_OVERLAP_WIDTH = OVERLAP_WIDTH + 6


def ngram_overlap(corpus: Corpus, vocabulary: Vocabulary) -> Array:
    """Each pair's context against its candidate, and then the reverse: (pairs, 2 * 10).

    All are from 0 to about 1: the share covered of its words (four ways), of its n-grams of two and
    three words, and of its letter trigrams; its numbers and its content words that the other
    lacks; and its length.
    """
    words = corpus.words
    texts = Ragged.joined(corpus.contexts.take(corpus.owners), corpus.candidates)
    others = np.roll(np.arange(len(texts)), len(corpus.candidates))
    sets = word_sets(texts, len(words))
    columns = [covered(sets, sets[others], word_weights(words, vocabulary))]
    phrases = [_word_ngrams(texts, length, words) for length in (2, 3)]
    for ngrams in (*phrases, _letter_trigrams(sets, words)):
        columns.append(covered(ngrams, ngrams[others], np.ones(ngrams.shape[1])))
    lacking = sets - sets * sets[others]
    numbers = np.array([word[0].isdigit() for word in words], bool)
    columns.append(np.minimum(lacking @ numbers, 2) / 4)
    columns.append(np.log1p(lacking @ content_words(words)) / 3)
    columns.append(np.log1p(texts.lengths) / 4)
    return np.hstack(np.split(np.column_stack(columns), 2))


def _word_ngrams(texts: Ragged, length: int, words: list[str]) -> Bags:
    """Which n-grams of so many words each text has."""
    rows = window_rows(texts, length)
    codes = texts.values[rows.values] @ len(words) ** np.arange(length)  # words as digits
    distinct, numbers = np.unique(codes, return_inverse=True)
    return word_sets(rows.like(numbers), len(distinct))


def _letter_trigrams(sets: Bags, words: list[str]) -> Bags:
    """Which letter trigrams each text has, counting the spaces around its words."""
    numbers: dict[str, int] = {}
    spelling = ragged_ids(
        [
            [numbers.setdefault(f" {w} "[i : i + 3], len(numbers)) for i in range(len(w))]
            for w in words
        ]
    )
    return (sets @ word_sets(spelling, len(numbers))).sign()
