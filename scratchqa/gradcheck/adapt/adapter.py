"""What all code that is not a `Layer` has in common, once it is wrapped as one."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.gradcheck.adapt.return_values import has_gradient
from scratchqa.layer import Layer
from scratchqa.ragged import values_of
from scratchqa.utils import nests


class Adapter(Layer):
    """Outside code, as a layer. It is handed copies, so our rules of conduct do not bind it.

    What it does against those rules is listed in `remarks`.
    """

    code: Callable[..., Any]  # the user's forward pass
    takes_upstream = True  # a loss's gradient function does not: its upstream gradient is 1
    may_omit = True  # may it return fewer gradients than there are float inputs?
    has_metrics = True  # is a dict beside its outputs just a report, with no gradient?
    dtype: type = np.float64  # of the floats that it is handed
    wrt: Sequence[int] | None = None

    def __init__(self) -> None:
        self.remarks: set[str] = set()

    def arguments(self, nest: Any) -> Any:
        """A copy for the user's code."""

        def copy(x: Array) -> Array:
            return x.astype(self.dtype if nests.is_float(x) else x.dtype, order="K")

        return nests.mapped(copy, nest)

    def call(self, function: Callable[..., Any], what: str, *given: Any, more: Any = ()) -> Any:
        """function(*given, *more), on copies of what is given. A change to one is remarked on."""
        result = function(*(handed := self.arguments(given)), *more)
        if self.training:  # `Subject` leaves this mode after the first passes, to save time
            before, after = nests.flattened(self.arguments(given)), nests.flattened(handed)
            if not np.array_equal(before, after, equal_nan=True):
                self.remarks.add(f"It changes {what} in place, which its caller may still need.")
        return result

    def in_order(self, inputs: Sequence[Any], returned: Any) -> Any:
        """One gradient or None for each input, from whatever selection the code returned."""
        if isinstance(returned, dict) and not any(isinstance(x, dict) for x in inputs):
            names = input_names(self, len(inputs))
            returned = list(_by_name(names, returned).values())
        floats = [n for n, x in enumerate(inputs) if has_gradient(x)]
        readings = [returned, [returned]] if isinstance(returned, tuple | list) else [[returned]]
        selections: list[Sequence[int]] = [range(len(inputs)), floats, self.wrt or floats]
        for count in {len(reading) for reading in readings} if self.may_omit else ():
            selections += combinations(floats, count)
        options = [dict(zip(s, r)) for s in selections for r in readings if len(s) == len(r)]
        if not options:
            return returned
        fitting = (o for o in options if all(_fits(inputs[n], d_x) for n, d_x in o.items()))
        chosen = next(fitting, max(options, key=len))
        return tuple(keyed(x, chosen.get(n)) for n, x in enumerate(inputs))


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
    if isinstance(x, dict) or isinstance(d_x, dict):
        return d_x is None or (isinstance(x, dict) and isinstance(d_x, dict))
    if isinstance(x, tuple | list) and isinstance(d_x, tuple | list):
        return len(x) == len(d_x) and all(map(_fits, x, d_x))
    shapes = (
        getattr(values_of(y), "shape", len(y) if type(y) in (tuple, list) else ()) for y in (x, d_x)
    )
    return d_x is None or len(set(shapes)) == 1


def keyed(x: Any, d_x: Any) -> Any:
    return _by_name(x, d_x) if isinstance(x, dict) and isinstance(d_x, dict) else d_x


def _by_name(names: Iterable[Any], gradients: dict[Any, Any]) -> dict[Any, Any]:
    """The gradient of "W" may be filed under "W", "dW", "d_W" or "grad_W"."""

    def find(name: Any) -> Any:
        keys = name, *(f"{prefix}{name}" for prefix in ("d", "d_", "grad_"))
        return next((gradients[key] for key in keys if key in gradients), None)

    return {name: find(name) for name in names}
