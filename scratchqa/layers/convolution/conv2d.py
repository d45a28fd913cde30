"""Convolution over a picture."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import scatter_sum
from scratchqa.layer import Case, Layer
from scratchqa.layers.random_arrays import glorot, zeros


class Saved(NamedTuple):
    windows: Array
    pixels: Array
    height: int
    width: int


class Conv2D(Layer):
    """y[n, r, c] = sum_ij padded[n, r stride + i, c stride + j] W[i, j] + b.

    x: (pictures, height, width, channels)   W: (window, window, channels, filters)   b: (filters,)
    y: (pictures, rows, columns, filters)

    `padding` is the zeros added before and after x, along both axes. Only windows that fit count,
    so with a stride, the last pixels may need it to be seen at all. With each window laid
    out as one long row, which is called im2col, the convolution is a linear layer.
    """

    def __init__(
        self,
        channels: int,
        filters: int,
        window: int,
        rng: Generator,
        stride: int = 1,
        padding: tuple[int, int] = (0, 0),
    ) -> None:
        if np.shape(padding) != (2,) or np.ndim(window):
            raise ValueError("Conv2D takes one number for its window, and padding=(before, after).")
        self.stride = stride
        self.padding = padding
        self.weight = glorot(rng, window, window, channels, filters)
        self.bias = zeros(filters)

    def forward(self, x: Array) -> tuple[Array, Saved]:
        xp = array_module(x)
        window, _, channels, filters = self.weight.value.shape
        padded = xp.pad(x, [(0, 0), self.padding, self.padding, (0, 0)])
        pictures, height, width, _ = padded.shape
        rows, columns = (xp.arange(0, n - window + 1, self.stride) for n in (height, width))
        corners = (width * rows[:, None] + columns).ravel()
        taps = (width * xp.arange(window)[:, None] + xp.arange(window)).ravel()
        pixels = (corners[:, None] + taps).ravel()  # of one picture, window after window
        flat = padded.reshape(pictures, height * width, channels)
        windows = flat.take(pixels, axis=1).reshape(-1, window * window * channels)
        y = windows @ self.weight.value.reshape(-1, filters) + self.bias.value
        saved = Saved(windows, pixels, height, width)
        return y.reshape(pictures, len(rows), len(columns), filters), saved

    def backward(self, saved: Saved, d_y: Array) -> Array:
        windows, pixels, height, width = saved
        pictures, (_, _, channels, filters) = len(d_y), self.weight.value.shape
        d_sums = d_y.reshape(-1, filters)
        self.bias.grad += d_sums.sum(axis=0)
        self.weight.grad += (windows.T @ d_sums).reshape(self.weight.value.shape)
        d_windows = d_sums @ self.weight.value.reshape(-1, filters).T
        d_pixels = d_windows.reshape(pictures, len(pixels), channels).swapaxes(0, 1)
        d_flat = scatter_sum(d_pixels, pixels, height * width)  # from each window that it was in
        d_padded = d_flat.swapaxes(0, 1).reshape(pictures, height, width, channels)
        inside = slice(self.padding[0], -self.padding[1] or None)
        return d_padded[:, inside, inside]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pictures, channels, filters, stride = rng.integers(1, 3, size=4).tolist()
        window, (before, after) = int(rng.integers(2, 4)), rng.integers(0, 3, size=2)
        x = rng.normal(size=(pictures, *rng.integers(window, 6, size=2), channels))
        return cls(channels, filters, window, rng, stride, (before, after)), (x,)
