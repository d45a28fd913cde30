"""What all code that is not a `Layer` has in common, once it is wrapped as one."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.gradcheck.adapt.return_values import has_gradient
from scratchqa.layer import Layer, Parameter
from scratchqa.ragged import values_of
from scratchqa.utils import nests


class Adapter(Layer):
    """Code that is not a `Layer`, wrapped as one.

    It is handed copies, so its side effects fail no check. They are listed in `notes`.
    """

    code: Callable[..., Any]  # the user's forward pass
    takes_upstream = True  # a loss's gradient function does not: its upstream gradient is 1
    may_omit = True  # may it return fewer gradients than there are float inputs?
    has_metrics = True  # is a dict beside its outputs just a report, with no gradient?
    dtype: type = np.float64  # of the floats that it is handed
    wrt: Sequence[int] | None = None

    def __init__(self) -> None:
        self.notes: set[str] = set()

    def add_parameter(self, path: str, value: Array, trainable: bool = True) -> None:
        """Hold a weight of the user's, under the path by which the user's code knows it."""
        vars(self)[f"weight:{path}"] = Parameter(value, trainable=trainable)

    def parameters(self) -> dict[str, Parameter]:
        return {k.removeprefix("weight:"): p for k, p in vars(self).items() if "weight:" in k}

    def arguments(self, nest: Any) -> Any:
        """A copy for the user's code."""

        def copy(x: Array) -> Array:
            return x.astype(self.dtype if nests.is_float(x) else x.dtype, order="K")

        return nests.mapped(copy, nest)

    def call(self, function: Callable[..., Any], what: str, *given: Any, more: Any = ()) -> Any:
        """function(*given, *more), on copies of what is given. A change to one gets a note."""
        copies = self.arguments(given)
        result = function(*copies, *more)
        if self.training:  # the checker leaves this mode after the first passes, to save time
            before, after = nests.flattened(self.arguments(given)), nests.flattened(copies)
            if not np.array_equal(before, after, equal_nan=True):
                self.notes.add(f"It changes {what} in place, which its caller may still need.")
        return result

    def in_order(self, inputs: Sequence[Any], returned: Any) -> Any:
        """One gradient or None for each input, from whatever selection the code returned."""
        if isinstance(returned, dict) and not any(isinstance(x, dict) for x in inputs):
            names = input_names(self, len(inputs))
            returned = list(_by_name(names, returned).values())
        pairings = self._pairings(inputs, returned)
        if not pairings:
            return returned
        fitting = (p for p in pairings if all(_fits(inputs[n], d_x) for n, d_x in p.items()))
        chosen = next(fitting, max(pairings, key=len))
        return tuple(keyed_like(x, chosen.get(n)) for n, x in enumerate(inputs))

    def _pairings(self, inputs: Sequence[Any], returned: Any) -> list[dict[int, Any]]:
        """Each way to assign the returned gradients to positions of inputs, likeliest first."""
        readings: list[Sequence[Any]] = [[returned]]
        if isinstance(returned, tuple | list):  # several gradients, or one for a tuple input
            readings = [returned, [returned]]
        floats = [n for n, x in enumerate(inputs) if has_gradient(x)]
        selections: list[Sequence[int]] = [range(len(inputs)), floats, self.wrt or floats]
        if self.may_omit:
            for count in {len(reading) for reading in readings}:
                selections += combinations(floats, count)
        return [
            dict(zip(positions, gradients))
            for positions in selections
            for gradients in readings
            if len(positions) == len(gradients)
        ]


def input_names(layer: Layer, count: int) -> list[str]:
    """What the code under check calls its inputs."""
    try:
        code = inspect.signature(layer.code if isinstance(layer, Adapter) else layer.forward)
        names = [p.name for p in code.parameters.values() if p.kind < p.VAR_POSITIONAL]
    except (AttributeError, TypeError, ValueError):  # some built-in functions have no signature
        names = []
    return names[:count] + [f"inputs[{index}]" for index in range(len(names), count)]


def required_arguments(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(p.kind < p.VAR_POSITIONAL and p.default is p.empty for p in parameters)


def _fits(x: Any, d_x: Any) -> bool:
    """Does d_x have the right form to be the gradient of x?"""
    if d_x is None:
        return True
    if isinstance(x, dict) or isinstance(d_x, dict):
        return isinstance(x, dict) and isinstance(d_x, dict)
    if isinstance(x, tuple | list) and isinstance(d_x, tuple | list):
        return len(x) == len(d_x) and all(map(_fits, x, d_x))
    return bool(_shape_or_length(x) == _shape_or_length(d_x))


def _shape_or_length(item: Any) -> Any:
    if type(item) in (tuple, list):
        return len(item)
    return getattr(values_of(item), "shape", ())


def keyed_like(x: Any, d_x: Any) -> Any:
    """The gradient of a dict, under that dict's own keys. Any other gradient is left as it is."""
    return _by_name(x, d_x) if isinstance(x, dict) and isinstance(d_x, dict) else d_x


def _by_name(names: Iterable[Any], gradients: dict[Any, Any]) -> dict[Any, Any]:
    """The gradient of "W" may have the key "W", "dW", "d_W" or "grad_W"."""

    def find(name: Any) -> Any:
        keys = name, *(f"{prefix}{name}" for prefix in ("d", "d_", "grad_"))
        return next((gradients[key] for key in keys if key in gradients), None)

    return {name: find(name) for name in names}
