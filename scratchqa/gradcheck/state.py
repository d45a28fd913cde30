"""Undoing what a call changes, so that every call meets the same dropout mask and statistics."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from scratchqa.backend import array_module, is_array
from scratchqa.layer import Layer, Parameter
from scratchqa.nests import children, walk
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


def remember(nest: Any, name: str) -> Iterator[Memory]:
    """A memory of everything that can change inside a layer or an input."""
    for keys, item in walk(nest, lambda item: children(_contents(item)), seen=set()):
        thing = _contents(item)
        if is_array(thing) or isinstance(thing, dict | list | np.random.BitGenerator):
            yield Memory(".".join(map(str, (name, *keys))), thing)


def _contents(item: Any) -> Any:
    if isinstance(item, Layer | Parameter | Ragged):
        return vars(item)
    if isinstance(item, np.random.RandomState):
        return item._bit_generator
    return item.bit_generator if isinstance(item, np.random.Generator) else item


def changed(memories: list[Memory]) -> list[Memory]:
    """Those that are no longer as they were."""
    return [memory for memory in memories if memory.changes()]
