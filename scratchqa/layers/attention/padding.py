"""Padding, for the layers that set every word against every other."""

from collections.abc import Iterator, Sequence

import numpy as np

from scratchqa.backend import Array, Indices, device_of
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import sent

_SHORT = {"cpu": 16, "cuda": 64}  # sequences up to this length are padded together
_STEP = {"cpu": 8, "cuda": 128}  # self-attention pads no sequence by as many rows as this
_SCORES = {"cpu": 1 << 15, "cuda": 1 << 24}  # for one head of a group; the CPU's stay in its cache


class Padded:
    """Some sequences of a batch, laid out as (sequences, longest, width), with zeros after each.

    `real` is (sequences, longest), and says which places hold a row.
    """

    def __init__(self, x: Ragged, chosen: Indices, indices: Sequence[Array] = ()) -> None:
        indices = indices or sent(_indices(x, chosen), device_of(x.values))
        self.real, self._places, self._rows, self._sources, self._gaps = indices

    def read(self, values: Array) -> Array:
        """The chosen sequences' rows of `values`, padded."""
        padded = values.take(self._sources, axis=0)
        padded[self._gaps] = 0
        return padded.reshape(*self.real.shape, -1)

    def write(self, values: Array, padded: Array) -> None:
        """Put the real rows of `padded` where `read` found them in `values`."""
        values[self._rows] = padded.reshape(self.real.size, -1).take(self._places, axis=0)


def padded_pairs(a: Ragged, b: Ragged) -> Iterator[tuple[Padded, Padded]]:
    """The pairs (a[s], b[s]) in which neither is empty, in groups of like lengths.

    Padded all together, one long pair would make every pair as costly as itself.
    """
    filled = np.flatnonzero(a.lengths * b.lengths)
    short = _SHORT[device_of(a.values)]
    size_a, size_b = (np.ceil(np.log2(np.maximum(x.lengths[filled], short))) for x in (a, b))
    groups = 64 * size_a + size_b
    sides = _padded([(x, filled[groups == n]) for n in np.unique(groups) for x in (a, b)])
    return zip(sides, sides)  # two at a time


def padded_groups(x: Ragged) -> Iterator[Padded]:
    """The sequences that are not empty, in groups of like lengths."""
    device = device_of(x.values)
    classes, groups = np.ceil(x.lengths / _STEP[device]), []
    for alike in (np.flatnonzero(classes == n) for n in np.unique(classes[classes > 0])):
        most = max(_SCORES[device] // x.lengths[alike].max() ** 2, 1)
        groups += [(x, alike[start : start + most]) for start in range(0, len(alike), most)]
    return _padded(groups)


def _padded(groups: list[tuple[Ragged, Indices]]) -> Iterator[Padded]:
    """A `Padded` of each. All their indices go to a GPU in one transfer."""
    device = device_of(groups[0][0].values) if groups else "cpu"
    for group, indices in zip(groups, sent([_indices(*group) for group in groups], device)):
        yield Padded(*group, indices)


def _indices(x: Ragged, chosen: Indices) -> tuple[Array, ...]:
    """`real`; the real places and their rows; a row to read for every place; the other places."""
    real = np.arange(x.lengths[chosen].max()) < x.lengths[chosen, None]
    places, rows, sources = np.flatnonzero(real), x.rows(chosen), np.zeros(real.size, np.int64)
    sources[places] = rows
    return real, places, rows, sources, np.flatnonzero(~real)
