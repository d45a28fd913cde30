"""Functions applied to each element alone. x and y have the same shape, which may be any."""

import math

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.functions import normal_cdf, sigmoid
from scratchqa.layer import Case, Layer


class Tanh(Layer):
    """y = tanh(x).

    dy/dx = 1 - y^2, so the output is all that backward needs.
    """

    row_wise = True

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = array_module(x).tanh(x)
        return y, y

    def backward(self, y: Array, d_y: Array) -> Array:
        return d_y * (1 - y * y)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (rng.normal(size=rng.integers(1, 6, size=2)),)


class Sigmoid(Layer):
    """y = 1 / (1 + exp(-x)).

    dy/dx = y (1 - y).
    """

    row_wise = True

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = sigmoid(x)
        return y, y

    def backward(self, y: Array, d_y: Array) -> Array:
        return d_y * y * (1 - y)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (rng.normal(size=rng.integers(1, 6, size=2)),)


class ReLU(Layer):
    """y = max(x, 0).

    dy/dx is 1 where x > 0 and 0 where x < 0. At the kink, x = 0, we take 0.
    """

    row_wise = True
    float_inputs = (0,)

    def forward(self, x: Array) -> tuple[Array, Array]:
        y = array_module(x).maximum(x, 0)
        return y, y

    def backward(self, y: Array, d_y: Array) -> Array:
        return d_y * (y > 0)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (rng.normal(size=rng.integers(2, 6, size=2)),)


class GELU(Layer):
    """y = x Phi(x), where Phi is the standard normal distribution (Hendrycks and Gimpel 2016).

    ReLU multiplies x by 0 or by 1; this multiplies it by a number that rises smoothly from 0 to 1.
    The derivative of Phi is the bell curve, phi(x) = exp(-x^2 / 2) / sqrt(2 pi). So by the product
    rule, dy/dx = Phi(x) + x phi(x).
    """

    row_wise = True

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        cdf = normal_cdf(x)
        return x * cdf, (x, cdf)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        x, cdf = saved
        slope = x * x * -0.5  # then in place, since these are the widest rows of a transformer
        array_module(x).exp(slope, out=slope)
        slope /= math.sqrt(2 * math.pi)  # phi(x)
        slope *= x
        slope += cdf
        return slope * d_y

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (rng.normal(size=rng.integers(1, 6, size=2)),)


class SiLU(Layer):
    """y = x sigmoid(x), which is GELU with a cheaper curve in the place of Phi.

    With s = sigmoid(x), the product rule gives dy/dx = s + x s (1 - s) = s + y (1 - s).
    """

    row_wise = True

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        s = sigmoid(x)
        y = x * s
        return y, (s, y)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        s, y = saved
        return d_y * (s + y * (1 - s))

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls(), (rng.normal(size=rng.integers(1, 6, size=2)),)
