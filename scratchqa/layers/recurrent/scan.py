"""An LSTM as a function from sequences to sequences."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.layers.recurrent.lstm import LSTM
from scratchqa.ragged import Ragged


class Scan(Layer):
    """y = the outputs of an LSTM that starts from zeros. Its final state is not used.

    x: Ragged (rows, in_width)   y: Ragged (rows, width)
    """

    float_inputs = (0,)

    def __init__(self, in_width: int, width: int, rng: Generator, reverse: bool = False) -> None:
        self.width = width
        self.lstm = LSTM(in_width, width, rng, reverse)

    def forward(self, x: Ragged) -> tuple[Ragged, tuple[Array, Backward]]:
        zero = array_module(x.values).zeros((len(x), self.width), x.values.dtype)
        (y, _, _), back_lstm = self.lstm(x, zero, zero)
        return y, (zero, back_lstm)

    def backward(self, saved: tuple[Array, Backward], d_y: Ragged) -> Ragged:
        zero, back_lstm = saved
        d_x: Ragged = back_lstm((d_y, zero, zero))[0]  # an unused output has a gradient of zero
        return d_x

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, width = rng.integers(1, 3, size=2)
        return cls(in_width, width, rng, bool(rng.integers(2))), (some_sequences(rng, in_width),)
