"""`ConvBlock` with each distinct word multiplied only once, and no padding multiplied at all."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, array_module, device_of
from scratchqa.functions import max_and_argmax
from scratchqa.layer import Case, Layer
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.convolution.holistic_conv import HolisticConv
from scratchqa.layers.convolution.zero_pad import Padding, ZeroPad
from scratchqa.layers.fused.sparse_rows import sparse_rows
from scratchqa.layers.fused.windows import Windows, windows_of
from scratchqa.layers.pooling.max_pool import MaxPool
from scratchqa.layers.random_arrays import some_ids
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import sent
from scratchqa.utils.threads import halves, side_by_side


class ScaledWords(NamedTuple):
    """Sentences in which word i is [c_1 v ; c_2 v ; ...], with v = vectors[ids[i]], c = scales[i].

    This is data, and gets no gradient.
    """

    vectors: Array  # (distinct words, width)
    ids: Ragged  # (words,)
    scales: Array  # (words, copies)

    @classmethod
    def plain(cls, vectors: Array, ids: Ragged) -> "ScaledWords":
        """Each word once, as it is."""
        return cls(vectors, ids, array_module(vectors).ones((len(ids.values), 1), vectors.dtype))


class Part(NamedTuple):
    """What is kept of the work on some of the filters."""

    filters: slice
    taps: Array
    winners: list[Array]  # for each bucket, places among all windows' values
    largest: Array  # (runs, filters)


class Saved(NamedTuple):
    vectors: Array
    mix: Any
    parts: list[Part]
    y: Array
    windows: Windows


class FusedConvBlock(Layer):
    """The same y as `ConvBlock`, from the same parameters, several times faster.

    words: ScaledWords   y: (sentences, groups, filters)

    A window's sum is sum_k sum_c scales[i + k, c] (vectors[ids[i + k]] W[k, c]). The product in
    brackets depends on the word but not on its place, so it is taken once for each distinct
    word. A sparse matrix then picks, scales and adds the products of each window. The bias and
    tanh keep the order of a column's values, so they can wait until pooling has left only one.
    """

    replaces = (ConvBlock, ZeroPad, HolisticConv, MaxPool)

    def __init__(self, block: ConvBlock) -> None:
        self.pads, self.convs = block.pads, block.convs

    def forward(self, words: ScaledWords, windows: Windows | None = None) -> tuple[Array, Saved]:
        vectors, ids, scales = words
        xp, device = array_module(vectors), device_of(vectors)
        windows = windows or sent(self.windows(ids.lengths, scales.shape[1], device), device)
        taps = scales.shape[1] * sum(len(conv.weight.value) for conv in self.convs)
        values = scales.take(windows.words, axis=0).reshape(-1)
        columns = ((taps * ids.values)[windows.words, None] + windows.taps).reshape(-1)
        sizes = windows.counts.entries
        mix = sparse_rows(values, columns, sizes, len(vectors) * taps, windows.owners)
        bias = xp.stack([conv.bias.value for conv in self.convs])  # (groups, filters)
        parts = side_by_side(partial(self._pooled, vectors, mix, windows), halves(bias.shape[1]))
        largest = xp.concatenate([part.largest for part in parts], axis=1)
        y = xp.tanh(largest.reshape(-1, *bias.shape) + bias) * windows.filled
        return y, Saved(vectors, mix, parts, y, windows)

    def backward(self, saved: Saved, d_y: Array) -> None:
        self.d_products(saved, d_y)

    def d_products(self, saved: Saved, d_y: Array) -> list[Array]:
        """Add to the parameters' gradients. Returns that of each part's products."""
        d_largest = d_y * saved.windows.filled * (1 - saved.y * saved.y)
        for conv, d_bias in zip(self.convs, d_largest.sum(axis=0)):
            conv.bias.grad += d_bias
        grads = [conv.weight.grad for conv in self.convs]  # made here, and not by both threads
        return side_by_side(partial(_pooled_backward, saved, grads, d_largest), saved.parts)

    def _pooled(self, vectors: Array, mix: Any, windows: Windows, filters: slice) -> Part:
        xp, width, count = array_module(vectors), vectors.shape[1], filters.stop - filters.start
        each = [_by_tap(conv.weight.value, width, filters) for conv in self.convs]
        taps = xp.concatenate(each, axis=1).reshape(width, -1)
        found = mix @ (vectors @ taps).reshape(-1, count)
        found[windows.padding] = -xp.inf
        largest, winners = [], []
        for first, longest, runs in windows.counts.buckets:
            bucket = found[first : first + longest * runs].reshape(longest, runs * count)
            values, positions = max_and_argmax(bucket)
            largest.append(values)
            firsts = xp.arange(first * count, (first + runs) * count)
            winners.append(firsts + xp.multiply(positions, runs * count, dtype=int))
        by_run = xp.concatenate(largest).reshape(-1, count).take(windows.ranks, axis=0)
        return Part(filters, taps, winners, by_run)

    def windows(self, lengths: Indices, copies: int, device: str) -> Windows:
        """The indices for sentences of these lengths, still on the host."""
        spans = [(len(c.weight.value), p.left, p.right) for c, p in zip(self.convs, self.pads)]
        return windows_of(lengths, np.array(spans), copies, device)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, groups, copies = rng.integers(1, 4, size=4)
        padding: Padding = "wide" if rng.integers(2) else "same"
        ids = some_ids(rng, 4)
        scales = rng.normal(size=(len(ids.values), copies))
        block = cls(ConvBlock(copies * width, filters, range(1, groups + 1), padding, rng))
        return block, (ScaledWords(rng.normal(size=(4, width)), ids, scales),)


def _by_tap(weight: Array, width: int, filters: slice) -> Array:
    """A view of some filters: (width, window * copies, filters)."""
    return weight.reshape(-1, width, weight.shape[2])[:, :, filters].swapaxes(0, 1)


def _pooled_backward(saved: Saved, grads: list[Array], d_largest: Array, part: Part) -> Array:
    xp, (words, width), count = array_module(d_largest), saved.vectors.shape, part.largest.shape[1]
    d_winners = d_largest.reshape(-1, d_largest.shape[2])[saved.windows.order, part.filters]
    d_found = xp.zeros((saved.mix.shape[0], count), d_largest.dtype)
    d_found.reshape(-1)[xp.concatenate(part.winners)] = d_winners.reshape(-1)
    d_products = (saved.mix.T @ d_found).reshape(words, part.taps.shape[1])
    d_taps = (saved.vectors.T @ d_products).reshape(width, -1, count)
    for grad in grads:
        own = _by_tap(grad, width, part.filters)
        own += d_taps[:, : own.shape[1]]
        d_taps = d_taps[:, own.shape[1] :]
    return d_products
