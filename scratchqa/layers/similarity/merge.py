"""The matching merge: how well is each word covered by its counterpart?"""

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.activations import ReLU
from scratchqa.layers.basic.chain import Chain
from scratchqa.layers.basic.linear import Linear
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.layers.similarity.compare import Compare
from scratchqa.ragged import Ragged


class Merge(Layer):
    """m_i = relu([h_i ; a_i ; h_i - a_i ; h_i * a_i] W + b).

    h, a, m: Ragged (words, width)
    """

    def __init__(self, width: int, rng: Generator) -> None:
        self.compare = Compare()
        self.dense = Chain(Linear(4 * width, width, rng), ReLU())

    def forward(self, h: Ragged, a: Ragged) -> tuple[Ragged, tuple[Backward, Backward]]:
        compared, back_compare = self.compare(h, a)
        m, back_dense = self.dense(compared)
        return m, (back_compare, back_dense)

    def backward(self, saved: tuple[Backward, Backward], d_m: Ragged) -> tuple[Ragged, Ragged]:
        back_compare, back_dense = saved
        d_h, d_a = back_compare(back_dense(d_m))
        return d_h, d_a

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = rng.integers(2, 4)
        h = some_sequences(rng, width)
        return cls(int(width), rng), (h, h.like(rng.normal(size=h.values.shape)))
