"""Overflow that a stable form avoids. In float32, exp(x) is infinite from x = 89."""

import copy
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.gradcheck.adapt.adapter import Adapter
from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.report import Floats
from scratchqa.utils import nests

LARGE = 200


def overflow(subject: Subject) -> str | None:
    """A note, if large inputs give NaN or infinity in float32 though the true results are small."""
    for sign in (1, -1):
        results = _results(subject, sign * LARGE, np.float32)
        for name, found in zip(("forward", "backward"), results):
            if not np.isfinite(found).all() and _grows_slowly(subject, sign):
                return (
                    f"On inputs as large as {LARGE}, {name} gives NaN or infinity in float32, "
                    "which a stable form avoids. Subtract the maximum before exp, and write "
                    "log(1 + exp(x)) or -log(sigmoid(-x)) as np.logaddexp(0, x)."
                )
    return None


def _grows_slowly(subject: Subject, sign: int) -> bool:
    """Like a polynomial? Then the true results at LARGE fit float32 with room to spare."""
    near, far = (nests.flattened(_results(subject, sign * size, np.float64)) for size in (8, 16))
    return bool(far.size and abs(far).max() <= 20 * abs(near).max() < np.inf)


def _results(subject: Subject, size: float, dtype: type) -> list[Floats]:
    """The output and the gradients, with each input scaled so that its largest entry is `size`."""
    checked = {id(x) for x in subject.tensors.values()}

    def cast(x: Array) -> Array:
        return x.astype(dtype) if nests.is_float(x) else x

    def scaled(x: Any) -> Array:
        if id(x) in checked and x.ndim:
            largest = abs(nests.on_host(x)).max(initial=0)
            if largest:
                x = x * float(size / largest)
        return cast(x)

    subject.rewind()
    layer, parameters = subject.layer, subject.layer.parameters().values()
    old_values = [parameter.value for parameter in parameters]
    old_dtype = getattr(layer, "dtype", None)
    try:
        if isinstance(layer, Adapter):
            layer.dtype = dtype
        else:
            for parameter in parameters:
                parameter.value = cast(parameter.value)
        y, back = layer(*nests.mapped(scaled, list(subject.inputs.values())))
        d_x = back(nests.mapped(cast, copy.deepcopy(subject.upstream)))
        return [nests.flattened(y), nests.flattened(d_x)]
    except Exception:  # the code may refuse inputs that we made up
        return []
    finally:
        if isinstance(layer, Adapter) and old_dtype:
            layer.dtype = old_dtype
        for parameter, value in zip(parameters, old_values):
            parameter.value = value
