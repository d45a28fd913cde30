"""Rotary positions (Su et al. 2021): a word's place turns its vector, and adds nothing to it."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Rotary(Layer):
    """Entry k of a row's first half, a, and entry k of its second, b, are a point in a plane.

    The point is turned by the angle t = position * frequency[k]:

        a' = a cos t - b sin t      b' = a sin t + b cos t

    x, y: Ragged (words, width), of an even width   frequency: (width / 2,)

    The dot product of two turned rows depends on the difference of their angles alone. So
    attention sees how far apart two words are, wherever they stand. The frequencies can be
    trained, though Llama freezes them. Take the positions from `x.positions`, which counts on from
    any tokens that are in a cache.
    """

    def __init__(self, width: int) -> None:
        self.frequency = Parameter(100 ** -np.linspace(0, 1, width // 2, dtype=np.float32))

    def forward(self, x: Ragged) -> tuple[Ragged, tuple[Array, ...]]:
        xp = array_module(x.values)
        positions = xp.asarray(x.positions[:, None], self.frequency.value.dtype)
        angles = positions * self.frequency.value
        cos, sin = xp.cos(angles), xp.sin(angles)
        y = _turned(x.values, cos, sin)
        return x.like(y), (positions, cos, sin, y)

    def backward(self, saved: tuple[Array, ...], d_y: Ragged) -> Ragged:
        positions, cos, sin, y = saved
        if self.frequency.trainable:
            (a, b), (d_a, d_b) = _halves(y), _halves(d_y.values)
            d_angles = d_b * a - d_a * b  # a little more angle moves (a', b') towards (-b', a')
            self.frequency.grad += (d_angles * positions).sum(axis=0)
        return d_y.like(_turned(d_y.values, cos, -sin))  # a turn's transpose is the turn back

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = 2 * int(rng.integers(1, 4))
        return cls(width), (some_sequences(rng, width, 3),)


def _turned(rows: Array, cos: Array, sin: Array) -> Array:
    a, b = _halves(rows)
    return array_module(rows).concatenate([a * cos - b * sin, a * sin + b * cos], axis=1)


def _halves(rows: Array) -> tuple[Array, Array]:
    half = rows.shape[1] // 2
    return rows[:, :half], rows[:, half:]
