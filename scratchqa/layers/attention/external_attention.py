"""External attention (Narayan et al. 2018): each sentence consults its document's side items."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import scatter_sum
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.attention.softmax import SequenceSoftmax
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    e: Ragged
    ids: Array
    items: Ragged
    queries: Array
    alpha: Array
    back_softmax: Backward


class ExternalAttention(Layer):
    """y_t = sum_i alpha_ti e_i, where alpha_t = softmax_i(h_t . e_i).

    h, y: Ragged (sentences, width)   e: Ragged (items, width)   one sequence for each document

    With no item, y is zero. With one, alpha is 1 and every sentence gets the same y: it can then
    change the order of the sentences only if what follows lets h and y interact.

    A document has few items, so each pair (t, i) simply gets a row of its own. The softmax must
    not overflow on large scores, even in float32.
    """

    float_inputs = (0, 1)

    def __init__(self) -> None:
        self.softmax = SequenceSoftmax()

    def forward(self, h: Ragged, e: Ragged) -> tuple[Ragged, Saved]:
        ids = e.like(array_module(e.values).arange(len(e.values))).take(h.owners)
        items = ids.like(e.values[ids.values])  # for each sentence t, the e_i of its document
        queries = items.spread(h.values)  # and beside each of them, h_t
        weights, back_softmax = self.softmax(items.like((queries * items.values).sum(axis=1)))
        alpha = weights.values[:, None]
        y = items.like(alpha * items.values).sum()
        return h.like(y), Saved(e, ids.values, items, queries, alpha, back_softmax)

    def backward(self, saved: Saved, d_y: Ragged) -> tuple[Ragged, Ragged]:
        e, ids, items, queries, alpha, back_softmax = saved
        d_terms = items.spread(d_y.values)
        d_alpha = (d_terms * items.values).sum(axis=1)
        d_scores = back_softmax(items.like(d_alpha)).values[:, None]
        d_h = items.like(d_scores * items.values).sum()
        d_items = d_terms * alpha + d_scores * queries  # an item is both mixed and scored
        d_e = scatter_sum(d_items, ids, len(e.values))  # and by every sentence
        return d_y.like(d_h), e.like(d_e)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        documents, width = rng.integers(2, 5), rng.integers(1, 4)
        return cls(), (some_sequences(rng, width, documents), some_sequences(rng, width, documents))
