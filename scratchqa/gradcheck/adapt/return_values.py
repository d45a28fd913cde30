"""Do forward and backward return the right kind of thing: type, shape, precision, no NaN?"""

from collections.abc import Container, Iterator
from enum import Enum
from functools import partial
from inspect import isroutine
from typing import Any

import numpy as np

from scratchqa.backend import Array, array_module, is_array
from scratchqa.gradcheck.report import Broken, Floats, entry_at
from scratchqa.ragged import Ragged, values_of
from scratchqa.utils.nests import (
    arrays,
    children,
    describe,
    is_float,
    is_numeric,
    on_host,
    subscript,
    walk,
)

FLOAT32_REMEDY = (
    "Finite differences need float64, so the checker passes that in. Take the dtype from the "
    "input, as in np.zeros(shape, x.dtype), and drop any astype(np.float32)."
)
_WITHOUT_FLOATS = (
    *(type(None), int, str, bytes, slice, range, Enum),
    *(type, partial, np.ufunc, np.dtype, np.random.Generator, np.random.RandomState),
)


def unreadable(nest: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The items that may hold numbers with a gradient, but are no plain arrays of real ones."""
    for keys, item in walk(nest):
        x = values_of(item)
        if is_array(x):
            readable = (is_float(x) or x.dtype.kind in "biuSU") and not np.ma.is_masked(x)
        elif hasattr(x, "dtype"):  # a scalar, a sparse matrix, or a random key of JAX's
            readable = is_float(x) or str(x.dtype).startswith(("bool", "int", "uint", "key"))
        else:
            readable = is_float(x) or isroutine(x) or isinstance(x, _WITHOUT_FLOATS)
        if not readable and not isinstance(x, tuple | list | dict):
            yield name + "".join(map(subscript, keys)), x


def why_unreadable(x: Any) -> str:
    """The end of a sentence about such an item, with the remedy."""
    if "complex" in str(getattr(x, "dtype", type(x))):
        return (
            "is complex, and libraries differ on the sign of a complex gradient. Use its real and "
            "imaginary parts as two arrays, or use the arrays of PyTorch or JAX."
        )
    what = f"an array of {x.dtype}s" if type(x) is np.ndarray else f"a {type(x).__name__}"
    return f"is {what}, which the checker cannot look into. Use plain arrays of floats."


def check_digits(dtype: Any, source: str) -> None:
    """Floats of under 32 bits have too few digits to show a slope."""
    if dtype.itemsize < 4:
        raise Broken(
            "inconclusive",
            f"{source} gives {dtype}, which has too few digits to be checked. The checker passes "
            "float64 in, so take the dtype from the input, and drop any cast to a fixed one.",
        )


def without_metrics(output: Any) -> Any:
    """A dict in a tuple of outputs, as in (loss, {"accuracy": 0.9}), has no gradient."""
    if type(output) is not tuple:
        return output
    return tuple(None if isinstance(item, dict) else item for item in output)


def check_output(output: Any, exact: bool = True) -> None:
    """The output must hold floats, all of them finite, and if `exact`, in float64."""
    floats = [y for _, y in arrays(output) if is_float(y)]
    if not floats:
        raise Broken(
            "contract",
            f"The output of forward is {describe(output)} with no floats in it, so it has no "
            "gradient. It must be a float array, a Ragged, or a tuple of them.",
        )
    for y in floats:
        if exact and y.dtype != np.float64:
            raise Broken("float32", f"forward turns float64 into {y.dtype}. {FLOAT32_REMEDY}")
        check_digits(y.dtype, "forward")
        if not array_module(y).isfinite(y).all():
            raise Broken(
                "nan",
                "The output of forward holds NaN or infinity. Look for a division by zero, the "
                "log or the root of a number that is not positive, exp of a large one, or 0 times "
                "infinity.",
            )


def input_gradients(
    inputs: dict[str, Any], returned: Any, optional: Container[str] = (), exact: bool = True
) -> dict[str, Floats]:
    """Pair what backward returned with the inputs. Returns host copies, by name.

    The inputs that are `optional` may have None for a gradient, and are then left out.
    """
    if returned is None and not any(map(has_gradient, inputs.values())):
        return {}
    if len(inputs) == 1:
        (only,) = inputs.values()
        wrapped = isinstance(returned, tuple) and len(returned) == 1
        if not wrapped or (type(only) in (tuple, list) and is_numeric(returned[0])):
            returned = (returned,)
    _check_count(list(inputs), returned)
    found: dict[str, Floats] = {}
    for (name, x), d_x in zip(inputs.items(), returned):
        found |= gradients_of(name, x, d_x, name in optional, exact)
    return found


def gradients_of(
    name: str, x: Any, d_x: Any, optional: bool = False, exact: bool = True
) -> dict[str, Floats]:
    """The gradient of each float array in one input, which may be a tuple, a list or a dict."""
    if d_x is None and (optional or not has_gradient(x)):
        return {}
    if not has_gradient(x):
        for path, item in unreadable(x, name):
            raise Broken("inconclusive", f"This input {why_unreadable(item)}", path)
        raise Broken(
            "contract",
            "This input is not an array of floats, so backward must return None for it, not "
            f"{describe(d_x)}. If it is meant to have a gradient, pass floats: 1.0 for 1.",
            name,
        )
    if isinstance(x, Ragged):
        return {name: gradient(name, x.values, _ragged_values(name, x, d_x), exact)}
    if is_numeric(x):
        return {name: gradient(name, x, d_x, exact)}
    names = {key: name + subscript(key) for key, _ in children(x)}
    if not isinstance(x, dict):
        _check_count(list(names.values()), d_x)
        d_x = dict(enumerate(d_x))
    elif not isinstance(d_x, dict):
        raise Broken("contract", f"Its gradient must be a dict too, not {describe(d_x)}.", name)
    found: dict[str, Floats] = {}
    for key, item in children(x):
        found |= gradients_of(names[key], item, d_x.get(key), optional, exact)
    return found


def _check_count(names: list[str], returned: Any) -> None:
    if not isinstance(returned, tuple | list) or len(returned) != len(names):
        raise Broken(
            "contract",
            f"backward must return a tuple with a gradient for each of {', '.join(names)}, in "
            f"that order and with None for integers, but it returned {describe(returned)}.",
        )


def has_gradient(x: Any) -> bool:
    return any(is_float(array) for _, array in arrays(x, data=False))


def _ragged_values(name: str, x: Ragged, d_x: Any) -> Array:
    if not isinstance(d_x, Ragged) or not np.array_equal(d_x.lengths, x.lengths):
        remedy = "Check each slice" if isinstance(d_x, Ragged) else f"Return {name}.like(d_values)"
        raise Broken(
            "contract",
            f"This input is {describe(x)}, and its gradient must be one too, but backward "
            f"returned {describe(d_x)}. {remedy}.",
            name,
        )
    return d_x.values


def gradient(name: str, x: Array, d_x: Any, exact: bool = True) -> Floats:
    """A host copy of the gradient of x, which must be finite and of x's shape."""
    if hasattr(d_x, "toarray"):  # one of SciPy's sparse matrices
        d_x = d_x.toarray()
    if not is_numeric(d_x) and not isinstance(d_x, int):
        raise Broken(
            "contract",
            f"The gradient must be {describe(x)}, but it is {describe(d_x)}. backward returns "
            "one gradient for each float input, and adds those of parameters to their .grad.",
            name,
        )
    found = on_host(d_x.filled(0) if np.ma.is_masked(d_x) else d_x)
    if np.iscomplexobj(found):
        cause = f"The gradient is complex, but {name} is real. Return its real part."
        raise Broken("contract", cause, name)
    if found.shape != x.shape:
        cause = f"The gradient has shape {found.shape}, but {name} has shape {x.shape}."
        raise Broken("shape", f"{cause} {_shape_hint(found.shape, x.shape)}", name)
    if exact and is_float(found) and found.dtype != np.float64:
        raise Broken("float32", f"The gradient is in {found.dtype}. {FLOAT32_REMEDY}", name)
    if is_float(found):
        check_digits(found.dtype, "backward")
    if not np.isfinite(found).all():
        entry = entry_at(np.isfinite(found).argmin(), found.shape)
        raise Broken(
            "nan",
            f"The gradient here is {found[entry]}. Look in backward for a division by zero (the "
            "norm of a zero vector, a length of 0), or for exp of a large number.",
            name,
            entry,
        )
    result: Floats = found.astype(np.float64)
    return result


def _shape_hint(found: tuple[int, ...], wanted: tuple[int, ...]) -> str:
    if np.prod(found) == np.prod(wanted):
        transposed = found == wanted[::-1] and 1 not in found
        return "It looks transposed." if transposed else "Undo forward's reshape or transpose."
    if np.prod(found) > np.prod(wanted):
        return "Where forward broadcasts or repeats a tensor, backward must sum over that axis."
    return (
        "Broadcasting may hide that for a while. Where forward sums or selects along an axis, "
        "backward must spread the gradient back over it."
    )
