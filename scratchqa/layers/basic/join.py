"""Arrays side by side."""

import math

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer


class Join(Layer):
    """y[r] = [x_1[r] ; x_2[r] ; ...], each flattened.

    parts: two or more arrays (rows, ...)   y: (rows, total width)

    Only the first axis counts rows, so that (rows, groups, filters) can stand beside (rows, width).
    Backward cuts the gradient where forward joined, and gives each piece its old shape.
    """

    row_wise = True
    float_inputs = (0,)

    def forward(self, *parts: Array) -> tuple[Array, list[tuple[int, ...]]]:
        flat = [part.reshape(len(part), math.prod(part.shape[1:])) for part in parts]
        return array_module(parts[0]).concatenate(flat, axis=1), [part.shape for part in parts]

    def backward(self, shapes: list[tuple[int, ...]], d_y: Array) -> tuple[Array, ...]:
        d_parts, start = [], 0
        for shape in shapes:
            end = start + math.prod(shape[1:])
            d_parts.append(d_y[:, start:end].reshape(shape))
            start = end
        return tuple(d_parts)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width, height = rng.integers(1, 4, size=3)
        shapes = [(rows, width), (rows, height, width), (rows, height)]
        return cls(), tuple(rng.normal(size=shape) for shape in shapes)
