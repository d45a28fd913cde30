"""Grouped-query attention (Ainslie et al. 2023), with rotary positions, as Llama has it."""

import math
from itertools import accumulate
from types import SimpleNamespace

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.attention.causal_attention import CausalAttention
from scratchqa.layers.attention.key_value_cache import Continuation, KeyValueCache
from scratchqa.layers.basic.projection import Projection
from scratchqa.layers.embeddings.rotary import Rotary
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class GroupedQueryAttention(Layer):
    """Causal self-attention with `heads` heads of queries, but only `groups` of keys and values.

        q, k, v = query(x), key(x), value(x)      each cut into runs of d columns
        y = output(causal attention of rotary(q), rotary(k) and v, its heads side by side)

    x, y: Ragged (tokens, width), where width = heads * d

    Fewer keys and values make the cache smaller. With a `cache`, x is one sequence that goes on
    from the tokens in it; that is for prediction, and has no backward pass. The frequencies of the
    rotary positions fall from 1 towards 1 / theta.
    """

    def __init__(
        self, width: int, heads: int, groups: int, rng: Generator, theta: float = 10_000.0
    ) -> None:
        if width % (2 * heads) or heads % groups:
            raise ValueError(
                f"{heads} heads must have equal, even shares of a width of {width}, and make "
                f"{groups} equal groups."
            )
        self.heads, self.groups, self.d = heads, groups, width // heads
        self.query = Projection(width, width, rng)
        self.key = Projection(width, groups * self.d, rng)
        self.value = Projection(width, groups * self.d, rng)
        self.rotary = Rotary(self.d)
        frequency = 1 / theta ** (np.arange(0, self.d, 2) / self.d)
        self.rotary.frequency = Parameter(frequency.astype(np.float32)).freeze()
        self.attend = CausalAttention()
        self.output = Projection(width, width, rng)

    def forward(
        self, x: Ragged, cache: KeyValueCache | None = None
    ) -> tuple[Ragged, SimpleNamespace]:
        xp, back = array_module(x.values), SimpleNamespace(attend=[])
        q, back.query = self.query(x.values)
        k, back.key = self.key(x.values)
        v, back.value = self.value(x.values)
        turned, back.rotary = self.rotary(self.as_sequences(q, k, x, cache.length if cache else 0))
        (q, k), v = self.as_heads(turned, x), self.split(v)
        mixes = xp.empty_like(q)
        for own in _slices(x):
            keys, values = cache.extended(k, v) if cache else (k[:, own], v[:, own])
            mixes[:, :, own], back_attend = self.attend(q[:, :, own], keys, values)
            back.attend.append(back_attend)
        y, back.output = self.output(self.join(mixes))
        return x.like(y), back

    def backward(self, back: SimpleNamespace, d_y: Ragged) -> Ragged:
        xp = array_module(d_y.values)
        d_mixes = self.grouped(self.split(back.output(d_y.values)))
        d_q, d_k, d_v = map(xp.empty_like, (d_mixes, d_mixes[:, 0], d_mixes[:, 0]))
        for own, back_attend in zip(_slices(d_y), back.attend):
            d_q[:, :, own], d_k[:, own], d_v[:, own] = back_attend(d_mixes[:, :, own])
        d_turned = self.as_sequences(self.join(d_q), self.join(d_k), d_y)
        d_q, d_k = self.as_heads(back.rotary(d_turned), d_y)
        # x was used three times, and the three gradients add.
        d_x = back.query(self.join(d_q)) + back.key(self.join(d_k)) + back.value(self.join(d_v))
        return d_y.like(d_x)

    # The rest only moves numbers about.

    def split(self, rows: Array) -> Array:
        """From (tokens, some heads * d) to (some heads, tokens, d)."""
        return rows.reshape(len(rows), rows.shape[1] // self.d, self.d).swapaxes(0, 1)

    def grouped(self, heads: Array) -> Array:
        """From (heads, tokens, d) to (groups, heads in a group, tokens, d)."""
        return heads.reshape(self.groups, self.heads // self.groups, *heads.shape[1:])

    def join(self, heads: Array) -> Array:
        """The reverse of `split`, whether or not the heads are grouped."""
        count, tokens = math.prod(heads.shape[:-2]), heads.shape[-2]
        return heads.reshape(count, tokens, self.d).swapaxes(0, 1).reshape(tokens, count * self.d)

    def as_sequences(self, q: Array, k: Array, x: Ragged, start: int = 0) -> Ragged:
        """Rotary turns each head alike, so each head of each sequence is a sequence for it."""
        heads = array_module(q).concatenate([self.split(q), self.split(k)])
        return Continuation(heads.reshape(-1, self.d), np.tile(x.lengths, len(heads)), start)

    def as_heads(self, sequences: Ragged, x: Ragged) -> tuple[Array, Array]:
        """From those sequences to the grouped queries, and the keys."""
        heads = sequences.values.reshape(self.heads + self.groups, len(x.values), self.d)
        return self.grouped(heads[: self.heads]), heads[self.heads :]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        groups, heads_in_group = rng.integers(1, 3, size=2).tolist()
        heads = groups * heads_in_group
        width = heads * (2 if heads > 1 else 4)
        return cls(width, heads, groups, rng, theta=10.0), (some_sequences(rng, width, 3),)


def _slices(x: Ragged) -> list[slice]:
    """The rows of each sequence that has any."""
    lengths = x.lengths.tolist()
    return [slice(end - n, end) for n, end in zip(lengths, accumulate(lengths)) if n]
