"""The thing under check: a float64 copy of a layer and its inputs, in one mode."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scratchqa import nests
from scratchqa.backend import Array, array_module
from scratchqa.errors import ContractError, InputError, unknown_name
from scratchqa.gradcheck import returns
from scratchqa.gradcheck.functions import Function, as_input, input_names
from scratchqa.gradcheck.report import Floats
from scratchqa.gradcheck.state import changed, remember
from scratchqa.layer import Layer, Parameter


class Subject:
    """A private copy of a layer and its inputs, which can be run again and again from one state.

    `tensors` holds the live arrays to be checked, by name: change one, and `output` changes.
    """

    def __init__(
        self, layer: Layer, inputs: Sequence[Any], training: bool, prefixes: Sequence[str] | None
    ) -> None:
        self.layer = _float64_copy(layer).train(training)
        copies = [nests.mapped(nests.promoted, as_input(copy.deepcopy(x))) for x in inputs]
        self.inputs = dict(zip(input_names(layer, len(inputs)), copies))

        # A parameter goes by its path, unless an input has that name already.
        self.parameters = {
            f"self.{path}" if path in self.inputs else path: parameter
            for path, parameter in _chosen(self.layer, prefixes).items()
        }
        self.tensors: dict[str, Array] = {}
        for name, x in self.inputs.items() if prefixes is None else ():
            self.tensors |= {
                n: a for n, a in nests.arrays(x, name, data=False) if nests.is_float(a)
            }
        self.tensors |= {name: parameter.value for name, parameter in self.parameters.items()}

        self.layer_state = list(remember(self.layer, "self"))
        self.input_state = [m for name, x in self.inputs.items() for m in remember(x, name)]
        self.first_output, _ = self.layer(*copies)
        self.moving = changed(self.layer_state + self.input_state)  # what a call must undo
        self.upstream: Any = None

    def draw_upstream(self, rng: np.random.Generator, term: int | None) -> None:
        """Draw the gradient of the output. With all ones, softmax would hide every mistake."""

        def draw(y: Array, wanted: bool = True) -> Array:
            d_y = rng.normal(size=y.shape) if self.takes_upstream else np.ones(y.shape)
            return array_module(y).asarray(d_y * wanted) if nests.is_float(y) else None

        y = self.first_output
        if term is None:
            self.upstream = nests.mapped(draw, y)
            return
        if not isinstance(y, tuple) or not -len(y) <= term < len(y):
            raise InputError(f"There is no term {term}: the output is {nests.describe(y)}.")
        terms = list(nests.mapped(lambda part: draw(part, wanted=False), y))
        terms[term] = nests.mapped(draw, y[term])
        self.upstream = getattr(y, "_make", tuple)(terms)

    @property
    def takes_upstream(self) -> bool:
        """False for a function with `grad=`, whose upstream gradient is always 1."""
        return not isinstance(self.layer, Function) or self.layer.takes_upstream

    def rewind(self) -> None:
        """Undo what a forward pass does to generators and running statistics."""
        for memory in self.moving:
            memory.restore()

    def output(self) -> Floats:
        """Run forward from the first state. Returns all its floats as one vector."""
        self.rewind()
        y: Floats = nests.flattened(self.layer(*self.inputs.values())[0])
        return y

    def gradients(
        self, upstream: Any = None, between: Callable[[], object] = lambda: None
    ) -> dict[str, Floats]:
        """Run forward, then `between`, then backward. Returns the gradient of each tensor."""
        if upstream is None:
            upstream = nests.mapped(nests.promoted, self.upstream)
        self.rewind()
        self.layer.zero_grad()
        _, back = self.layer(*self.inputs.values())
        between()
        found = returns.input_gradients(self.inputs, back(upstream))
        for name, parameter in self.parameters.items():
            found[name] = returns.gradient(name, parameter.value, parameter.grad)
        return {name: found[name] for name in self.tensors}


def _float64_copy(layer: Layer) -> Layer:
    for method in ("forward", "backward"):
        if not hasattr(layer, method):
            raise ContractError(f"{type(layer).__name__} has no method named {method}.")
    # A function is not copied: if it is a method, it would take its whole object along.
    layer = copy.copy(layer) if isinstance(layer, Function) else copy.deepcopy(layer)
    for parameter in layer.parameters().values():
        parameter.value = nests.promoted(parameter.value)
        parameter.zero_grad()
    return layer


def _chosen(layer: Layer, prefixes: Sequence[str] | None) -> dict[str, Parameter]:
    """The trainable parameters at or under the given paths, or all of them."""
    trainable = {path: p for path, p in layer.parameters().items() if p.trainable}
    if prefixes is None:
        return trainable
    chosen: dict[str, Parameter] = {}
    for prefix in [prefixes] if isinstance(prefixes, str) else prefixes:
        stem = prefix.removesuffix(".") + "."
        under = {path: p for path, p in trainable.items() if f"{path}.".startswith(stem)}
        if not under:
            raise unknown_name("trainable parameter", prefix, trainable)
        chosen |= under
    return chosen
