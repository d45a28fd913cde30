"""`ConvBlock` with each distinct word multiplied only once, and no padding multiplied at all."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module, device_of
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


class Saved(NamedTuple):
    vectors: Array
    mix: Any
    winners: list[Array]  # for each bucket, places among all windows' values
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

    def forward(self, words: ScaledWords) -> tuple[Array, Saved]:
        vectors, ids, scales = words
        xp, device, width = array_module(vectors), device_of(vectors), vectors.shape[1]
        spans = [(len(c.weight.value), p.left, p.right) for c, p in zip(self.convs, self.pads)]
        windows = sent(windows_of(ids.lengths, np.array(spans), scales.shape[1], device), device)
        weights = xp.concatenate([_by_tap(c.weight.value, width) for c in self.convs], axis=1)
        _, taps, filters = weights.shape
        products = (vectors @ weights.reshape(width, -1)).reshape(-1, filters)  # word by word

        values = scales.take(windows.words, axis=0).reshape(-1)
        columns = ((taps * ids.values)[windows.words, None] + windows.taps).reshape(-1)
        mix = sparse_rows(values, columns, windows.counts.entries, len(products), windows.owners)
        largest, winners = _pooled(mix @ products, windows)

        bias = xp.stack([conv.bias.value for conv in self.convs])  # (groups, filters)
        y = xp.tanh(largest.reshape(-1, *bias.shape) + bias) * windows.filled
        return y, Saved(vectors, mix, winners, y, windows)

    def backward(self, saved: Saved, d_y: Array) -> None:
        vectors, mix, winners, y, windows = saved
        xp, (words, width), filters = array_module(y), vectors.shape, y.shape[2]
        d_largest = d_y * windows.filled * (1 - y * y)
        d_sums = xp.zeros((mix.shape[0], filters), y.dtype)
        d_winners = d_largest.reshape(-1, filters)[windows.order]
        d_sums.reshape(-1)[xp.concatenate(winners)] = d_winners.reshape(-1)

        grads = [_by_tap(conv.weight.grad, width) for conv in self.convs]
        taps = sum(grad.shape[1] for grad in grads)
        d_products = (mix.T @ d_sums).reshape(words, taps * filters)
        d_weights = (vectors.T @ d_products).reshape(width, taps, filters)
        for conv, grad, d_bias in zip(self.convs, grads, d_largest.sum(axis=0)):
            conv.bias.grad += d_bias
            grad += d_weights[:, : grad.shape[1]]
            d_weights = d_weights[:, grad.shape[1] :]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, groups, copies = rng.integers(1, 4, size=4)
        padding: Padding = "wide" if rng.integers(2) else "same"
        ids = some_ids(rng, 4)
        scales = rng.normal(size=(len(ids.values), copies))
        block = cls(ConvBlock(copies * width, filters, range(1, groups + 1), padding, rng))
        return block, (ScaledWords(rng.normal(size=(4, width)), ids, scales),)


def _by_tap(weight: Array, width: int) -> Array:
    """A view of a convolution's weights: (width, window * copies, filters)."""
    return weight.reshape(-1, width, weight.shape[2]).swapaxes(0, 1)


def _pooled(sums: Array, windows: Windows) -> tuple[Array, list[Array]]:
    """The largest sum of each run and filter, and bucket by bucket, the places of those."""
    xp, filters = array_module(sums), sums.shape[1]
    sums[windows.padding] = -xp.inf
    largest, winners = [], []
    for first, longest, runs in windows.counts.buckets:
        bucket = sums[first : first + longest * runs].reshape(longest, runs * filters)
        values, positions = max_and_argmax(bucket)
        largest.append(values)
        firsts = xp.arange(first * filters, (first + runs) * filters)
        winners.append(firsts + xp.multiply(positions, runs * filters, dtype=int))
    return xp.concatenate(largest).reshape(-1, filters).take(windows.ranks, axis=0), winners
