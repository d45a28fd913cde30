"""Finding the source of a notebook's classes and functions, and the names that they read."""

import ast
import dis
import inspect
import linecache
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from scratchqa.layer import Layer
from scratchqa.utils.errors import InputError


class Definition(NamedTuple):
    source: str  # of one statement
    namespace: dict[str, Any]  # in which it ran


def definition_of(name: str, value: Any, namespace: dict[str, Any]) -> Definition:
    """The statement that gave the name this class or function.

    `inspect` cannot find a class in a notebook. But each of its methods knows its cell and its
    line, and so tells it from a draft of the same name. With no method, the latest one counts.
    """
    for function in _functions(value):
        code = function.__code__
        for source, lines in _statements(code.co_filename, name):
            if code.co_firstlineno in lines:
                return Definition(source, function.__globals__)
    cells = [file for file, entry in linecache.cache.items() if entry[1:2] == (None,)]  # no date
    files = [namespace["__file__"]] if "__file__" in namespace else cells
    if sources := [source for file in files for source, _ in _statements(file, name)]:
        return Definition(sources[-1], namespace)
    raise InputError(f"{name} must be defined at the top level of a cell.")


def stray_variables(cls: type) -> list[str]:
    """The notebook's own variables that its methods read: as a rule, a name that was not saved."""
    return sorted(
        {
            name
            for function in _functions(cls)
            for name in global_names(function.__code__)
            if name in function.__globals__ and is_data(function.__globals__[name])
        }
    )


def global_names(code: CodeType, nested: bool = True) -> Iterator[str]:
    """Those that the code reads; with `nested`, those of the classes and functions in it too."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif nested and isinstance(instruction.argval, CodeType):
            yield from global_names(instruction.argval)


def is_data(value: Any) -> bool:
    """Is it neither code nor one number or text?"""
    if isinstance(value, Layer | partial):  # a layer that is built, or its `back`
        return True
    return not (callable(value) or isinstance(value, ModuleType | int | float | str | np.generic))


def _statements(file: str, name: str) -> Iterator[tuple[str, range]]:
    """Each top-level statement that binds the name, without `@your_turn`, and its lines."""
    text = "".join(linecache.getlines(file))
    with suppress(SyntaxError):  # a cell that never ran
        for node in ast.parse(text).body if name in text else ():
            if name in _bound_by(node):
                decorators = getattr(node, "decorator_list", [])
                kept: list[str] = []
                for decorator in map(ast.unparse, decorators):  # any above it ran after the check
                    kept = [] if decorator.endswith("your_turn") else [*kept, f"@{decorator}\n"]
                source = "".join(kept) + (ast.get_source_segment(text, node) or "")
                first = min(part.lineno for part in (node, *decorators))
                yield source, range(first, (node.end_lineno or first) + 1)


def _bound_by(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.ImportFrom():
            return [alias.asname or alias.name for alias in node.names]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def _functions(value: Any) -> list[FunctionType]:
    """A function itself, or the methods of a class, from under any decorators."""
    members = vars(value).values() if isinstance(value, type) else [value]
    return [f for f in map(inspect.unwrap, members) if isinstance(f, FunctionType)]
