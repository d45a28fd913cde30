"""Attention in which no token sees a later one, so that each can learn to predict the next."""

import math
from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import row_dots, row_sums, transposed
from scratchqa.layer import Case, Layer


class Saved(NamedTuple):
    queries: Array  # scaled and stacked
    k: Array
    v: Array
    weights: Array


class CausalAttention(Layer):
    """Each token becomes a weighted mean over itself and the tokens before it.

        weight_i = softmax_j(q_i . k_j / sqrt(d)), over the tokens j up to i
        y_i = sum_j weight_ij v_j

    q, y: (groups, heads in a group, n, d)   k, v: (groups, m, d), where m >= n

    This is one sequence. The heads of a group share their keys and values. The n queries are those
    of the last n tokens: all of them in training, and only the newest in decoding. The softmax
    must not overflow, even in float32.
    """

    def forward(self, q: Array, k: Array, v: Array) -> tuple[Array, Saved]:
        xp, (groups, heads, n, d), m = array_module(q), q.shape, k.shape[1]
        # Stacked, a group's queries meet its keys in one product.
        queries = (q / math.sqrt(d)).reshape(groups, heads * n, d)
        scores = queries @ transposed(k)  # (groups, heads * n, m)
        if n > 1:  # the last token alone sees everything
            later = xp.arange(m) > xp.tile(xp.arange(m - n, m), heads)[:, None]
            scores = xp.where(later, -xp.inf, scores)
        scores -= scores.max(axis=2, keepdims=True)  # so that exp cannot overflow
        weights = xp.exp(scores, out=scores)
        weights /= row_sums(weights)
        return (weights @ v).reshape(q.shape), Saved(queries, k, v, weights)

    def backward(self, saved: Saved, d_y: Array) -> tuple[Array, Array, Array]:
        queries, k, v, weights = saved
        d_mixes = d_y.reshape(queries.shape)
        d_v = transposed(weights) @ d_mixes  # a sum over the stacked rows, and so over the heads
        d_weights = d_mixes @ transposed(v)
        # A later token has weight 0, and so gets no gradient: no mask is needed.
        d_scores = weights * (d_weights - row_dots(d_weights, weights))
        d_k = transposed(d_scores) @ queries
        d_q = (d_scores @ k).reshape(d_y.shape) / math.sqrt(k.shape[2])
        return d_q, d_k, d_v

    @classmethod
    def example(cls, rng: Generator) -> Case:
        groups, heads, n, d = rng.integers((1, 1, 2, 1), (3, 3, 5, 4)).tolist()
        k, v = rng.normal(size=(2, groups, n + rng.integers(3), d))
        return cls(), (rng.normal(size=(groups, heads, n, d)), k, v)
