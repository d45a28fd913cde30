"""A test case: what a layer is asked, and the arrays that it answers with.

A test case is only data. It holds no answer and no seed, so a learner's process may see it.
"""

from copy import deepcopy
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.course.marking.marks import Answers, in_words
from scratchqa.gradcheck.adapt import return_values
from scratchqa.gradcheck.report import Broken
from scratchqa.layer import Backward, Layer
from scratchqa.ragged import values_of
from scratchqa.utils import nests
from scratchqa.utils.errors import ContractError

TWICE = "two calls before either backward pass"
INPUT, STORED = "the input", "the stored"  # how the answers begin that show a side effect


class Edge(StrEnum):
    """An edge case that only some layers must handle. An exercise lists those that it marks."""

    LARGE = "large inputs"  # of about 100, in float32
    ZERO = "a zero vector"  # as the first row of the first input
    EQUAL = "equal entries"  # likewise
    SOFT_LABELS = "labels between 0 and 1"  # as the second of two inputs


@dataclass(frozen=True)
class TestCase:
    """Its answers are named "CALL:ITEM", as in "0:the gradient of x"."""

    rule: str  # the stated rule that it tests, or none for an ordinary input
    arguments: dict[str, Any]  # of __init__
    training: bool
    weights: dict[str, Array]
    calls: list[dict[str, Any]]  # the inputs of each, by name
    upstreams: list[Any]
    constants: tuple[str, ...] = ()  # inputs that are floats, and yet need no gradient
    private: bool = False

    @property
    def inputs(self) -> tuple[Any, ...]:
        return tuple(self.calls[0].values())

    def build(self, cls: type[Layer]) -> Layer:
        """A layer of this class, made as the right one was, and given its weights."""
        arguments = deepcopy(self.arguments)
        layer = cls(*arguments.pop("*"), **arguments).train(self.training)
        found = layer.parameters()
        if found.keys() != self.weights.keys():
            raise ContractError(
                f"The parameters must be {list(self.weights)}, but they are {list(found)}. Keep "
                "the __init__ that you were given."
            )
        for name, parameter in found.items():
            parameter.value = self.weights[name].copy()
        return layer

    def forward(self, layer: Layer) -> tuple[Answers, list[Backward]]:
        """Every call's forward pass comes before any backward pass, as for the texts of a pair."""
        answers: Answers = {}
        backs = []
        for number, (call, upstream) in enumerate(zip(self.calls, self.upstreams)):
            inputs = deepcopy(call)
            output, back = layer(*inputs.values())
            if _kind(output) != _kind(upstream):
                raise ContractError(
                    f"The output must be {_kind(upstream)}, but it is {_kind(output)}. Forward "
                    "returns a pair: the output, and then what backward will need."
                )
            return_values.check_output(output, exact=self.rule != Edge.LARGE)
            answers |= named(output, f"{number}:the output")
            for name, x in inputs.items():
                answers |= named(x, f"{number}:{INPUT} {name}")
            backs.append(back)
        kept = {name: p.value for name, p in layer.parameters().items() if not p.trainable}
        return answers | {f"0:{STORED} self.{name}": x for name, x in kept.items()}, backs

    def backward(self, layer: Layer, backs: list[Backward]) -> Answers:
        """A gradient of the wrong form is answered by a text, so that the others still count."""
        answers: Answers = {}
        exact = self.rule != Edge.LARGE
        for number, (call, upstream, back) in enumerate(zip(self.calls, self.upstreams, backs)):
            returned = back(handed := deepcopy(upstream))
            answers |= named(handed, f"{number}:{INPUT} d_y")
            for place, name in enumerate(call):
                alone = isinstance(returned, tuple | list) and len(returned) == len(call) > 1
                x, d_x = ({name: call[name]}, (returned[place],)) if alone else (call, returned)
                try:
                    found = return_values.input_gradients(x, d_x, self.constants, exact)
                except Broken as error:
                    found = {name: np.array(in_words(error))}
                answers |= {f"{number}:the gradient of {key}": d for key, d in found.items()}
        for name, p in layer.parameters().items():
            try:
                if p.trainable:
                    gradient = return_values.gradient(name, p.value, p.grad, exact)
                    answers[f"0:self.{name}.grad"] = gradient
            except Broken as error:
                answers[f"0:self.{name}.grad"] = np.array(in_words(error))
        return answers


def named(nest: Any, name: str) -> Answers:
    return {key: np.array(x) for key, x in nests.arrays(values_of(nest), name)}


def _kind(nest: Any) -> str:
    if isinstance(nest, tuple):
        return f"a tuple of ({', '.join(map(_kind, nest))})"
    return nests.describe(np.asarray(nest) if isinstance(nest, float | np.generic) else nest)
