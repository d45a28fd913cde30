"""From a class in a notebook's cell to the text of a file that stands alone."""

import math
import pickle
import sys
from types import ModuleType
from typing import Any

import numpy as np

from scratchqa.course import exercises
from scratchqa.course.exercises.starters import public_module
from scratchqa.course.notebook.cells import definition_of, global_names, is_data
from scratchqa.layers.library import library_layers
from scratchqa.layers.user_files import MODULE_PREFIX
from scratchqa.utils.errors import InputError

_MOST_ENTRIES = 100  # of an array or a container that counts as a constant


def standalone(cls: type, namespace: dict[str, Any]) -> str:
    """The class's source, after the imports, constants, functions and classes that it uses.

    Where it builds another of the library's layers, it gets the library's, which a model replaces
    with the learner's. No model replaces a base class, so one of the learner's own is copied.
    """
    imports: set[str] = set()
    constants: set[str] = set()
    definitions: list[str] = []
    seen: set[tuple[str, int]] = set()

    def define(name: str, value: Any, scope: dict[str, Any]) -> None:
        source, scope = definition_of(name, value, scope)
        code = compile(source, "<cell>", "exec")
        at_once = set(global_names(code, nested=False))  # such as its bases and its decorators
        bases = {base.__name__: base for base in getattr(value, "__bases__", ())}
        for used in global_names(code):
            if used not in scope or used.startswith("__"):
                continue
            if used in at_once:
                add(used, bases.get(used, scope[used]), scope)
            elif used not in (name, cls.__name__):  # which the notebook may still hold a draft of
                add(used, library_layers().get(used, scope[used]), scope)
        definitions.append(source)

    def add(name: str, value: Any, scope: dict[str, Any]) -> None:
        if (name, id(value)) in seen:
            return
        seen.add((name, id(value)))
        if line := _import_of(name, value, cls.__module__):
            imports.add(line)
        elif callable(value) and not is_data(value):
            define(name, value, scope)
        else:
            constants.add(f"{name} = {_literal(name, value, imports)}")

    define(cls.__name__, cls, namespace)
    head = "\n\n".join("\n".join(sorted(lines)) for lines in (imports, constants) if lines)
    return "\n\n\n".join([head, *dict.fromkeys(definitions)]).lstrip() + "\n"


def _import_of(name: str, value: Any, notebook: str) -> str:
    """The line that imports it, if one can. An instructor's marker hides the exercises' answers."""
    own_name = getattr(value, "__name__", "")
    if isinstance(value, ModuleType):
        line = f"import {own_name}"
    else:
        module = pickle.whichmodule(value, own_name) if own_name else notebook  # type: ignore[attr-defined]
        is_private = module == notebook or module.startswith((MODULE_PREFIX, exercises.__name__))
        if is_private or getattr(sys.modules.get(module), own_name, None) is not value:
            return ""
        line = f"from {public_module(own_name, module)} import {own_name}"
    return line if own_name == name else f"{line} as {name}"


def _literal(name: str, value: Any, imports: set[str]) -> str:
    """Code that gives this value. What that code needs is added to the imports."""

    def text(x: Any) -> str:
        if isinstance(x, np.generic | np.ndarray) and x.dtype.kind in "biuf":
            imports.add("import numpy as np")
            if isinstance(x, np.generic):
                return f"np.{x.dtype}({text(x.item())})"
            if x.size <= _MOST_ENTRIES:
                return f"np.array({text(x.tolist())}, np.{x.dtype})"
        if type(x) is float and not math.isfinite(x):
            return f'float("{x}")'
        if x is None or type(x) in (bool, int, float, str, slice, range):
            return repr(x)
        if type(x) is dict and len(x) <= _MOST_ENTRIES:
            return "{" + ", ".join(f"{text(key)}: {text(item)}" for key, item in x.items()) + "}"
        if type(x) in (list, tuple) and len(x) <= _MOST_ENTRIES:
            items = ", ".join(map(text, x))
            if type(x) is list:
                return f"[{items}]"
            return f"({items},)" if len(x) == 1 else f"({items})"
        raise InputError(
            f"It reads {name}, a variable of this notebook that is no small constant. Make what "
            "it needs inside the class."
        )

    return text(value)
