"""Any object with `forward` and `backward`, which keeps its cache and its gradients on itself."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from operator import attrgetter
from typing import Any

from scratchqa import nests
from scratchqa.backend import is_array
from scratchqa.errors import ContractError, InputError
from scratchqa.gradcheck.adapt import returns
from scratchqa.gradcheck.adapt.adapter import Adapter, keyed, required_arguments
from scratchqa.gradcheck.adapt.state import attributes, set_in
from scratchqa.layer import Parameter


class Stateful(Adapter):
    """Each call gets a fresh copy of the object, which is then all that backward needs.

    `weights` maps the attribute of each weight, or of a list or dict of them, to its gradient's.
    """

    def __init__(self, original: Any, weights: Mapping[str, str]) -> None:
        super().__init__()
        self.original, self.code, self.names = original, original.forward, dict(weights)
        self.takes_upstream = bool(inspect.signature(original.backward).parameters)
        if required_arguments(original.backward) > 1:
            raise InputError(
                f"This backward takes {inspect.signature(original.backward)}, and the checker has "
                "only the upstream gradient to give. Give the other arguments default values."
            )
        for name in self.names:
            found = list(nests.arrays(_attribute(original, name), name))
            if not found:
                raise InputError(f"weights= names {name!r}, but that holds no array.")
            vars(self).update({f"weight:{path}": Parameter(x) for path, x in found})

    def parameters(self) -> dict[str, Parameter]:
        return {k.removeprefix("weight:"): p for k, p in vars(self).items() if "weight:" in k}

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        live = self._copy()
        y = self.call(live.forward, "an input", *inputs)
        if self.training and (kept := _changed(self._copy(), live)):
            self.remarks.add(
                f"forward keeps {', '.join(kept)} on the object, so each call needs its backward "
                "pass before the next."
            )
        return y, (inputs, live)

    def backward(self, saved: Any, d_y: Any) -> Any:
        inputs, live = saved
        returned = self.call(live.backward, "the upstream gradient", *[d_y] * self.takes_upstream)
        parameters = self.parameters()
        for name, gradient in self.names.items():
            weight = _attribute(self.original, name)
            d_weight = keyed(weight, _attribute(live, gradient, ContractError))
            for path, found in returns.gradients_of(name, weight, d_weight, exact=False).items():
                parameters[path].grad += found
        return self.in_order(inputs, returned)

    def unchecked(self) -> list[str]:
        """The float arrays of the object that are neither a named weight nor a gradient."""
        named = {part for name in (*self.names, *self.names.values()) for part in name.split(".")}
        return [
            ".".join(map(str, keys))
            for keys, x in nests.walk(self.original, attributes, set())
            if is_array(x) and nests.is_float(x) and named.isdisjoint(keys[-2:])
        ]

    def _weight(self, name: str) -> Any:
        """The checker's values, in the form that the object holds that weight in."""
        form, parameters = _attribute(self.original, name), self.parameters()
        values = (parameters[path].value for path, _ in nests.arrays(form, name))
        return nests.mapped(lambda _: next(values), form)

    def _copy(self) -> Any:
        """The object with the checker's weights, and with gradients of zero."""
        live = deepcopy(self.original)
        for keys, x in list(nests.walk(live, attributes, set())):
            if is_array(x) and nests.is_float(x) and x.dtype != self.dtype:
                set_in(live, keys, x.astype(self.dtype))
        for name, gradient in self.names.items():
            set_in(live, name.split("."), self.arguments(self._weight(name)))
            for _, x in nests.arrays(_attribute(live, gradient, None)):
                x[...] = 0
        return live


def _attribute(thing: Any, path: str, error: type[Exception] | None = InputError) -> Any:
    try:
        return attrgetter(path)(thing)
    except AttributeError:
        if error is None:
            return None
        known = ", ".join(str(key) for key, _ in attributes(thing))
        raise error(f"weights= names {path!r}, but the object has only {known}.") from None


def _changed(before: Any, after: Any) -> list[str]:
    """The attributes that hold other floats than they did."""
    was = {key: nests.flattened(x).tolist() for key, x in attributes(before)}
    return [
        f"self.{k}" for k, x in attributes(after) if nests.flattened(x).tolist() != was.get(k, [])
    ]
