"""Which adapter the user's code needs, from the arguments of `check_gradients`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from scratchqa.gradcheck.adapt import functions
from scratchqa.gradcheck.adapt.frameworks import Jax, Torch, as_inputs, framework_of
from scratchqa.gradcheck.adapt.objects import Stateful
from scratchqa.layer import Layer
from scratchqa.utils import nests
from scratchqa.utils.errors import InputError


def adapted(
    code: Any,
    inputs: Sequence[Any],
    grad: Any = None,
    backward: Any = None,
    cache: bool = False,
    weights: Mapping[str, str] | None = None,
) -> tuple[Layer, list[Any]]:
    """The code as a layer, and its inputs as NumPy's or CuPy's."""
    frameworks = {framework_of(x) for _, x in nests.walk(inputs)} - {None}
    has_passes = hasattr(code, "forward") and hasattr(code, "backward")
    if frameworks == {"torch"} and isinstance(code, type) and has_passes:
        code, has_passes = code.apply, False  # type: ignore[attr-defined]
    if isinstance(code, type) or not (callable(code) or has_passes):
        raise InputError(f"The first argument is a layer or a function to check, not {code!r}.")
    arrays = as_inputs(list(inputs)) if frameworks else list(map(_as_input, inputs))
    as_function = frameworks or (callable(code) and (grad or backward))
    if isinstance(code, Layer) or (has_passes and not as_function):
        if grad or backward or cache:
            raise InputError(
                "grad=, backward= and cache= are for plain functions. A layer has its own backward."
            )
        if isinstance(code, Layer) and weights:
            raise InputError("weights= is not for a Layer. Make each of its weights a Parameter.")
        if isinstance(code, Layer):
            return code, arrays
        return Stateful(code, weights), arrays
    if weights:
        raise InputError("weights= is for an object with forward and backward. Pass the object.")
    if not frameworks:
        return _function(code, arrays, grad, backward, cache), arrays
    if grad or backward:
        raise InputError("With tensors, the framework runs backward. Leave out grad= or backward=.")
    adapter = Torch if "torch" in frameworks else Jax
    return adapter(code, tuple(inputs)), arrays


def _function(f: Any, inputs: list[Any], grad: Any, backward: Any, cache: bool) -> Layer:
    if backward and not grad:
        if cache:
            return functions.WithCache(f, backward)
        return functions.WithBackward(f, backward)
    if grad and not (backward or cache):
        if grad is True:
            return functions.LossAndGradients(f, grad)
        return functions.WithGrad(f, grad)
    remedy = (
        "To check a function, give one derivative: grad=g, where f gives a number and g(*inputs) "
        "its gradients, or backward=b, where f gives an array and b(d_y, *inputs) the gradients. "
        "For PyTorch or JAX to give them, pass that library's arrays."
    )
    with suppress(Exception):
        result = f(*deepcopy(inputs))
        if functions.gives_gradients(result):
            remedy = "This function seems to give (loss, gradients). Add grad=True."
        elif isinstance(result, tuple):
            remedy = "If this function gives (out, cache), add backward=b, cache=True."
    raise InputError(remedy)


def _as_input(item: Any) -> Any:
    """A list of numbers stands for an array."""
    numbers = all(isinstance(x, int | float | list) for _, x in nests.walk(item))
    return np.asarray(item) if isinstance(item, list) and numbers else item
