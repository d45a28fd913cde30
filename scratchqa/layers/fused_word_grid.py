"""`WordGrid`, computed only where there are words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.conv2d import Conv2D
from scratchqa.layers.interaction import Interaction, on_grid
from scratchqa.layers.max_pool2d import MaxPool2D
from scratchqa.layers.word_grid import WordGrid, WordPairs, some_grid
from scratchqa.layers.zero_pad import margins
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    places: tuple[Array, ...]
    patches: Array
    rivals: Array
    largest: Array


class FusedWordGrid(Layer):
    """The same y as `WordGrid`, from the same parameters, many times faster.

    Sentences are short, so most of the grid is zeros, where a tile comes to just the bias. Each
    other tile depends on one patch of the grid, and all of its windows are one product of that
    patch with shifted copies of the filters. Patches are read from the dot products of the
    distinct words, and the grid is never built.
    """

    replaces = (WordGrid, Interaction, Conv2D, MaxPool2D)

    def __init__(self, tiles: int, pool: int, window: int, filters: int, rng: Generator) -> None:
        self.tiles = tiles
        self.pool = pool
        self.filters = filters
        self.side = pool + window - 1  # of a patch
        self.conv = Conv2D(1, filters, window, rng, 1, margins(window, "same"))
        # pixels[p, t] is the pixel of a patch that tap t reads, for the tile's p-th window.
        windows, taps = (np.add.outer(self.side * np.arange(n), range(n)) for n in (pool, window))
        self.pixels = np.add.outer(windows.ravel(), taps.ravel())

    def forward(self, pairs: WordPairs) -> tuple[Array, Saved]:
        xp = array_module(pairs.vectors)
        (rows, live_rows), (columns, live_columns) = self._strips(pairs.a), self._strips(pairs.b)
        live = np.nonzero(live_rows[:, :, None] & live_columns[:, None, :])
        pair, row, column = places = tuple(map(xp.asarray, live))
        vectors = xp.pad(pairs.vectors, [(1, 0), (0, 0)])  # number 0 is "no word"
        dots = vectors @ vectors.T
        # The many live tiles go on the last axis, where NumPy's loops are long and quick.
        pixels = len(dots) * rows[:, None, pair, row] + columns[None, :, pair, column]
        patches = dots.take(pixels).reshape(self.side**2, -1)
        rivals = (self._shifted_filters() @ patches).reshape(self.pool**2, self.filters, -1)
        largest = rivals.max(axis=0)
        y = xp.zeros((len(pairs.a), self.tiles, self.tiles, self.filters), dots.dtype)
        y[places] = largest.T
        y += self.conv.bias.value
        return y, Saved(places, patches, rivals, largest)

    def backward(self, saved: Saved, d_y: Array) -> None:
        xp, (places, patches, rivals, largest) = array_module(d_y), saved
        self.conv.bias.grad += d_y.reshape(-1, self.filters).sum(axis=0)
        d_largest = xp.ascontiguousarray(d_y[places].T)
        d_rivals = xp.empty_like(rivals)
        for rival, d_rival in zip(rivals, d_rivals):
            xp.multiply(d_largest, rival == largest, out=d_rival)
            d_largest -= d_rival  # the first of tied windows leaves nothing for the others
        d_shifted = d_rivals.reshape(self.pool**2 * self.filters, -1) @ patches.T
        d_copies = d_shifted.reshape(self.pool**2, self.filters, -1)[self._taps(xp)]
        self.conv.weight.grad += d_copies.sum(axis=0).reshape(self.conv.weight.value.shape)

    def _strips(self, ids: Ragged) -> tuple[Array, Array]:
        """The words along one edge of each patch, (side, pairs, tiles), and whether it has any."""
        xp, starts = array_module(ids.values), self.pool * np.arange(self.tiles)
        words = on_grid(ids.like(ids.values + 1), self.tiles * self.pool)
        padded = xp.pad(words, [(0, 0), self.conv.margins])
        strips = xp.stack([padded[:, k :: self.pool][:, : self.tiles] for k in range(self.side)])
        return strips, starts - self.conv.margins[0] < ids.lengths[:, None]

    def _shifted_filters(self) -> Array:
        """For each window of a tile, the filters at its place in a patch, among zeros."""
        weight = self.conv.weight.value
        xp = array_module(weight)
        shifted = xp.zeros((self.pool**2, self.filters, self.side**2), weight.dtype)
        shifted[self._taps(xp)] = weight.reshape(-1, self.filters)
        return shifted.reshape(-1, self.side**2)

    def _taps(self, xp: Any) -> tuple[Array, slice, Array]:
        """Where those filters are: an index that gives (windows, taps, filters)."""
        return xp.arange(self.pool**2)[:, None], slice(None), xp.asarray(self.pixels)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        sizes, pairs = some_grid(rng)
        return cls(*sizes, rng), (pairs,)
