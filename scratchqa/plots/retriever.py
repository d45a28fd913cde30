"""Which tokens make a retriever's two vectors alike."""

from typing import Any

import numpy as np

from scratchqa.data import Example
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.plots import sentences
from scratchqa.plots.picture import Picture


def explanation(model: Any, pair: Example) -> Picture:
    """Each token's last row, times the gradient of the score with respect to it.

    The vectors' lengths are held fixed. Under any of the poolings, one text's bars then add up to
    the score.
    """
    batch = TokenBatch(*model.prepare([pair]).tokens)  # the question, and then the passage
    rows, _ = model.network.bert(batch)
    pooled, back_pool = model.network.pool(rows)
    is_cosine = model.settings.normalize or model.settings.similarity == "cosine"
    lengths = np.linalg.norm(pooled, axis=1).prod() if is_cosine else 1
    shares = rows * back_pool(pooled[::-1] / lengths)
    return sentences.saliency(
        {
            name: (model.tokenizer.tokens(ids.tolist()), own.sum(axis=1))
            for name, ids, own in zip(("question", "passage"), batch.tokens, shares)
        },
        "share of the score",
    )
