"""Zeros at both ends of each sequence."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import some_sequences
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import unknown_name

Padding: TypeAlias = Literal["same", "wide"]


def pad_widths(window: int, padding: Padding) -> tuple[int, int]:
    """The zeros that go before and after a sentence, for a convolution of this window.

    With "same", n words give n outputs. With "wide", every word meets every place in the window.
    """
    widths = {"same": ((window - 1) // 2, window // 2), "wide": (window - 1, window - 1)}
    if padding not in widths:
        raise unknown_name("padding", padding, widths)
    return widths[padding]


class ZeroPad(Layer):
    """Each sequence gains `left` rows of zeros before it and `right` after it, even an empty one.

    x: Ragged (rows, width)   y: Ragged (rows + sequences (left + right), width)

    Rows are only moved, so backward moves their gradients back, and drops those of the zeros.
    """

    def __init__(self, left: int, right: int) -> None:
        self.left = left
        self.right = right

    def forward(self, x: Ragged) -> tuple[Ragged, tuple[Array, Indices]]:
        xp = array_module(x.values)
        added = self.left + self.right
        lengths = x.lengths + added
        # A row moves down by the zeros of all earlier sequences, and by those on its own left.
        places = xp.asarray(np.arange(len(x.values)) + added * x.owners + self.left)
        y = xp.zeros((int(lengths.sum()), *x.values.shape[1:]), x.values.dtype)
        y[places] = x.values
        return Ragged(y, lengths), (places, x.lengths)

    def backward(self, saved: tuple[Array, Indices], d_y: Ragged) -> Ragged:
        places, lengths = saved
        return Ragged(d_y.values[places], lengths)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        left, right = rng.integers(0, 3, size=2)
        return cls(left, right), (some_sequences(rng, rng.integers(1, 4)),)
