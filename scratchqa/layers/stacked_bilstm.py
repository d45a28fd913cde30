"""The encoder of the dual-entailment model."""

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.bilstm import BiLSTM
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.fused_bilstm import FusedBiLSTM
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.ragged import Ragged


class StackedBiLSTM(Layer):
    """h = e + first + second, where first = BiLSTM(e) and second = BiLSTM(first).

    e, h: Ragged (words, width), with an even width: each direction has half

    The sum keeps the word itself in h, beside what its neighbours say about it.
    """

    def __init__(self, width: int, rng: Generator, layers: LayerTable = LIBRARY) -> None:
        self.first, self.second = (
            layers[FusedBiLSTM](width, width // 2, rng)
            if layers.keeps(FusedBiLSTM.replaces)
            else layers[BiLSTM](width, width // 2, rng, layers)
            for _ in range(2)
        )

    def forward(self, e: Ragged) -> tuple[Ragged, tuple[Backward, Backward]]:
        first, back_first = self.first(e)
        second, back_second = self.second(first)
        return e.like(e.values + first.values + second.values), (back_first, back_second)

    def backward(self, saved: tuple[Backward, Backward], d_h: Ragged) -> Ragged:
        back_first, back_second = saved
        # e and first each went two ways: into the sum, and into the next BiLSTM.
        d_first = d_h.like(d_h.values + back_second(d_h).values)
        return d_h.like(d_h.values + back_first(d_first).values)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(2, rng), (some_sequences(rng, 2),)
