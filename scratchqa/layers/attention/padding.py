"""Padding, for the layers that set every word against every other."""

from collections.abc import Iterator, Sequence

import numpy as np

from scratchqa.backend import Array, Indices, array_module, device_of
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import sent

_SHORT = {"cpu": 16, "cuda": 64}  # sequences up to this length are padded together
_STEP = 8  # of self-attention's groups: no sequence is padded by as many rows as this


class Padded:
    """Some sequences of a batch, laid out as (sequences, longest, width), with zeros after each.

    `real` is (sequences, longest), and says which places hold a row.
    """

    def __init__(self, x: Ragged, chosen: Indices, indices: Sequence[Array] = ()) -> None:
        indices = indices or sent(_indices(x, chosen), device_of(x.values))
        self.real, self._places, self._rows = indices

    def read(self, values: Array) -> Array:
        """The chosen sequences' rows of `values`, padded."""
        padded = array_module(values).zeros((self.real.size, values.shape[1]), values.dtype)
        padded[self._places] = values[self._rows]
        return padded.reshape(*self.real.shape, -1)

    def write(self, values: Array, padded: Array) -> None:
        """Put the real rows of `padded` where `read` found them in `values`."""
        values[self._rows] = padded.reshape(self.real.size, -1)[self._places]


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
    groups = np.ceil(x.lengths / _STEP)
    return _padded([(x, np.flatnonzero(groups == n)) for n in np.unique(groups[groups > 0])])


def _padded(groups: list[tuple[Ragged, Indices]]) -> Iterator[Padded]:
    """A `Padded` of each. All their indices go to a GPU in one transfer."""
    device = device_of(groups[0][0].values) if groups else "cpu"
    for group, indices in zip(groups, sent([_indices(*group) for group in groups], device)):
        yield Padded(*group, indices)


def _indices(x: Ragged, chosen: Indices) -> tuple[Array, Indices, Indices]:
    real = np.arange(x.lengths[chosen].max()) < x.lengths[chosen, None]
    return real, np.flatnonzero(real), x.rows(chosen)
