"""Turning back the clock, so that every call meets the same dropout mask and statistics."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scratchqa.backend import array_module, is_array
from scratchqa.layer import Layer, Parameter
from scratchqa.ragged import Ragged


class Memory:
    """One thing that can change (a dict, a list, an array or a generator) and how it was."""

    def __init__(self, path: str, thing: Any) -> None:
        self.path = path
        self.thing = thing
        self.is_random = isinstance(thing, np.random.BitGenerator)
        self.was = thing.state if self.is_random else thing.copy()

    def changes(self) -> list[str]:
        """The paths of whatever is no longer as it was."""
        now, was = self.thing, self.was
        if isinstance(now, dict):
            keys = [key for key in now if key not in was or now[key] is not was[key]]
            return [f"{self.path}.{key}" for key in [*keys, *(was.keys() - now.keys())]]
        if self.is_random:
            same = repr(now.state) == repr(was)  # some kinds of state hold arrays
        elif isinstance(now, list):
            same = list(map(id, now)) == list(map(id, was))
        else:
            same = array_module(now).array_equal(now, was, equal_nan=now.dtype.kind == "f")
        return [] if same else [self.path]

    def restore(self) -> None:
        """Put it back as it was, in place."""
        if self.is_random:
            self.thing.state = self.was
        elif isinstance(self.thing, dict):
            self.thing.clear()
            self.thing.update(self.was)
        elif isinstance(self.thing, list):
            self.thing[:] = self.was
        else:
            self.thing[...] = self.was


def remember(item: Any, path: str, seen: set[int] | None = None) -> Iterator[Memory]:
    """A memory of everything that can change inside a layer or an input."""
    seen = set() if seen is None else seen
    if isinstance(item, Layer | Parameter | Ragged):
        item = vars(item)
    elif isinstance(item, np.random.Generator):
        item = item.bit_generator
    elif isinstance(item, np.random.RandomState):
        item = item._bit_generator
    if id(item) in seen:
        return
    seen.add(id(item))
    if is_array(item) or isinstance(item, dict | list | np.random.BitGenerator):
        yield Memory(path, item)
    if isinstance(item, dict | list | tuple):
        keys = item if isinstance(item, dict) else getattr(item, "_fields", range(len(item)))
        for key, inner in zip(keys, item.values() if isinstance(item, dict) else item):
            yield from remember(inner, f"{path}.{key}", seen)


def changed(memories: list[Memory]) -> list[Memory]:
    """Those that are no longer as they were."""
    return [memory for memory in memories if memory.changes()]
