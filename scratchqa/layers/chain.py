"""Layers in a row."""

from typing import Any

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.activations import Tanh
from scratchqa.layers.linear import Linear


class Chain(Layer):
    """y = f_n(... f_2(f_1(x))).

    This is the chain rule itself: the gradient passes through the same layers, last to first.
    """

    def __init__(self, *steps: Layer) -> None:
        self.steps = steps

    def forward(self, x: Any) -> tuple[Any, list[Backward]]:
        backs = []
        for step in self.steps:
            x, back = step(x)
            backs.append(back)
        return x, backs

    def backward(self, backs: list[Backward], d_y: Any) -> Any:
        for back in reversed(backs):
            d_y = back(d_y)
        return d_y

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width, hidden = rng.integers(1, 5, size=3)
        chain = cls(Linear(width, hidden, rng), Tanh(), Linear(hidden, width, rng))
        return chain, (rng.normal(size=(rows, width)),)
