"""Finding layer classes: the library's by name, and those of any module."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from scratchqa.layer import Layer


@cache
def library_layers() -> dict[str, type[Layer]]:
    """Every layer and loss in the library, by class name."""
    files = pkgutil.walk_packages([str(Path(__file__).parent)], prefix="scratchqa.layers.")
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
