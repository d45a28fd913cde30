"""From a class in a notebook's cell to a file that stands alone."""

import ast
import dis
import inspect
import linecache
import pickle
from collections.abc import Iterator
from functools import partial
from types import CodeType, ModuleType
from typing import Any

from scratchqa.course.exercises.starters import public_module
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.utils.errors import InputError


def stray_variables(cls: type) -> list[str]:
    """The notebook's own variables that its methods read: as a rule, a name that was not saved."""
    return sorted(
        {
            name
            for function in _functions(cls)
            for name in _global_names(function.__code__)
            if name in function.__globals__ and _is_data(function.__globals__[name])
        }
    )


def standalone(cls: type) -> str:
    """The class's source, after its imports and the notebook's functions and classes that it uses.

    Where it uses another of the library's layers, it gets the library's. A model replaces that.
    """
    imports: set[str] = set()
    definitions: dict[str, str] = {}

    def add(thing: Any) -> None:
        definitions[thing.__name__], source = "", _source(thing)
        namespace = _functions(thing)[0].__globals__
        for name in _global_names(compile(source, "<cell>", "exec")):
            if name in definitions or name not in namespace or name.startswith("__"):
                continue
            used = library_layers().get(name, namespace[name])
            if getattr(used, "__module__", None) == thing.__module__ and not _is_data(used):
                add(used)
            else:
                imports.add(_import(name, used))
        definitions[thing.__name__] = definitions.pop(thing.__name__) + source  # after what it uses

    add(cls)
    return "\n\n\n".join(["\n".join(sorted(imports)), *definitions.values()]).lstrip() + "\n"


def _import(name: str, used: Any) -> str:
    if isinstance(used, int | float | str):
        return f"{name} = {used!r}"
    if isinstance(used, ModuleType):
        line = f"import {used.__name__}"
    elif hasattr(used, "__name__") and not _is_data(used):
        module = pickle.whichmodule(used, used.__name__)  # type: ignore[attr-defined]
        line = f"from {public_module(used.__name__, module)} import {used.__name__}"
    else:
        raise InputError(f"it reads {name}, which is a variable of this notebook")
    return line if used.__name__ == name else f"{line} as {name}"


def _source(thing: Any) -> str:
    """`inspect` cannot find a class in a notebook, but each of its methods knows its cell."""
    if functions := _functions(thing):
        cell = "".join(linecache.getlines(functions[0].__code__.co_filename))
        for node in ast.parse(cell).body:
            if getattr(node, "name", None) == thing.__name__:
                return ast.get_source_segment(cell, node) or ""
    raise InputError(f"the cell that defines {thing.__name__} cannot be found")


def _functions(thing: Any) -> list[Any]:
    members = vars(thing).values() if isinstance(thing, type) else [thing]
    return list(filter(inspect.isfunction, members))


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)


def _is_data(value: Any) -> bool:
    if isinstance(value, Layer | partial):  # a layer that is built, or its `back`
        return True
    return not (callable(value) or isinstance(value, ModuleType | int | float | str))
