"""Snapshots of what a call may change, so that every call gets one dropout mask and statistics."""

import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import array_module, is_array
from scratchqa.layer import Layer, Parameter
from scratchqa.ragged import Ragged
from scratchqa.utils.gradient_sum import GradientSum
from scratchqa.utils.nests import children, walk


class Randomness(NamedTuple):
    """A source of random numbers: how to read its state, and how to set it."""

    get: Callable[[], Any]
    set: Callable[[Any], Any]


class Snapshot:
    """One thing that can change (a dict, a list, an array or a generator) and how it was."""

    def __init__(self, path: str, thing: Any) -> None:
        self.path = path
        self.thing = thing
        self.is_random = isinstance(thing, Randomness)
        self.saved = thing.get() if self.is_random else thing.copy()

    def changes(self) -> list[str]:
        """The paths of whatever is no longer as it was."""
        now, saved = self.thing, self.saved
        if isinstance(now, dict):
            keys = [key for key in now if key not in saved or now[key] is not saved[key]]
            return [f"{self.path}.{key}" for key in [*keys, *(saved.keys() - now.keys())]]
        if self.is_random:
            same = pickle.dumps(now.get()) == pickle.dumps(saved)  # some states hold arrays
        elif isinstance(now, list):
            same = list(map(id, now)) == list(map(id, saved))
        else:
            same = array_module(now).array_equal(now, saved, equal_nan=now.dtype.kind == "f")
        return [] if same else [self.path]

    def restore(self) -> None:
        """Put it back as it was, in place."""
        if self.is_random:
            self.thing.set(self.saved)
        elif isinstance(self.thing, dict):
            self.thing.clear()
            self.thing.update(self.saved)
        elif isinstance(self.thing, list):
            self.thing[:] = self.saved
        else:
            self.thing[...] = self.saved


def snapshots_of(nest: Any, name: str) -> Iterator[Snapshot]:
    """A snapshot of everything that can change inside a layer or an input."""
    for keys, item in walk(nest, lambda item: children(_contents(item)), seen=set()):
        thing = _randomness(item) or _contents(item)
        if is_array(thing) or isinstance(thing, dict | list | Randomness):
            yield Snapshot(".".join(map(str, (name, *keys))), thing)


def external_generators(functions: Iterable[Any]) -> list[Snapshot]:
    """Those of NumPy, Python and PyTorch, and any that these functions or their owners can name."""
    sources = [Randomness(np.random.get_state, np.random.set_state)]
    sources.append(Randomness(random.getstate, random.setstate))
    if torch := sys.modules.get("torch"):
        get, put = torch.get_rng_state, torch.set_rng_state
        sources.append(Randomness(lambda: get().numpy(), lambda x: put(torch.from_numpy(x))))
    for function in functions:
        named = [*getattr(function, "__globals__", {}).values()]
        named += [x for _, x in attributes(getattr(function, "__self__", None))]
        with suppress(ValueError):  # a cell may be empty
            named += [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
        sources += filter(None, map(_randomness, named))
    return [Snapshot("a generator", source) for source in sources]


def _contents(item: Any) -> Any:
    return vars(item) if isinstance(item, Layer | Parameter | GradientSum | Ragged) else item


def _randomness(item: Any) -> Randomness | None:
    if isinstance(item, np.random.Generator):
        bits = item.bit_generator
        return Randomness(lambda: bits.state, partial(setattr, bits, "state"))
    if isinstance(item, np.random.RandomState):
        return Randomness(partial(item.get_state, legacy=False), item.set_state)
    return None


def attributes(item: Any) -> Iterable[tuple[Any, Any]]:
    """The parts of any object, but for classes, modules and functions."""
    plain = hasattr(item, "__dict__") and not isinstance(item, type | ModuleType)
    is_code = hasattr(item, "__code__")
    return vars(item).items() if plain and not is_code else children(item)


def changed(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Those that are no longer as they were."""
    return [snapshot for snapshot in snapshots if snapshot.changes()]
