"""Side information of several kinds, brought to one width."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.linear import Linear
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.ragged import Ragged


class SideItems(Layer):
    """e = each document's items, kind after kind, where an item x of kind k becomes x W_k + b_k.

    kinds: for each kind, Ragged (items, that kind's width)   e: Ragged (all items, width)

    Each has one sequence for each document, which is empty if it has no item of that kind.
    """

    def __init__(
        self, widths: Sequence[int], width: int, rng: Generator, layers: LayerTable = LIBRARY
    ) -> None:
        self.maps = [layers[Linear](in_width, width, rng) for in_width in widths]

    def forward(self, *kinds: Ragged) -> tuple[Ragged, tuple[Array, list[tuple[Ragged, Backward]]]]:
        xp = array_module(kinds[0].values)
        mapped, backs = zip(*(linear(kind.values) for linear, kind in zip(self.maps, kinds)))
        owners = np.concatenate([kind.owners for kind in kinds])
        by_document = xp.asarray(np.argsort(owners, kind="stable"))
        e = Ragged(xp.concatenate(mapped)[by_document], sum(kind.lengths for kind in kinds))
        return e, (by_document, list(zip(kinds, backs)))

    def backward(
        self, saved: tuple[Array, list[tuple[Ragged, Backward]]], d_e: Ragged
    ) -> tuple[Ragged, ...]:
        by_document, calls = saved
        xp = array_module(d_e.values)
        d_mapped = xp.empty_like(d_e.values)
        d_mapped[by_document] = d_e.values
        cuts = np.cumsum([len(kind.values) for kind, _ in calls])[:-1].tolist()
        return tuple(kind.like(back(d)) for (kind, back), d in zip(calls, xp.split(d_mapped, cuts)))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        documents, width, *widths = rng.integers(1, 4, size=rng.integers(3, 6))
        return cls(widths, width, rng), tuple(some_sequences(rng, w, documents) for w in widths)
