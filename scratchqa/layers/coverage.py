"""Is all that one sentence says covered by another? Steps 3 and 4 of the dual-entailment model."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.chain import Chain
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.dropout import Dropout
from scratchqa.layers.each_row import EachRow
from scratchqa.layers.fused_merge import FusedMerge
from scratchqa.layers.last_step import LastStep
from scratchqa.layers.mean_alignment import MeanAlignment
from scratchqa.layers.merge import Merge
from scratchqa.layers.scan import Scan
from scratchqa.layers.soft_alignment import SoftAlignment
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    back_align: Backward
    back_merge: Backward
    back_scan: Backward


class Coverage(Layer):
    """Align each word of h with `other`, merge it with its counterpart, and scan the results.

    h, other: Ragged (words, width)   y: (sequences, width), the scan's last output
    """

    def __init__(
        self,
        width: int,
        alignment: bool,
        dropout: float,
        rng: Generator,
        layers: LayerTable = LIBRARY,
    ) -> None:
        self.align = layers[SoftAlignment]() if alignment else layers[MeanAlignment](layers)
        fused = layers.keeps(FusedMerge.replaces)
        self.merge = layers[FusedMerge](width, rng) if fused else layers[Merge](width, rng, layers)
        self.scan = layers[Chain](
            layers[EachRow](layers[Dropout](dropout, rng)),
            layers[Scan](width, width, rng, False, layers),
            layers[LastStep](),
        )

    def forward(self, h: Ragged, other: Ragged) -> tuple[Array, Saved]:
        a, back_align = self.align(h, other)
        m, back_merge = self.merge(h, a)
        y, back_scan = self.scan(m)
        return y, Saved(back_align, back_merge, back_scan)

    def backward(self, saved: Saved, d_y: Array) -> tuple[Ragged, Ragged]:
        d_m = saved.back_scan(d_y)
        d_h_merged, d_a = saved.back_merge(d_m)
        d_h_aligned, d_other = saved.back_align(d_a)
        return d_a.like(d_h_merged.values + d_h_aligned.values), d_other

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pairs = rng.integers(1, 4)
        layer = cls(2, not rng.integers(3), 0.0, rng)
        return layer, (some_sequences(rng, 2, pairs), some_sequences(rng, 2, pairs))
