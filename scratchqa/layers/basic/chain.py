"""Layers in a row."""

from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.activations import Tanh
from scratchqa.layers.basic.linear import Linear
from scratchqa.utils.errors import ContractError


class Chain(Layer):
    """y = f_n(... f_2(f_1(x))).

    This is the chain rule itself: the gradient passes through the same layers, last to first.
    The first layer may take several inputs.
    """

    def __init__(self, *steps: Layer) -> None:
        if any(isinstance(step, type | np.ufunc) or not callable(step) for step in steps):
            raise ContractError(
                "Chain takes layers that are already built, one after another and not in a list: "
                "Chain(Linear(3, 2, rng), Tanh()), or Chain(*layers)."
            )
        self.steps = steps

    def forward(self, x: Any, *others: Any) -> tuple[Any, list[Backward]]:
        backs = []
        for step in self.steps:
            x, back = step(x, *others)
            backs.append(back)
            others = ()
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
