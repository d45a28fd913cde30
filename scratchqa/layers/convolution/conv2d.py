"""Convolution over a picture."""

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.draw import glorot, zeros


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

    def forward(self, x: Array) -> tuple[Array, tuple[Array, tuple[int, ...]]]:
        xp = array_module(x)
        window, _, _, filters = self.weight.value.shape
        padded = xp.pad(x, [(0, 0), self.padding, self.padding, (0, 0)])
        views = xp.lib.stride_tricks.sliding_window_view(padded, (window, window), axis=(1, 2))
        views = views[:, :: self.stride, :: self.stride].transpose(0, 1, 2, 4, 5, 3)
        windows = views.reshape(-1, window * window * x.shape[3])
        y = windows @ self.weight.value.reshape(-1, filters) + self.bias.value
        return y.reshape(*views.shape[:3], filters), (windows, padded.shape)

    def backward(self, saved: tuple[Array, tuple[int, ...]], d_y: Array) -> Array:
        windows, padded_shape = saved
        weight, (pictures, rows, columns, filters) = self.weight.value, d_y.shape
        d_sums = d_y.reshape(-1, filters)
        self.bias.grad += d_sums.sum(axis=0)
        self.weight.grad += (windows.T @ d_sums).reshape(weight.shape)
        d_padded = array_module(d_y).zeros(padded_shape, d_y.dtype)
        for i, j in np.ndindex(weight.shape[:2]):  # a pixel collects from each place it held
            pixels = d_padded[:, i :: self.stride, j :: self.stride][:, :rows, :columns]
            pixels += (d_sums @ weight[i, j].T).reshape(pictures, rows, columns, -1)
        inside = slice(self.padding[0], -self.padding[1] or None)
        return d_padded[:, inside, inside]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pictures, channels, filters, stride = rng.integers(1, 3, size=4).tolist()
        window, (before, after) = int(rng.integers(2, 4)), rng.integers(0, 3, size=2)
        x = rng.normal(size=(pictures, *rng.integers(window, 6, size=2), channels))
        return cls(channels, filters, window, rng, stride, (before, after)), (x,)
