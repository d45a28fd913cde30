import math

import pytest

from scratchqa import Ragged
from scratchqa.text.bag_of_words import word_counts
from scratchqa.text.bm25 import bm25_weights


def test_weights_equal_the_formula():
    texts = [[0, 0, 1], [1], [], [1, 2]]
    ids = Ragged([word for text in texts for word in text], [len(text) for text in texts])
    weights = bm25_weights(word_counts(ids, 3)).toarray()
    for text, row in zip(texts, weights):
        for word, weight in enumerate(row):
            count = text.count(word)
            document_frequency = sum(word in other for other in texts)
            idf = math.log(1 + (4 - document_frequency + 0.5) / (document_frequency + 0.5))
            damping = 1.2 * (0.25 + 0.75 * len(text) / 1.5)
            assert weight == pytest.approx(idf * count * 2.2 / (count + damping))
