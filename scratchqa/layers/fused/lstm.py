"""`LSTM` with less than half as many array calls for each step in time."""

from typing import NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.fused.products import product, times
from scratchqa.layers.recurrent.lstm import LSTM
from scratchqa.layers.recurrent.schedule import Schedule
from scratchqa.ragged import Ragged
from scratchqa.utils.threads import halves, side_by_side


class Saved(NamedTuple):
    x: Ragged
    plan: Schedule
    inputs: Array
    h: Array
    c: Array
    gates: Array  # (4, rows, width): i, f, o and g
    tanh_c: Array


class FusedLSTM(Layer):
    """The same inputs, outputs and parameters as `LSTM`.

    The gates of all steps are one array, which is filled in place. So every local derivative can be
    taken for all steps at once, and the loop of the backward pass only multiplies by them.
    """

    replaces = (LSTM,)
    float_inputs = LSTM.float_inputs

    def __init__(self, lstm: LSTM) -> None:
        self.reverse = lstm.reverse
        self.weight, self.recurrent, self.bias = lstm.weight, lstm.recurrent, lstm.bias

    def forward(
        self, x: Ragged, h_first: Array, c_first: Array
    ) -> tuple[tuple[Ragged, Array, Array], Saved]:
        xp, plan = array_module(h_first), Schedule(x, self.reverse)
        inputs = x.values.take(plan.rows, axis=0)
        gates = product(inputs, self.weight.value)
        gates += self.bias.value
        h, c = plan.tape(h_first, plan.first), plan.tape(c_first, plan.first)
        tanh_c, times_u = xp.empty_like(gates[0]), times(self.recurrent.value, len(x))
        for now, before in plan.steps:
            z, c_now = gates[now], c[now]
            z += times_u(h[before])
            sigmoids = z[:3]  # sigmoid(z) = tanh(z / 2) / 2 + 1 / 2
            sigmoids *= 0.5
            i, f, o, g = xp.tanh(z, out=z)
            sigmoids *= 0.5
            sigmoids += 0.5
            xp.multiply(f, c[before], out=c_now)
            c_now += i * g
            xp.multiply(o, xp.tanh(c_now, out=tanh_c[now]), out=h[now])
        outputs = x.like(h.take(plan.slots, axis=0)), h[plan.last], c[plan.last]
        return outputs, Saved(x, plan, inputs, h, c, gates, tanh_c)

    def backward(
        self, saved: Saved, d_outputs: tuple[Ragged, Array, Array]
    ) -> tuple[Ragged, Array, Array]:
        x, plan, inputs, h, c, gates, tanh_c = saved
        xp, (rows, width), (d_y, d_h_last, d_c_last) = array_module(h), tanh_c.shape, d_outputs
        d_h, d_c = plan.tape(d_y.values, plan.slots), plan.tape(d_c_last, plan.last)
        d_h[plan.last] += d_h_last
        i, f, o, g = gates
        slopes = gates * gates  # of c with respect to each gate's z; but for o, that of h
        xp.subtract(gates[:3], slopes[:3], out=slopes[:3])
        xp.subtract(1, slopes[3], out=slopes[3])
        for slope, factor in zip(slopes, (g, c.take(plan.previous, axis=0), tanh_c, i)):
            slope *= factor
        h_by_c = o - h[:rows] * tanh_c
        times_u_t = times(_flat(self.recurrent).T, len(x))
        d_z = xp.empty((rows, 4 * width), h.dtype)
        by_gate = d_z.reshape(rows, 4, width).swapaxes(0, 1)
        for now, before in reversed(plan.steps):
            slope, d_gates, d_h_now, d_c_now = slopes[now], by_gate[now], d_h[now], d_c[now]
            d_h_before, d_c_before = d_h[before], d_c[before]
            d_c_now += d_h_now * h_by_c[now]
            xp.multiply(slope[:2], d_c_now, out=d_gates[:2])
            xp.multiply(slope[2], d_h_now, out=d_gates[2])
            xp.multiply(slope[3], d_c_now, out=d_gates[3])
            d_c_before += d_c_now * f[now]
            d_h_before += times_u_t(d_z[now])
        self.bias.grad += d_z.sum(axis=0).reshape(4, 1, width)
        _add_gradient(self.recurrent, h.take(plan.previous, axis=0), d_z)
        _add_gradient(self.weight, inputs, d_z)
        d_inputs = product(d_z, _flat(self.weight).T).take(plan.slots, axis=0)
        return x.like(d_inputs), d_h[plan.first], d_c[plan.first]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        lstm, inputs = LSTM.example(rng)
        assert isinstance(lstm, LSTM)
        return cls(lstm), inputs


def _flat(weights: Parameter) -> Array:
    """From (4, n, width) to (n, 4 width)."""
    return weights.value.swapaxes(0, 1).reshape(weights.value.shape[1], -1)


def _add_gradient(weights: Parameter, inputs: Array, d_z: Array) -> None:
    grad = weights.grad
    _, in_width, width = grad.shape

    def add(gates: slice) -> None:
        own, columns = grad[gates], d_z[:, gates.start * width : gates.stop * width]
        own += (inputs.T @ columns).reshape(in_width, -1, width).swapaxes(0, 1)

    side_by_side(add, halves(4))
