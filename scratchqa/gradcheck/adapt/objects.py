"""Any object with `forward` and `backward`, which keeps its cache and its gradients on itself."""

import inspect
import re
from collections.abc import Mapping
from copy import deepcopy
from io import IOBase
from types import ModuleType
from typing import Any

import numpy as np

from scratchqa.backend import Array, is_array
from scratchqa.gradcheck.adapt import return_values
from scratchqa.gradcheck.adapt.adapter import Adapter, keyed_like, required_arguments
from scratchqa.gradcheck.adapt.snapshots import attributes
from scratchqa.utils import nests
from scratchqa.utils.errors import ContractError, InputError


class Stateful(Adapter):
    """Each call gets a fresh copy of the object, which is then all that backward needs.

    `names` maps the path of each weight, or of a list or dict of them, to that of its gradient.
    """

    def __init__(self, original: Any, names: Mapping[str, str] | None) -> None:
        super().__init__()
        self.original, self.code, self.names = original, original.forward, names or {}
        self.has_names = names is not None
        self.takes_upstream = bool(inspect.signature(original.backward).parameters)
        if not isinstance(self.names, Mapping):
            raise InputError("weights= maps each weight to its gradient, as in {'W': 'dW'}.")
        if required_arguments(original.backward) > 1:
            raise InputError(
                f"This backward takes {inspect.signature(original.backward)}, and the checker has "
                "only the upstream gradient to give. Give the other arguments default values."
            )
        for name in self.names:
            found = list(nests.arrays(_at(original, name), name))
            if not found or not all(nests.is_float(x) for _, x in found):
                raise InputError(
                    f"weights= names {name!r}, but that holds no array of real floats."
                )
            for path, x in found:
                self.add_parameter(path, nests.promoted(x))

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        instance = self._copy()
        y = self.call(instance.forward, "an input", *inputs)
        if self.training and (kept := _changed(self._copy(), instance)):
            self.notes.add(
                f"forward keeps {', '.join(kept)} on the object, so each call needs its backward "
                "pass before the next."
            )
        return y, (inputs, instance)

    def backward(self, saved: Any, d_y: Any) -> Any:
        inputs, instance = saved
        upstream = [d_y] if self.takes_upstream else []
        returned = self.call(instance.backward, "the upstream gradient", *upstream)
        parameters = self.parameters()
        for name, gradient in self.names.items():
            weight = nests.mapped(lambda x: x, _at(self.original, name))
            d_weight = keyed_like(weight, _at(instance, gradient, ContractError))
            found = return_values.gradients_of(name, weight, d_weight, exact=False)
            for path, d_part in found.items():
                parameters[path].grad += d_part
        return self.in_order(inputs, returned)

    def unchecked(self) -> list[str]:
        """The float arrays of the object that are neither a named weight nor a gradient."""
        named = [_at(self.original, path, None) for path in (*self.names, *self.names.values())]
        known = {id(x) for _, x in nests.walk(named)}
        return [path for path, x in _floats(self.original).items() if id(x) not in known]

    def unnamed_gradients(self, inputs: Any, d_y: Any) -> list[str]:
        """The arrays that backward writes on the object, in the shape of one that forward reads."""
        shapes = {
            x.shape for path, x in _floats(self.original).items() if self._reads(path, inputs)
        }
        instance = self._copy()
        instance.forward(*self.arguments(inputs))
        before = deepcopy(_floats(instance))
        instance.backward(*self.arguments([d_y] if self.takes_upstream else []))
        return [
            path
            for path, x in _floats(instance).items()
            if x.shape in shapes and not np.array_equal(x, before.get(path, ()))
        ]

    def _reads(self, path: str, inputs: Any) -> bool:
        """Does the output depend on this array? An experiment: fill it with NaN."""
        instance = self._copy()
        try:
            _floats(instance)[path].fill(np.nan)
            return bool(np.isnan(nests.flattened(instance.forward(*self.arguments(inputs)))).any())
        except Exception:  # it noticed
            return True

    def _copy(self) -> Any:
        """The object with the checker's weights, and with gradients of zero.

        `deepcopy` is told what each array becomes, so two names for one array stay so.
        """
        parts = [x for _, x in nests.walk(self.original, attributes, set())]
        copies: dict[int, Any] = {id(x): x for x in parts if isinstance(x, ModuleType | IOBase)}
        copies |= {id(x): self.arguments(x) for x in parts if is_array(x)}
        parameters = self.parameters()
        for name, gradient in self.names.items():
            for keys, x in nests.walk(_at(self.original, name)):
                if is_array(x):
                    path = name + "".join(map(nests.subscript, keys))
                    copies[id(x)] = self.arguments(parameters[path].value).view(type(x))
            for _, x in nests.walk(_at(self.original, gradient, None)):
                if is_array(x):
                    copies[id(x)] = np.zeros(x.shape, self.dtype)
        instance = deepcopy(self.original, copies)
        for name in self.names:
            weight = _at(instance, name)
            if not is_array(weight) and nests.is_float(weight):  # a lone number
                owner, _, attribute = name.rpartition(".")
                setattr(_at(instance, owner), attribute, float(parameters[name].value))
        return instance


def _at(thing: Any, path: str, error: type[Exception] | None = InputError) -> Any:
    """What "layers.0.W" or "layers[0].W" leads to. With no `error`, None if it leads nowhere."""
    for key in re.findall(r"\w+", path):
        parts = {str(name): part for name, part in attributes(thing)}
        if error and key not in parts and not hasattr(thing, key):
            raise error(f"weights= names {path!r}, but there it finds only {', '.join(parts)}.")
        thing = parts[key] if key in parts else getattr(thing, key, None)
    return thing


def _floats(thing: Any) -> dict[str, Array]:
    """The float arrays inside an object, by path."""
    parts = nests.walk(thing, attributes, set())
    return {".".join(map(str, keys)): x for keys, x in parts if is_array(x) and nests.is_float(x)}


def _changed(before: Any, after: Any) -> list[str]:
    """The attributes that hold other floats than they did."""
    old = {key: nests.flattened(x).tolist() for key, x in attributes(before)}
    new = {key: nests.flattened(x).tolist() for key, x in attributes(after)}
    return [f"self.{key}" for key in new if new[key] != old.get(key, [])]
