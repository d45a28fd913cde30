"""Batches of whole examples, for models that read an example's candidates or items together."""

from typing import NamedTuple

import numpy as np

from scratchqa.backend import Indices
from scratchqa.data.corpus import renumber
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged


class DocumentBatch(NamedTuple):
    pieces: Ragged  # for each distinct word of the batch, its rows in the table of vectors
    texts: Ragged  # every sentence and then every context item, as numbers among those words
    features: Ragged  # for each document, a row for each sentence
    items: Ragged  # for each document, its items' numbers among the texts
    vectors: tuple[Ragged, ...]  # for each kind and each document, one vector or none


def document_batch(data: Prepared, pairs: Indices, side: bool) -> DocumentBatch:
    """The batch of some whole examples: with their side information, or as if they had none."""
    corpus = data.corpus
    documents = corpus.owners[pairs[corpus.by_example(pairs).starts]]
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
    )
