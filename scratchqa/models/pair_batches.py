"""Batches for networks that read each pair on its own, as two texts of word vectors."""

from typing import NamedTuple

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import renumber
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged


class PairBatch(NamedTuple):
    pieces: Ragged  # for each distinct word of the batch, its rows in the table of vectors
    word_ids: Array  # for each distinct word, its number in the vocabulary
    contexts: Ragged  # for each pair, its context as numbers among the distinct words
    candidates: Ragged  # and its candidate
    features: Array  # (pairs, any width)


def pair_batch(data: Prepared, pairs: Indices) -> PairBatch:
    corpus = data.corpus
    words, (contexts, candidates) = renumber(
        corpus.contexts.take(corpus.owners[pairs]), corpus.candidates.take(pairs)
    )
    return PairBatch(
        data.pieces.take(words), data.word_ids[words], contexts, candidates, data.features[pairs]
    )
