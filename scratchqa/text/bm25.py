"""BM25, the search engine's score (Robertson and Zaragoza 2009)."""

import numpy as np

from scratchqa.text.bag_of_words import Bags


def bm25_weights(counts: Bags, k1: float = 1.2, b: float = 0.75) -> Bags:
    """What each word of each text is worth. A text's score is the sum over the query's words.

    Rare words are worth more, repeats add less and less (k1), and long texts are discounted (b).
    """
    texts = counts.shape[0]
    document_frequency = counts.sign().sum(axis=0)
    idf = np.log1p((texts - document_frequency + 0.5) / (document_frequency + 0.5))
    lengths = counts.sum(axis=1)
    mean_length = max(lengths.sum() / max(texts, 1), 1)
    damping = k1 * (1 - b + b * lengths / mean_length)
    weights = counts.tocoo(copy=True)
    weights.data *= idf[weights.col] * (k1 + 1) / (weights.data + damping[weights.row])
    return weights.tocsr()
