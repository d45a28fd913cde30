"""Arrays, Raggeds and the usual containers as JSON, which any release can read and none runs."""

import json
from typing import Any

import numpy as np

from scratchqa.ragged import Ragged
from scratchqa.utils.errors import InputError


def dumps(value: Any) -> str:
    return json.dumps(_encoded(value))


def loads(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_decoded)


def close(found: Any, wanted: Any) -> bool:
    """Equal but for rounding. A list, a tuple and an array of the same entries are equal."""
    if isinstance(wanted, dict):
        same_keys = isinstance(found, dict) and found.keys() == wanted.keys()
        return same_keys and all(close(found[key], wanted[key]) for key in wanted)
    if _is_sequence(wanted):
        return _is_sequence(found) and len(found) == len(wanted) and all(map(close, found, wanted))
    if _is_sequence(found):
        return False
    if isinstance(wanted, float | np.floating | np.ndarray):
        return np.asarray(found).dtype.kind in "biuf" and bool(np.isclose(found, wanted, 1e-5))
    return bool(found == wanted)


def _is_sequence(x: Any) -> bool:
    return isinstance(x, list | tuple | Ragged) or (isinstance(x, np.ndarray) and x.ndim > 0)


def _encoded(x: Any) -> Any:
    match x:
        case np.generic():
            return x.item()
        case np.ndarray():
            return {"array": [x.ravel().tolist(), x.dtype.str, x.shape]}
        case Ragged():
            return {"ragged": [_encoded(x.values), x.lengths.tolist()]}
        case np.random.Generator():
            return {"generator": _encoded(x.bit_generator.state)}
        case dict():
            return {"dict": [[_encoded(key), _encoded(value)] for key, value in x.items()]}
        case tuple() | set():
            return {"set" if isinstance(x, set) else "tuple": list(map(_encoded, x))}
        case list():
            return list(map(_encoded, x))
        case str() | int() | float() | None:
            return x
    raise InputError(
        f"It must use numbers, texts, arrays and containers, not a {type(x).__name__}."
    )


def _decoded(table: dict[str, Any]) -> Any:
    ((kind, x),) = table.items()
    if kind == "array":
        return np.array(x[0], x[1] if x[1][1] in "biuf" else str).reshape(x[2])
    if kind == "generator":
        rng = np.random.default_rng()
        rng.bit_generator.state = x
        return rng
    return Ragged(*x) if kind == "ragged" else {"dict": dict, "set": set, "tuple": tuple}[kind](x)
