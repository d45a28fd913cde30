"""`Merge`, with three products in place of four."""

from typing import NamedTuple, cast

from numpy.random import Generator

from scratchqa.backend import Array, array_module
from scratchqa.layer import Case, Layer
from scratchqa.layers.activations import ReLU
from scratchqa.layers.chain import Chain
from scratchqa.layers.compare import Compare
from scratchqa.layers.linear import Linear
from scratchqa.layers.merge import Merge
from scratchqa.ragged import Ragged


class Saved(NamedTuple):
    h: Array
    a: Array
    product: Array
    m: Array


class FusedMerge(Layer):
    """The same m as `Merge`, from the same parameters. Cut W into four blocks of rows, and

        [h ; a ; h - a ; h * a] W = h (W_1 + W_3) + a (W_2 - W_3) + (h * a) W_4

    so the difference is taken between small matrices, and the long rows are never built.
    """

    replaces = (Merge, Compare, Linear, ReLU)

    def __init__(self, width: int, rng: Generator) -> None:
        self.dense = Chain(Linear(4 * width, width, rng), ReLU())

    def forward(self, h: Ragged, a: Ragged) -> tuple[Ragged, Saved]:
        w_h, w_a, w_product = self._folded()
        product = h.values * a.values
        m = h.values @ w_h
        m += a.values @ w_a
        m += product @ w_product
        m += self._linear.bias.value
        array_module(m).maximum(m, 0, out=m)
        return h.like(m), Saved(h.values, a.values, product, m)

    def backward(self, saved: Saved, d_m: Ragged) -> tuple[Ragged, Ragged]:
        (h, a, product, m), (w_h, w_a, w_product) = saved, self._folded()
        d_sum = d_m.values * (m > 0)
        self._linear.bias.grad += d_sum.sum(axis=0)
        d_w_h, d_w_a = h.T @ d_sum, a.T @ d_sum
        blocks = [d_w_h, d_w_a, d_w_h - d_w_a, product.T @ d_sum]  # W_3 is in both folded weights
        self._linear.weight.grad += array_module(m).concatenate(blocks)
        d_product = d_sum @ w_product.T
        return d_m.like(d_sum @ w_h.T + d_product * a), d_m.like(d_sum @ w_a.T + d_product * h)

    @property
    def _linear(self) -> Linear:
        return cast(Linear, self.dense.steps[0])

    def _folded(self) -> tuple[Array, Array, Array]:
        weight = self._linear.weight.value
        w_1, w_2, w_3, w_4 = array_module(weight).split(weight, 4)
        return w_1 + w_3, w_2 - w_3, w_4

    @classmethod
    def example(cls, rng: Generator) -> Case:
        _, (h, a) = Merge.example(rng)
        return cls(h.values.shape[1], rng), (h, a)
