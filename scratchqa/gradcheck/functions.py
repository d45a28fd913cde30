"""A plain function and its derivative, dressed as a layer so that one checker serves both."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from scratchqa.errors import ContractError, InputError
from scratchqa.layer import Layer
from scratchqa.nests import describe, flattened


class Function(Layer):
    """y = f(*inputs), with either `grad(*inputs)` or `backward(d_y, *inputs)`."""

    def __init__(
        self,
        f: Callable[..., Any],
        grad: Callable[..., Any] | None,
        backward: Callable[..., Any] | None,
    ) -> None:
        derivative = grad or backward
        if derivative is None or (grad and backward):
            raise InputError(
                "To check a function, give one derivative: grad=g, where f gives a number and "
                "g(*inputs) its gradients, or backward=b, where f gives an array and "
                "b(d_y, *inputs) the gradients."
            )
        self.f = f
        self.derivative = derivative
        self.takes_upstream = grad is None

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        y = self.f(*inputs)
        if not self.takes_upstream and flattened(y).size > 1:
            raise ContractError(
                f"grad= is for a function that gives one number, but this gives {describe(y)}. "
                "Pass backward=b, where b(d_y, *inputs) returns the gradients."
            )
        return y, inputs

    def backward(self, inputs: tuple[Any, ...], d_y: Any) -> Any:
        return self.derivative(d_y, *inputs) if self.takes_upstream else self.derivative(*inputs)


def input_names(layer: Layer, count: int) -> list[str]:
    """What the code under check calls its inputs."""
    try:
        code = inspect.signature(layer.f if isinstance(layer, Function) else layer.forward)
        names = [p.name for p in code.parameters.values() if p.kind < p.VAR_POSITIONAL]
    except (AttributeError, TypeError, ValueError):  # some built-in functions have no signature
        names = []
    return names[:count] + [f"inputs[{index}]" for index in range(len(names), count)]


def as_input(item: Any) -> Any:
    """A list of numbers stands for an array."""
    numbers = isinstance(item, list) and all(isinstance(x, int | float | list) for x in item)
    return np.asarray(item) if numbers else item
