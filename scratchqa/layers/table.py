"""The table from which models take their layer classes, and in which yours can replace ours."""

import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar, cast

from scratchqa.errors import InputError, unknown_name
from scratchqa.layer import Layer

L = TypeVar("L", bound=Layer)


class LayerTable:
    """`layers[Linear]` is the library's Linear, unless a class of that name was given instead."""

    def __init__(self, overrides: Iterable[type[Layer]] = ()) -> None:
        self.overrides: dict[str, type[Layer]] = {}
        for override in overrides:
            if not (isinstance(override, type) and issubclass(override, Layer)):
                raise InputError(f"'layers' takes subclasses of Layer, not {override!r}.")
            if override.__name__ not in library_layers():
                raise unknown_name("library layer", override.__name__, library_layers())
            if self.overrides.setdefault(override.__name__, override) is not override:
                raise InputError(f"Two of your layers are named {override.__name__}. Keep one.")

    def __getitem__(self, layer: type[L]) -> type[L]:
        return cast(type[L], self.overrides.get(layer.__name__, layer))

    def keeps(self, layers: Iterable[type[Layer]]) -> bool:
        """Are these all still the library's? Only then may a fused layer stand in for them."""
        return all(self[layer] is layer for layer in layers)


LIBRARY = LayerTable()


def library_layers() -> dict[str, type[Layer]]:
    """Every layer and loss in the library, by class name."""
    files = pkgutil.iter_modules([str(Path(__file__).parent)], prefix="scratchqa.layers.")
    names = [*(file.name for file in files), "scratchqa.losses"]
    return {
        layer.__name__: layer
        for name in names
        for layer in layers_defined_in(importlib.import_module(name))
    }


def layers_defined_in(module: object) -> list[type[Layer]]:
    """The subclasses of Layer that a module defines, as opposed to those that it imports."""
    contents = vars(module)
    return [
        item
        for item in contents.values()
        if isinstance(item, type)
        and issubclass(item, Layer)
        and item.__module__ == contents["__name__"]
    ]
