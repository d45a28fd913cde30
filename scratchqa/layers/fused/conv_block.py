"""`ConvBlock` over frozen word vectors, with each distinct word multiplied only once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module, sparse_rows
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.convolution.holistic_conv import HolisticConv, window_rows
from scratchqa.layers.convolution.zero_pad import Padding, ZeroPad
from scratchqa.layers.draw import some_ids
from scratchqa.layers.pooling.max_pool import MaxPool
from scratchqa.ragged import Ragged


class ScaledWords(NamedTuple):
    """Sentences in which word i is [c_1 v ; c_2 v ; ...], with v = vectors[ids[i]], c = scales[i].

    This is data, and gets no gradient.
    """

    vectors: Array  # (distinct words, width)
    ids: Ragged  # (words,)
    scales: Array  # (words, copies)


class Group(NamedTuple):
    mix: Any
    back_pool: Backward
    y: Array
    filled: Array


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
        self.pads, self.convs, self.pool = block.pads, block.convs, block.pool

    def forward(self, words: ScaledWords) -> tuple[Array, tuple[Array, list[Group]]]:
        xp = array_module(words.vectors)
        groups = []
        for pad, conv in zip(self.pads, self.convs):
            window, _, filters = conv.weight.value.shape
            taps = conv.weight.value.reshape(-1, words.vectors.shape[1], filters)
            products = (words.vectors @ taps).reshape(-1, filters)
            mix, rows = _mixing_matrix(words, pad, window)
            largest, back_pool = self.pool(rows.like(mix @ products))
            filled = xp.asarray(rows.lengths[:, None] > 0)  # with no window, there is no bias
            y = xp.tanh(largest + conv.bias.value) * filled
            groups.append(Group(mix, back_pool, y, filled))
        return xp.stack([group.y for group in groups], axis=1), (words.vectors, groups)

    def backward(self, saved: tuple[Array, list[Group]], d_y: Array) -> None:
        vectors, groups = saved
        for index, (conv, group) in enumerate(zip(self.convs, groups)):
            window, in_width, filters = conv.weight.value.shape
            d_largest = d_y[:, index] * group.filled * (1 - group.y * group.y)
            conv.bias.grad += d_largest.sum(axis=0)
            d_products = group.mix.T @ group.back_pool(d_largest).values
            taps = window * in_width // vectors.shape[1]
            d_taps = vectors.T @ d_products.reshape(taps, len(vectors), filters)
            conv.weight.grad += d_taps.reshape(window, in_width, filters)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width, filters, groups, copies = rng.integers(1, 4, size=4)
        padding: Padding = "wide" if rng.integers(2) else "same"
        ids = some_ids(rng, 4)
        scales = rng.normal(size=(len(ids.values), copies))
        block = cls(ConvBlock(copies * width, filters, range(1, groups + 1), padding, rng))
        return block, (ScaledWords(rng.normal(size=(4, width)), ids, scales),)


def _mixing_matrix(words: ScaledWords, pad: ZeroPad, window: int) -> tuple[Any, Ragged]:
    """A row for each window, holding its words' scales in the columns of their products."""
    xp = array_module(words.vectors)
    distinct, copies = len(words.vectors), words.scales.shape[1]
    ids, _ = pad(words.ids)
    scales, _ = pad(words.ids.like(words.scales))  # padding has scale 0, so its id is harmless
    rows = window_rows(ids, window)
    taps = xp.arange(window * copies).reshape(window, copies)
    columns = taps * distinct + ids.values[rows.values][:, :, None]
    entries = np.full(len(rows.values), window * copies)
    values = scales.values[rows.values]
    return sparse_rows(values.ravel(), columns.ravel(), entries, taps.size * distinct), rows
