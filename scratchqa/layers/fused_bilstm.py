"""`BiLSTM`, with both directions in one loop."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module, transposed
from scratchqa.layer import Case, Layer
from scratchqa.layers.bilstm import BiLSTM
from scratchqa.layers.draw import some_sequences
from scratchqa.layers.lstm import LSTM, Gates, back_through_time, over_gates, through_time
from scratchqa.layers.scan import Scan
from scratchqa.layers.schedule import Schedule
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    plans: tuple[Schedule, Schedule]
    inputs: Array
    h: Array
    c: Array
    gates: list[Gates]


class FusedBiLSTM(Layer):
    """The same y as `BiLSTM`, from the same parameters, in half as many steps.

    Read from either end, a batch has the same number of sequences running at step t. So the two
    tapes can be stacked along a new axis, and filled together.
    """

    replaces = (BiLSTM, Scan, LSTM)

    def __init__(self, in_width: int, width: int, rng: Generator) -> None:
        self.onward = Scan(in_width, width, rng, reverse=False)
        self.reverse = Scan(in_width, width, rng, reverse=True)

    def forward(self, x: Ragged) -> tuple[Ragged, Saved]:
        xp = array_module(x.values)
        onward, reverse = plans = Schedule(x, reverse=False), Schedule(x, reverse=True)
        inputs = x.values[xp.stack([onward.rows, reverse.rows])]
        x_w = inputs @ self._both("weight")
        x_w += self._both("bias")
        h, c = xp.zeros((2, 2, onward.size, self.onward.width), x_w.dtype)
        gates = through_time(onward.steps, x_w, self._both("recurrent"), h, c)
        y = xp.concatenate([h[0][onward.slots], h[1][reverse.slots]], axis=1)
        return x.like(y), Saved(plans, inputs, h, c, gates)

    def backward(self, saved: Saved, d_y: Ragged) -> Ragged:
        xp = array_module(d_y.values)
        (onward, reverse), inputs, h, c, gates = saved
        d_h, d_c = xp.zeros((2, *h.shape), h.dtype)
        d_h[0, onward.slots], d_h[1, reverse.slots] = xp.split(d_y.values, 2, axis=1)
        d_z = back_through_time(onward.steps, gates, self._both("recurrent"), c, d_h, d_c)
        for side, lstm in enumerate([self.onward.lstm, self.reverse.lstm]):
            lstm.recurrent.grad += h[side][onward.previous].T @ d_z[:, side]
            lstm.bias.grad += d_z[:, side].sum(axis=1, keepdims=True)
            lstm.weight.grad += inputs[side].T @ d_z[:, side]
        d_inputs = over_gates(d_z, transposed(self._both("weight")))
        return d_y.like(d_inputs[0, onward.slots] + d_inputs[1, reverse.slots])

    def _both(self, name: str) -> Array:
        """One parameter of both LSTMs: (gates, directions, ...)."""
        values = [getattr(scan.lstm, name).value for scan in (self.onward, self.reverse)]
        return array_module(values[0]).stack(values, axis=1)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, width = rng.integers(1, 3, size=2)
        return cls(in_width, width, rng), (some_sequences(rng, in_width),)
