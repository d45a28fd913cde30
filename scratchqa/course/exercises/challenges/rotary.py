"""Rotary positions (Su et al. 2021): a word's place turns its vector, and adds nothing to it."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged


class Rotary(Layer):
    """Entry k of a row's first half, a, and entry k of its second, b, are a point in a plane.

    The point is turned by the angle t = position * frequency[k]:

        a' = a cos t - b sin t      b' = a sin t + b cos t

    x, y: Ragged (words, width), of an even width   frequency: (width / 2,), which is trained here
    """

    def __init__(self, width: int) -> None:
        self.frequency = Parameter(100 ** -np.linspace(0, 1, width // 2, dtype=np.float32))

    def forward(self, x: Ragged) -> tuple[Ragged, Any]:
        a, b = np.hsplit(x.values, 2)
        angles = x.positions[:, None].astype(a.dtype) * self.frequency.value
        cos, sin = np.cos(angles), np.sin(angles)
        return x.like(np.hstack([a * cos - b * sin, a * sin + b * cos])), (x, cos, sin)

    def backward(self, saved: Any, d_y: Ragged) -> Ragged:
        raise NotImplementedError

    @classmethod
    def example(cls, rng: Generator) -> Case:
        width = 2 * int(rng.integers(1, 4))
        return cls(width), (some_sequences(rng, width, 3),)
