"""The matching merge: how well is each word covered by its counterpart?"""

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.activations import ReLU
from scratchqa.layers.chain import Chain
from scratchqa.layers.compare import Compare
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.linear import Linear
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.ragged import Ragged


class Merge(Layer):
    """m_i = relu([h_i ; a_i ; h_i - a_i ; h_i * a_i] W + b).

    h, a, m: Ragged (words, width)
    """

    def __init__(self, width: int, rng: Generator, layers: LayerTable = LIBRARY) -> None:
        self.compare = layers[Compare]()
        self.dense = layers[Chain](layers[Linear](4 * width, width, rng), layers[ReLU]())

    def forward(self, h: Ragged, a: Ragged) -> tuple[Ragged, tuple[Backward, Backward]]:
        compared, back_compare = self.compare(h.values, a.values)
        m, back_dense = self.dense(compared)
        return h.like(m), (back_compare, back_dense)

    def backward(self, saved: tuple[Backward, Backward], d_m: Ragged) -> tuple[Ragged, Ragged]:
        back_compare, back_dense = saved
        d_h, d_a = back_compare(back_dense(d_m.values))
        return d_m.like(d_h), d_m.like(d_a)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = rng.integers(2, 4)
        h = some_sequences(rng, width)
        return cls(int(width), rng), (h, h.like(rng.normal(size=h.values.shape)))
