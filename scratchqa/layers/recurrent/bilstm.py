"""Two LSTMs that read the same words from opposite ends."""

from numpy.random import Generator

from scratchqa.backend import array_module
from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.layers.recurrent.scan import Scan
from scratchqa.ragged import Ragged


class BiLSTM(Layer):
    """y_t = [what one LSTM made of x_1..x_t ; what the other made of x_n..x_t].

    x: Ragged (rows, in_width)   y: Ragged (rows, 2 width)
    """

    def __init__(self, in_width: int, width: int, rng: Generator) -> None:
        self.onward = Scan(in_width, width, rng, False)
        self.reverse = Scan(in_width, width, rng, True)

    def forward(self, x: Ragged) -> tuple[Ragged, tuple[Backward, Backward]]:
        onward, back_onward = self.onward(x)
        reverse, back_reverse = self.reverse(x)
        y = array_module(x.values).concatenate([onward.values, reverse.values], axis=1)
        return x.like(y), (back_onward, back_reverse)

    def backward(self, saved: tuple[Backward, Backward], d_y: Ragged) -> Ragged:
        back_onward, back_reverse = saved
        d_onward, d_reverse = map(d_y.like, array_module(d_y.values).split(d_y.values, 2, axis=1))
        d_x: Ragged = back_reverse(d_reverse) + back_onward(d_onward)
        return d_x

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, width = rng.integers(1, 3, size=2)
        return cls(in_width, width, rng), (some_sequences(rng, in_width),)
