"""Long short-term memory (Hochreiter and Schmidhuber 1997), and back-propagation through time."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import sigmoid, transposed
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, some_sequences, zeros
from scratchqa.layers.recurrent.schedule import Schedule, Step
from scratchqa.ragged import Ragged

Gates: TypeAlias = tuple[Array, Array, Array, Array, Array]
"""Of one step: i, f, o, g and tanh(c)."""


def through_time(steps: Sequence[Step], x_w: Array, u: Array, h: Array, c: Array) -> list[Gates]:
    """Fill the tapes h and c, a step at a time. `x_w` is x W + b, for all steps."""
    xp = array_module(h)
    gates = []
    for now, before in steps:
        z = h[before] @ u
        z += x_w[now]
        i, f, o = sigmoid(z[:3])
        g = xp.tanh(z[3])
        c[now] = f * c[before] + i * g
        tanh_c = xp.tanh(c[now])
        h[now] = o * tanh_c
        gates.append((i, f, o, g, tanh_c))
    return gates


def back_through_time(
    steps: Sequence[Step], gates: list[Gates], u: Array, c: Array, d_h: Array, d_c: Array
) -> Array:
    """The same steps, last to first. Returns d_z, with the four gates of a row side by side.

    d_h and d_c start with the gradient from outside. Each step adds its share to those of the
    step before, so a state's gradient is complete by the time that its own turn comes.
    """
    xp = array_module(c)
    rows = sum(len(tanh_c) for *_, tanh_c in gates)
    d_z = xp.empty((rows, 4 * c.shape[1]), c.dtype)
    d_zi, d_zf, d_zo, d_zg = xp.split(d_z, 4, axis=1)
    u_t = _stacked_transposes(u)
    for (now, before), (i, f, o, g, tanh_c) in zip(reversed(steps), reversed(gates)):
        # h = o tanh(c)
        d_tanh_c = d_h[now] * o
        d_zo[now] = d_tanh_c * tanh_c * (1 - o)  # a sigmoid's o (1 - o), with the o already in
        d_c[now] += d_tanh_c * (1 - tanh_c * tanh_c)
        # c = f c_before + i g
        d_g, d_c_before = d_c[now] * i, d_c[now] * f
        d_zg[now] = d_g * (1 - g * g)
        d_zi[now] = d_g * g * (1 - i)
        d_zf[now] = d_c_before * c[before] * (1 - f)
        d_c[before] += d_c_before  # no weights and no tanh: along c, gradient travels far
        # z = x W + b + h_before U
        d_h[before] += d_z[now] @ u_t  # which adds up the shares of the four gates
    return d_z


def _stacked_transposes(weights: Array) -> Array:
    """From (4, n, width) to (4 width, n)."""
    return transposed(weights).reshape(-1, weights.shape[1])


def _by_gate(side_by_side: Array) -> Array:
    """From (n, 4 width) to (4, n, width)."""
    return side_by_side.reshape(len(side_by_side), 4, -1).swapaxes(0, 1)


class Saved(NamedTuple):
    x: Ragged
    plan: Schedule
    inputs: Array
    h: Array
    c: Array
    gates: list[Gates]


class LSTM(Layer):
    """For each step t of each sequence, first to last, or last to first if `reverse`:

        z = x_t W + b + h_{t-1} U          four of each, one for each gate
        i, f, o = sigmoid(z[:3])           the input gate, the forget gate and the output gate
        g = tanh(z[3])                     the candidate for the cell state c
        c_t = f c_{t-1} + i g
        h_t = o tanh(c_t)

    inputs:  x, Ragged (rows, in_width);  the initial h and c, each (sequences, width)
    outputs: y, Ragged (rows, width), the h of every row;  the final h and c
    W: (4, in_width, width)   U: (4, width, width)   b: (4, 1, width)

    An empty sequence keeps its initial state. Only what needs the step before is inside the
    loops: x W comes first, and the weights' gradients last, each in one product for all steps.
    """

    float_inputs = (0, 1, 2)

    def __init__(self, in_width: int, width: int, rng: Generator, reverse: bool = False) -> None:
        self.reverse = reverse
        self.weight = glorot(rng, 4, in_width, width)
        self.recurrent = glorot(rng, 4, width, width)
        self.bias = zeros(4, 1, width)
        self.bias.value[1] = 1  # the forget gate starts mostly open, so that c lasts

    def forward(
        self, x: Ragged, h_first: Array, c_first: Array
    ) -> tuple[tuple[Ragged, Array, Array], Saved]:
        plan = Schedule(x, self.reverse)
        inputs = x.values[plan.rows]
        x_w = inputs @ self.weight.value
        x_w += self.bias.value
        h, c = plan.tape(h_first, plan.first), plan.tape(c_first, plan.first)
        gates = through_time(plan.steps, x_w, self.recurrent.value, h, c)
        outputs = x.like(h[plan.slots]), h[plan.last], c[plan.last]
        return outputs, Saved(x, plan, inputs, h, c, gates)

    def backward(
        self, saved: Saved, d_outputs: tuple[Ragged, Array, Array]
    ) -> tuple[Ragged, Array, Array]:
        x, plan, inputs, h, c, gates = saved
        d_y, d_h_last, d_c_last = d_outputs
        d_h, d_c = plan.tape(d_y.values, plan.slots), plan.tape(d_c_last, plan.last)
        d_h[plan.last] += d_h_last  # the last h went out twice
        d_z = back_through_time(plan.steps, gates, self.recurrent.value, c, d_h, d_c)
        self.recurrent.grad += _by_gate(h[plan.previous].T @ d_z)
        self.bias.grad += _by_gate(d_z.sum(axis=0, keepdims=True))
        self.weight.grad += _by_gate(inputs.T @ d_z)
        d_inputs = d_z @ _stacked_transposes(self.weight.value)
        return x.like(d_inputs[plan.slots]), d_h[plan.first], d_c[plan.first]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        in_width, width = rng.integers(1, 4, size=2)
        x = some_sequences(rng, in_width)
        h, c = rng.normal(size=(2, len(x), width))
        return cls(in_width, width, rng, reverse=bool(rng.integers(2))), (x, h, c)
