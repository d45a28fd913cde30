"""Batches of whole examples, for models that read an example's candidates or items together."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data.corpus import renumber
from scratchqa.models.batching import SCORING_WORDS, runs, shuffled_runs
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged


class DocumentBatch(NamedTuple):
    pieces: Ragged  # for each distinct word of the batch, its rows in the table of vectors
    texts: Ragged  # every sentence and then every context item, as numbers among those words
    features: Ragged  # for each document, a row for each sentence
    items: Ragged  # for each document, its items' numbers among the texts
    vectors: tuple[Ragged, ...]  # for each kind and each document, one vector or none
    targets: Array  # for each sentence, from 0 to 1


def document_batch(data: Prepared, documents: Indices, side: bool) -> DocumentBatch:
    """The batch of these examples: with their side information, or as if they had none."""
    corpus = data.corpus
    pairs = corpus.labels.rows(documents)
    sizes = corpus.item_lengths.take(documents)
    kept = (sizes.values > 0) & side  # a blank title is no title
    items = corpus.items.take(corpus.item_lengths.rows(documents)[kept])
    words, (texts,) = renumber(Ragged.joined(corpus.candidates.take(pairs), items))
    return DocumentBatch(
        data.pieces.take(words),
        texts,
        Ragged(data.features[pairs], corpus.labels.lengths[documents]),
        Ragged(np.arange(len(pairs), len(texts)), sizes.like(kept.astype(int)).sum()),
        tuple(kind.take(documents) for kind in data.vectors),
        data.targets[pairs],
    )


def documents_in_order(data: Prepared, side: bool) -> list[DocumentBatch]:
    """Every document that has a sentence, once, for scoring."""
    corpus = data.corpus
    filled = np.flatnonzero(corpus.labels.lengths)
    words = corpus.labels.like(corpus.candidates.lengths + 1).sum() + corpus.contexts.lengths
    batches = runs(words[filled], SCORING_WORDS)
    return [document_batch(data, filled[run], side) for run in batches]


def shuffled_documents(
    data: Prepared, side: bool, size: int, rng: Generator
) -> list[DocumentBatch]:
    """Every document once, in random order."""
    count = len(data.corpus.examples)
    return [document_batch(data, run, side) for run in shuffled_runs(count, size, rng)]
