"""Soft alignment: for each word, its counterpart in the other sentence."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import transposed
from scratchqa.layer import Case, Layer
from scratchqa.layers.attention.padding import Padded, padded_pairs
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Group(NamedTuple):
    own: Padded
    others: Padded
    x: Array
    y: Array
    weights: Array


class SoftAlignment(Layer):
    """a_i = sum_j weight_ij other_j, where weight_i = softmax_j(h_i . other_j).

    h, a: Ragged (words, width)   other: Ragged (other words, width), as many sequences as h

    Against an empty sequence, a is zero. Inside, pairs are padded, which changes nothing: a padded
    column has score -inf and so weight 0, and a padded row is never read and gets no gradient.
    The softmax must not overflow on large scores, even in float32.
    """

    float_inputs = (0, 1)

    def forward(self, h: Ragged, other: Ragged) -> tuple[Ragged, tuple[Ragged, list[Group]]]:
        xp = array_module(h.values)
        a, groups = xp.zeros_like(h.values), []
        for own, others in padded_pairs(h, other):
            x, y = own.read(h.values), others.read(other.values)
            scores = xp.where(others.real[:, None, :], x @ transposed(y), -xp.inf)
            exps = xp.exp(scores - scores.max(axis=2, keepdims=True))
            weights = exps / exps.sum(axis=2, keepdims=True)
            own.write(a, weights @ y)
            groups.append(Group(own, others, x, y, weights))
        return h.like(a), (other, groups)

    def backward(self, saved: tuple[Ragged, list[Group]], d_a: Ragged) -> tuple[Ragged, Ragged]:
        other, groups = saved
        xp = array_module(d_a.values)
        d_h, d_other = xp.zeros_like(d_a.values), xp.zeros_like(other.values)
        for own, others, x, y, weights in groups:
            d_mix = own.read(d_a.values)
            d_weights = d_mix @ transposed(y)
            d_scores = weights * (d_weights - (d_weights * weights).sum(axis=2, keepdims=True))
            own.write(d_h, d_scores @ y)
            # The other sentence was used twice: to score, and as what is mixed.
            others.write(d_other, transposed(d_scores) @ x + transposed(weights) @ d_mix)
        return d_a.like(d_h), other.like(d_other)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs, width = rng.integers(2, 5), rng.integers(1, 4)
        return cls(), (some_sequences(rng, width, pairs), some_sequences(rng, width, pairs))
