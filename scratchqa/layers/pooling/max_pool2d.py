"""Max pooling over the tiles of a picture."""

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import max_and_argmax
from scratchqa.layer import Case, Layer


class MaxPool2D(Layer):
    """y[n, r, c, f] = the largest x[n, :, :, f] in tile (r, c), a square of `size` pixels a side.

    x: (pictures, height, width, channels)   y: (pictures, rows, columns, channels)

    Tiles at the far edges may be smaller, so that every pixel is seen. Only a tile's winner gets a
    gradient, and of tied pixels the first wins, reading row by row.
    """

    float_inputs = (0,)

    def __init__(self, size: int) -> None:
        self.size = size

    def forward(self, x: Array) -> tuple[Array, tuple[Array, int, int]]:
        xp, size = array_module(x), self.size
        pictures, height, width, channels = x.shape
        padding = [(0, 0), (0, -height % size), (0, -width % size), (0, 0)]
        padded = xp.pad(x, padding, constant_values=-xp.inf)  # which can never win
        rows, columns = padded.shape[1] // size, padded.shape[2] // size
        tiles = padded.reshape(pictures, rows, size, columns, size, channels)
        by_pixel = tiles.transpose(2, 4, 0, 1, 3, 5)
        pixels = by_pixel.reshape(size * size, pictures, rows, columns, channels)
        y, winners = max_and_argmax(pixels)
        return y, (winners, height, width)

    def backward(self, saved: tuple[Array, int, int], d_y: Array) -> Array:
        winners, height, width = saved
        xp, size = array_module(d_y), self.size
        pictures, rows, columns, channels = d_y.shape
        d_pixels = d_y * (winners == xp.arange(size * size).reshape(size, size, 1, 1, 1, 1))
        d_tiles = d_pixels.transpose(2, 3, 0, 4, 1, 5)
        return d_tiles.reshape(pictures, rows * size, columns * size, channels)[:, :height, :width]

    @classmethod
    def example(cls, rng: Generator) -> Case:
        pictures, channels = rng.integers(1, 3, size=2)
        x = rng.normal(size=(pictures, *rng.integers(2, 6, size=2), channels))
        return cls(int(rng.integers(2, 4))), (x,)
