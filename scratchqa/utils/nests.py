"""A nest is an array or a Ragged, or tuples, lists and dicts of nests. These walk them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from scratchqa.backend import Array, array_module, is_array, module_for, to_device, uploaded
from scratchqa.ragged import Ragged, owners_of, values_of

Keys: TypeAlias = tuple[Any, ...]
"""The way to one item of a nest: ("steps", 0, "weight")."""


def children(nest: Any) -> Iterable[tuple[Any, Any]]:
    """The items of a dict, a NamedTuple, a tuple or a list, each with its key."""
    if isinstance(nest, dict):
        return nest.items()
    if isinstance(nest, tuple | list):
        return zip(getattr(nest, "_fields", range(len(nest))), nest)
    return ()


def walk(
    nest: Any,
    inside: Callable[[Any], Iterable[tuple[Any, Any]]] = children,
    seen: set[int] | None = None,
    keys: Keys = (),
) -> Iterator[tuple[Keys, Any]]:
    """A nest and all that is inside it, depth first. Given a set `seen`, each object comes once."""
    if seen is not None:
        if id(nest) in seen:
            return
        seen.add(id(nest))
    yield keys, nest
    for key, item in inside(nest):
        yield from walk(item, inside, seen, (*keys, key))


def is_numeric(item: object) -> bool:
    """Is this an array, or a lone float such as a loss?"""
    return is_array(item) or isinstance(item, float | np.floating)


def is_float(item: Any) -> bool:
    """Is this an array of floats, or a lone float? NumPy gives bfloat16 the kind "V"."""
    if not is_array(item):
        return is_numeric(item)
    kind: str = item.dtype.kind
    return kind == "f" or (kind == "V" and "float" in item.dtype.name)


def is_data(item: object) -> bool:
    """Is this a NamedTuple? As an input it is a model's batch, and has no gradient."""
    return isinstance(item, tuple) and hasattr(item, "_fields")


def mapped(
    change: Callable[[Array], Any], nest: Any, pick: Callable[[Any], Any] | None = None
) -> Any:
    """The same nest, with every array changed; or given `pick`, every item that it accepts."""
    if isinstance(nest, Ragged):
        values = change(nest.values)
        return None if values is None else Ragged(values, nest.lengths.copy())
    if isinstance(nest, dict):
        return {key: mapped(change, item, pick) for key, item in nest.items()}
    if isinstance(nest, tuple | list):
        rebuild = getattr(nest, "_make", type(nest))  # a NamedTuple keeps its class
        return rebuild([mapped(change, item, pick) for item in nest])
    if pick:
        return change(nest) if pick(nest) else nest
    return change(nest if is_array(nest) else np.asarray(nest)) if is_numeric(nest) else nest


def moved(nest: Any, device: str) -> Any:
    """The same nest, on "cpu" or "cuda". All its arrays go to the GPU in one transfer."""
    if (xp := module_for(device)) is np:
        return mapped(lambda x: to_device(x, device), nest)
    owners = [x.owners for x in _raggeds(nest)]  # or each would cost a transfer when first summed
    copies = iter(uploaded(xp, *(x for _, x in arrays(nest) if array_module(x) is np), *owners))
    there = mapped(lambda x: next(copies) if array_module(x) is np else x, nest)
    for x in _raggeds(there):
        x.uploads[owners_of] = [next(copies)]
    return there


def sent(indices: Any, device: str) -> Any:
    """`moved`, for a nest that was just made on the host. The CPU needs no copy of it."""
    return indices if device == "cpu" else moved(indices, device)


def _raggeds(nest: Any) -> Iterator[Ragged]:
    return (item for _, item in walk(nest) if isinstance(item, Ragged))


def arrays(nest: Any, name: str = "", *, data: bool = True) -> Iterator[tuple[str, Array]]:
    """Every array in a nest, by name. With `data=False`, NamedTuples are passed over.

    An `np.matrix` comes as a plain array that shares its memory.
    """
    for keys, item in walk(nest, lambda item: children(item) if data or not is_data(item) else ()):
        if is_numeric(x := values_of(item)):
            yield (
                name + "".join(map(subscript, keys)),
                np.asarray(x) if array_module(x) is np else x,
            )


def subscript(key: Any) -> str:
    """How one step into a nest is written in a name: ".weight", or "[0]"."""
    return f".{key}" if isinstance(key, str) else f"[{key}]"


def promoted(x: Array) -> Array:
    """A copy of an array, in float64 if it holds floats. Its order in memory is kept."""
    return x.astype(np.float64 if is_float(x) else x.dtype, order="K")


def in_floats(x: Any) -> Any:
    """An array or a Ragged of whole numbers, in float64; or a tuple, with each of those so."""
    if type(x) is tuple:
        return tuple(map(in_floats, x))
    if is_array(rows := values_of(x)) and rows.dtype.kind in "biu":
        return mapped(lambda whole: whole.astype(np.float64), x)
    return x


def on_host(x: Array) -> Any:
    """A NumPy copy of an array from either device."""
    return np.array(to_device(x, "cpu"), order="C")


def flattened(nest: Any) -> Any:
    """All the floats in a nest, copied into one vector on the host."""
    if type(rows := values_of(nest)) is np.ndarray and is_float(rows):  # most are just that
        return rows.flatten()
    parts = [to_device(x, "cpu").ravel() for _, x in arrays(nest) if is_float(x)]
    return np.concatenate(parts or [np.zeros(0)])


def close(a: Any, b: Any, tolerance: float = 1e-9) -> bool:
    """Are two host arrays equal, but for a fraction of their largest entry?"""
    if a.shape != b.shape:
        return False
    size = max(abs(a).max(initial=0), abs(b).max(initial=0))
    return bool(abs(a - b).max(initial=0) <= tolerance * size < np.inf)


def describe(item: Any) -> str:
    """What a value is, in a few words for a message."""
    if isinstance(item, Ragged):
        return f"a Ragged of shape {item.values.shape} and lengths {item.lengths.tolist()}"
    if is_array(item):
        return f"an array of shape {item.shape}"
    if isinstance(item, tuple | list | dict) and not is_data(item):
        return f"a {type(item).__name__} of {len(item)}"
    return "None" if item is None else f"a {type(item).__name__}"
