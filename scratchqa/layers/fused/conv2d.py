"""`Conv2D` for pictures so small that it is quicker as one dense layer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.convolution.conv2d import Conv2D


class Saved(NamedTuple):
    x: Array
    dense: Array  # (padded height, padded width, channels, rows, columns, filters)
    windows: list[Any]  # for each output pixel, where its filters are in `dense`


class FusedConv2D(Layer):
    """The same y as `Conv2D`, from the same parameters.

    Each output pixel has its own columns of a matrix, with the filters at its window's place and
    zeros elsewhere. Multiplying those zeros costs less than copying the windows out and back.
    """

    replaces = (Conv2D,)
    float_inputs = Conv2D.float_inputs

    def __init__(self, conv: Conv2D) -> None:
        self.weight, self.bias = conv.weight, conv.bias
        self.stride, self.padding = conv.stride, conv.padding

    def forward(self, x: Array) -> tuple[Array, Saved]:
        weight = self.weight.value
        window, _, channels, filters = weight.shape
        sides = [side + sum(self.padding) for side in x.shape[1:3]]
        tops, lefts = (range(0, side - window + 1, self.stride) for side in sides)
        rows, columns = len(tops), len(lefts)
        windows = [
            np.s_[tops[r] : tops[r] + window, lefts[c] : lefts[c] + window, :, r, c]
            for r, c in np.ndindex(rows, columns)
        ]
        dense = array_module(x).zeros((*sides, channels, rows, columns, filters), weight.dtype)
        for place in windows:
            dense[place] = weight
        y = _flat(x) @ self._unpadded(dense).reshape(-1, rows * columns * filters)
        return y.reshape(len(x), rows, columns, filters) + self.bias.value, Saved(x, dense, windows)

    def backward(self, saved: Saved, d_y: Array) -> Array:
        x, dense, windows = saved
        d_dense, inside = array_module(x).zeros_like(dense), self._unpadded(dense)
        self._unpadded(d_dense)[...] = (_flat(x).T @ _flat(d_y)).reshape(inside.shape)
        for place in windows:
            self.weight.grad += d_dense[place]
        self.bias.grad += d_y.sum(axis=0).sum(axis=(0, 1))
        return (_flat(d_y) @ inside.reshape(-1, _flat(d_y).shape[1]).T).reshape(x.shape)

    def _unpadded(self, dense: Array) -> Array:
        inside = slice(self.padding[0], -self.padding[1] or None)
        return dense[inside, inside]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        conv, inputs = Conv2D.example(rng)
        assert isinstance(conv, Conv2D)
        return cls(conv), inputs


def _flat(pictures: Array) -> Array:
    count, height, width, channels = pictures.shape
    return pictures.reshape(count, height * width * channels)
