"""Cosine attention: each sentence stresses the words that resemble the other sentence."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.attention.softmax import SequenceSoftmax
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.layers.similarity.normalize import Normalize
from scratchqa.ragged import Ragged


class Side(NamedTuple):
    """What backward needs in order to undo one sentence's attention to the other."""

    words: Ragged
    units: Array
    others: Array
    weights: Array
    back_softmax: Backward


class CosineAttention(Layer):
    """For a question q and an answer a, word i of q becomes [q_i ; A_i q_i], where

        E_i = sum_j cos(q_i, a_j)      A = softmax(E), within the question

    and the answer is treated likewise. Sequence s of q is paired with sequence s of a.

    q, a: Ragged (words, width)   outputs: two Ragged (words, 2 width)

    The matrix of cosines is never made: sum_j cos(q_i, a_j) = unit(q_i) . sum_j unit(a_j).
    A zero vector has cosine 0 with everything. Against an empty sentence, A is uniform.
    """

    def __init__(self) -> None:
        self.normalize = Normalize()
        self.softmax = SequenceSoftmax()

    def forward(
        self, q: Ragged, a: Ragged
    ) -> tuple[tuple[Ragged, Ragged], tuple[Backward, Backward, Side, Side]]:
        unit_q, back_unit_q = self.normalize(q.values)
        unit_a, back_unit_a = self.normalize(a.values)
        y_q, side_q = self._attend(q, unit_q, a.like(unit_a).sum())
        y_a, side_a = self._attend(a, unit_a, q.like(unit_q).sum())
        return (y_q, y_a), (back_unit_q, back_unit_a, side_q, side_a)

    def backward(
        self, saved: tuple[Backward, Backward, Side, Side], d_y: tuple[Ragged, Ragged]
    ) -> tuple[Ragged, Ragged]:
        back_unit_q, back_unit_a, side_q, side_a = saved
        q, a = side_q.words, side_a.words
        d_a, d_unit_a, d_total_q = self._attend_backward(side_a, d_y[1].values)
        d_q, d_unit_q, d_total_a = self._attend_backward(side_q, d_y[0].values)
        # Each unit vector was used twice: for its own weight, and in the total for the other side.
        d_a = d_a + back_unit_a(d_unit_a + a.spread(d_total_a))
        d_q = d_q + back_unit_q(d_unit_q + q.spread(d_total_q))
        return q.like(d_q), a.like(d_a)

    def _attend(self, words: Ragged, units: Array, total: Array) -> tuple[Ragged, Side]:
        """Weight one side's words by their cosines with the other side, whose units are `total`."""
        others = words.spread(total)
        energy = (units * others).sum(axis=1)
        attention, back_softmax = self.softmax(words.like(energy))
        weights = attention.values[:, None]
        y = array_module(units).concatenate([words.values, weights * words.values], axis=1)
        return words.like(y), Side(words, units, others, weights, back_softmax)

    def _attend_backward(self, side: Side, d_y: Array) -> tuple[Array, Array, Array]:
        words = side.words
        d_plain, d_weighted = array_module(d_y).split(d_y, 2, axis=1)
        d_words = d_plain + side.weights * d_weighted
        d_weights = (d_weighted * words.values).sum(axis=1)
        d_energy = side.back_softmax(words.like(d_weights)).values[:, None]
        d_units = d_energy * side.others
        d_total = words.like(d_energy * side.units).sum()
        return d_words, d_units, d_total

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, width = rng.integers(1, 4), rng.integers(2, 5)
        return cls(), (some_sequences(rng, width, pairs), some_sequences(rng, width, pairs))
