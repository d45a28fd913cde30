"""The gated feed-forward layer, which is also called SwiGLU (Shazeer 2020)."""

from types import SimpleNamespace

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.layer import Case, Layer
from scratchqa.layers.basic.activations import SiLU
from scratchqa.layers.basic.projection import Projection


class GatedFeedForward(Layer):
    """y = narrow(SiLU(gate(x)) * widen(x)).

    x, y: (rows, width)   gate(x), widen(x): (rows, hidden)
    It takes any number of leading axes.

    One projection says what to write, and the other how much of each entry to let through.
    """

    row_wise = True

    def __init__(self, width: int, hidden: int, rng: Generator) -> None:
        self.gate = Projection(width, hidden, rng)
        self.activation = SiLU()
        self.widen = Projection(width, hidden, rng)
        self.narrow = Projection(hidden, width, rng)

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array, SimpleNamespace]]:
        back = SimpleNamespace()
        logits, back.gate = self.gate(x)
        gates, back.activation = self.activation(logits)
        content, back.widen = self.widen(x)
        y, back.narrow = self.narrow(gates * content)
        return y, (gates, content, back)

    def backward(self, saved: tuple[Array, Array, SimpleNamespace], d_y: Array) -> Array:
        gates, content, back = saved
        d_product = back.narrow(d_y)  # each factor's gradient is this, times the other factor
        return back.widen(d_product * gates) + back.gate(back.activation(d_product * content))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width, hidden = rng.integers(1, 5, size=3)
        return cls(width, hidden, rng), (rng.normal(size=(rows, width)),)
