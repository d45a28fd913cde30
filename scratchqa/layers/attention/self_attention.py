"""Multi-head self-attention (Vaswani et al. 2017)."""

import math
from typing import Any, NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import row_dots, row_sums, transposed
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.attention.padding import Padded, padded_groups
from scratchqa.layers.basic.dropout import Dropout
from scratchqa.layers.basic.linear import Linear
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Group(NamedTuple):
    """Sequences of like length. Each array is (sequences, heads, longest, ...)."""

    padded: Padded
    q: Array
    k: Array
    v: Array
    weights: Array
    kept: Array  # the weights after dropout
    back_drop: Backward


class Saved(NamedTuple):
    back_query: Backward
    back_key: Backward
    back_value: Backward
    groups: list[Group]
    back_output: Backward


class SelfAttention(Layer):
    """Each word becomes a weighted mean over its own sequence, once for each head.

        q, k, v = query(x), key(x), value(x)      each cut into `heads` runs of d columns
        weight_i = softmax_j(q_i . k_j / sqrt(d))
        mix_i = sum_j weight_ij v_j
        y = output(the heads' mixes, side by side)

    x, y: Ragged (words, width), where width = heads * d

    A sum of d products has about sqrt(d) times the size of one, which the division undoes. With
    `causal`, j runs only up to i: no word sees a later one. In training, dropout acts on the
    weights. A sequence may be empty. The softmax must not overflow, even in float32.
    """

    def __init__(
        self, width: int, heads: int, rng: Generator, causal: bool = False, dropout: float = 0.0
    ) -> None:
        if heads < 1 or width % heads:
            raise ValueError(f"{heads} heads cannot have equal shares of a width of {width}.")
        self.heads = heads
        self.causal = causal
        self.scale = 1 / math.sqrt(width // heads)
        self.query = Linear(width, width, rng)
        self.key = Linear(width, width, rng)
        self.value = Linear(width, width, rng)
        self.drop = Dropout(dropout, rng)
        self.output = Linear(width, width, rng)

    def forward(self, x: Ragged) -> tuple[Ragged, Saved]:
        xp = array_module(x.values)
        queries, back_query = self.query(x.values)
        keys, back_key = self.key(x.values)
        values, back_value = self.value(x.values)
        mixes, groups = xp.empty_like(values), []
        for padded in padded_groups(x):
            q, k, v = (self.split(padded.read(rows)) for rows in (queries, keys, values))
            q *= self.scale  # which is less work than scaling the scores
            scores = q @ transposed(k)
            scores += self.mask(padded, scores.dtype)
            scores -= scores.max(axis=3, keepdims=True)  # so that exp cannot overflow
            weights = xp.exp(scores, out=scores)
            weights /= row_sums(weights)
            kept, back_drop = self.drop(weights)
            padded.write(mixes, self.join(kept @ v))
            groups.append(Group(padded, q, k, v, weights, kept, back_drop))
        y, back_output = self.output(mixes)
        return x.like(y), Saved(back_query, back_key, back_value, groups, back_output)

    def backward(self, saved: Saved, d_y: Ragged) -> Ragged:
        d_mixes = saved.back_output(d_y.values)
        d_queries, d_keys, d_values = (array_module(d_mixes).empty_like(d_mixes) for _ in "qkv")
        for padded, q, k, v, weights, kept, back_drop in saved.groups:
            d_mix = self.split(padded.read(d_mixes))
            padded.write(d_values, self.join(transposed(kept) @ d_mix))
            d_weights = back_drop(d_mix @ transposed(v))
            # What could not be seen has weight 0, and so gets no gradient: no mask is needed.
            d_scores = weights * (d_weights - row_dots(d_weights, weights))
            padded.write(d_keys, self.join(transposed(d_scores) @ q))
            padded.write(d_queries, self.join(d_scores @ k * self.scale))
        # x was used three times, and the three gradients add.
        d_x = saved.back_query(d_queries) + saved.back_key(d_keys) + saved.back_value(d_values)
        return d_y.like(d_x)

    def split(self, rows: Array) -> Array:
        """From (sequences, longest, width) to (sequences, heads, longest, d)."""
        return rows.reshape(*rows.shape[:2], self.heads, -1).swapaxes(1, 2)

    def join(self, heads: Array) -> Array:
        """The reverse of `split`. Each is the other's backward pass."""
        return heads.swapaxes(1, 2).reshape(len(heads), heads.shape[2], -1)

    def mask(self, padded: Padded, dtype: Any) -> Array:
        """0 where word i may attend to word j, or -inf. It broadcasts to the scores' shape."""
        xp, visible = array_module(padded.real), padded.real[:, None, None, :]
        if self.causal:
            places = xp.arange(visible.shape[3])
            visible = visible & (places <= places[:, None])
        return xp.where(visible, 0, -xp.inf).astype(dtype)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        heads, d = rng.integers(1, 4, size=2).tolist()
        layer = cls(heads * d, heads, rng, causal=rng.random() < 0.3, dropout=rng.choice([0, 0.2]))
        return layer, (some_sequences(rng, heads * d, rng.integers(2, 5)),)
