"""MT-hCNN's `WordGrid` for frozen word vectors, computed only where there are words."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module, device_of
from scratchqa.functions import max_and_argmax
from scratchqa.layer import Case, Layer
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.convolution.conv2d import Conv2D
from scratchqa.layers.convolution.zero_pad import pad_widths
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.pooling.max_pool2d import MaxPool2D
from scratchqa.layers.random_arrays import some_ids, some_words
from scratchqa.layers.similarity.interaction import Interaction
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import sent


class Tiles(NamedTuple):
    """The indices of the live tiles, which are those whose patch has any word."""

    strips: tuple[Array, Array]  # of a and of b: the words along each patch's edge, counted from 1
    live: tuple[Array, Array]  # for each live tile, its column in each of those
    places: Array  # and its number among all tiles
    windows: Array  # the numbers of one tile's windows, as a column
    pixels: Array  # for each of those, the pixel of a patch that each tap reads


class Saved(NamedTuple):
    tiles: Tiles
    patches: Array  # (pixels of a patch, live tiles)
    winners: Array


class FusedWordGrid(Layer):
    """The same y as `WordGrid`, from the same parameters, many times faster.

    Sentences are short, so most of the grid is zeros, where a tile comes to just the bias. Each
    other tile depends on one patch of the grid, and all of its windows are one product of that
    patch with shifted copies of the filters. Patches are read from the dot products of the
    distinct words, and the grid is never built.
    """

    replaces = (Gather, Interaction, Conv2D, MaxPool2D)

    def __init__(
        self, words: WordEmbedding, scale: float, size: int, conv: Conv2D, pool: int
    ) -> None:
        self.words = words
        self.scale = scale
        self.conv = conv
        self.tiles, self.pool = size // pool, pool
        window, _, _, self.filters = conv.weight.value.shape
        self.side = pool + window - 1  # of a patch
        # pixels[p, t] is the pixel of a patch that tap t reads, for the tile's p-th window.
        windows, taps = (np.add.outer(self.side * np.arange(n), range(n)) for n in (pool, window))
        self.pixels = np.add.outer(windows.ravel(), taps.ravel())

    def forward(self, pieces: Ragged, a: Ragged, b: Ragged) -> tuple[Array, Saved]:
        xp, bias = array_module(pieces.values), self.conv.bias.value
        tiles = sent(self._tiles(a, b), device_of(pieces.values))
        patches = self._patches(self.words(pieces)[0], a, b, tiles)
        found = self._shifted_filters(tiles) @ patches
        largest, winners = max_and_argmax(found.reshape(self.pool**2, self.filters, -1))
        y = xp.zeros((len(a) * self.tiles**2, self.filters), bias.dtype)
        y[tiles.places] = largest.T
        rows = y.reshape(len(a), self.tiles**2 * self.filters)
        rows += xp.tile(bias, self.tiles**2)
        return y.reshape(len(a), self.tiles, self.tiles, self.filters), Saved(
            tiles, patches, winners
        )

    def backward(self, saved: Saved, d_y: Array) -> tuple[None, None, None]:
        xp, (tiles, patches, winners), windows = array_module(d_y), saved, self.pool**2
        self.conv.bias.grad += d_y.sum(axis=0).sum(axis=(0, 1))
        d_live = d_y.reshape(-1, self.filters).take(tiles.places, axis=0)
        d_found = xp.zeros((windows * self.filters, len(d_live)), patches.dtype)
        places = winners.astype(int) * winners.size + xp.arange(winners.size).reshape(winners.shape)
        d_found.reshape(-1)[places] = d_live.T
        d_copies = (d_found @ patches.T).reshape(windows, self.filters, -1)[_taps(tiles)]
        self.conv.weight.grad += d_copies.sum(axis=0).reshape(self.conv.weight.value.shape)
        return None, None, None

    def _tiles(self, a: Ragged, b: Ragged) -> Tiles:
        """The indices for sentences of these lengths, still on the host."""
        pair, row, column = np.nonzero(self._live(a)[:, :, None] & self._live(b)[:, None, :])
        of_a, of_b = self.tiles * pair + row, self.tiles * pair + column
        strips, windows = (self._strips(a), self._strips(b)), np.arange(self.pool**2)[:, None]
        return Tiles(strips, (of_a, of_b), self.tiles * of_a + column, windows, self.pixels)

    def _patches(self, vectors: Array, a: Ragged, b: Ragged, tiles: Tiles) -> Array:
        """What the filters read: (pixels of a patch, live tiles)."""
        xp = array_module(vectors)
        seen = xp.pad(self.scale * vectors, [(1, 0), (0, 0)])  # 0 is "no word"
        dots = seen @ seen.T
        # The many live tiles go on the last axis, where NumPy's loops are long and quick.
        rows, columns = (
            xp.pad(ids.values + 1, (1, 0)).take(strips).take(live, axis=1)
            for ids, strips, live in zip((a, b), tiles.strips, tiles.live)
        )
        rows *= len(dots)
        return dots.take(rows[:, None] + columns).reshape(self.side**2, -1)

    def _live(self, ids: Ragged) -> Array:
        """Whether each patch along one side has any word: (pairs, tiles)."""
        return self.pool * np.arange(self.tiles) - self.conv.padding[0] < ids.lengths[:, None]

    def _strips(self, ids: Ragged) -> Array:
        """The words along one edge of each of those patches: (side, pairs * tiles)."""
        starts = self.pool * np.arange(self.tiles)
        place = np.add.outer(np.arange(self.side) - self.conv.padding[0], starts)[:, None]
        real = (place >= 0) & (place < np.minimum(ids.lengths, self.tiles * self.pool)[:, None])
        return (real * (1 + ids.starts[:, None] + place)).reshape(self.side, -1)

    def _shifted_filters(self, tiles: Tiles) -> Array:
        """For each window of a tile, the filters at its place in a patch, among zeros."""
        weight = self.conv.weight.value
        shifted = array_module(weight).zeros(
            (self.pool**2, self.filters, self.side**2), weight.dtype
        )
        shifted[_taps(tiles)] = weight.reshape(-1, self.filters)
        return shifted.reshape(-1, self.side**2)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        tiles, window, filters, pairs = rng.integers((1, 2, 1, 1), (4, 5, 4, 4)).tolist()
        table, pieces = some_words(rng, 3)
        conv = Conv2D(1, filters, window, rng, 1, pad_widths(window, "same"))
        a, b = (some_ids(rng, len(pieces), pairs) for _ in range(2))
        return cls(WordEmbedding(table), 0.5, 2 * tiles, conv, 2), (pieces, a, b)


def _taps(tiles: Tiles) -> tuple[Array, slice, Array]:
    """Where the shifted filters are: an index that gives (windows, taps, filters)."""
    return tiles.windows, slice(None), tiles.pixels
