"""Trying edits of the user's statements, in memory, until the gradients are right."""

import ast
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scratchqa.gradcheck.adapt.snapshots import snapshots_of
from scratchqa.gradcheck.adapt.subject import STREAM
from scratchqa.gradcheck.explain.edits import Edit, shape_of, value_of
from scratchqa.gradcheck.explain.expected_gradients import ExpectedGradients
from scratchqa.gradcheck.explain.source import Statement
from scratchqa.gradcheck.explain.work import Work
from scratchqa.gradcheck.measure import other_points
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.utils import nests

Round: TypeAlias = tuple[Callable[..., Iterator[Edit]], Sequence[Statement]]
"""A family of edits, and the statements to try them on."""


class Fix(NamedTuple):
    """A corrected statement. `kind` is that of the edit that gave it."""

    statement: Statement
    kind: str
    text: str


def find_fixes(
    meter: Meter, expected: ExpectedGradients, rounds: Sequence[Round], work: Work, limit: float
) -> list[Fix]:
    """The first fix of each statement, from the first round that has any within the limit."""
    for family, statements in rounds:
        found: list[Fix] = []
        for statement in statements:
            if any(isinstance(node, ast.While) for node in ast.walk(statement.source.tree)):
                continue  # an edited loop might never end
            for edit in family(statement, _names(statement)):
                if work.done > limit:
                    return found
                work.add_edit_of(statement.source.tree)
                if text := _tried(statement, edit, meter, expected):
                    found.append(Fix(statement, edit.kind, text))
                    break
        if found:
            return found
    return []


def _tried(
    statement: Statement, edit: Edit, meter: Meter, expected: ExpectedGradients
) -> str | None:
    """The edited statement, if it keeps the output and fixes the gradients, here and nearby."""
    subject, source = meter.subject, statement.source
    with suppress(Exception), _edited(statement, edit) as node, source.running(source.tree):
        with subject.holding({}):  # an edit may write to anything
            matches = expected.matches(subject.gradients())
        if matches and nests.close(nests.flattened(subject.last_output), meter.output):
            rng, upstream = np.random.default_rng(STREAM), subject.upstream
            subject.draw_upstream(rng)
            fresh = other_points.comparisons_at(subject, other_points.nearby(subject, rng), rng)
            subject.upstream = upstream
            if fresh and not any(c.wrong.any() for c in fresh if c.name in expected.names):
                return _as_written(node)
    return None


@contextmanager
def _edited(statement: Statement, edit: Edit) -> Iterator[ast.stmt]:
    """Change the function's tree, yield the edited statement, and then change the tree back."""
    new: Any
    root: ast.stmt
    if edit.old is statement.node:
        new = ast.parse(edit.new).body[0]
        root, edited = statement.source.tree, new
    else:
        new = _parsed_like(edit.old, edit.new)
        root, edited = statement.node, statement.node
    for parent in ast.walk(root):
        for field, value in ast.iter_fields(parent):
            if value is edit.old:
                changed = new
            elif isinstance(value, list) and edit.old in value:
                changed = [new if item is edit.old else item for item in value]
            else:
                continue
            setattr(parent, field, changed)
            try:
                yield edited
            finally:
                setattr(parent, field, value)
            return


def _parsed_like(old: ast.AST, text: str) -> Any:
    """An expression that can take the place of `old`, even if that is a target or a slice."""
    statement: Any
    if isinstance(getattr(old, "ctx", None), ast.Store):
        statement = ast.parse(f"{text} = 0").body[0]
        return statement.targets[0]
    statement = ast.parse(f"_[{text}]").body[0]  # a slice is valid only inside brackets
    return statement.value.slice


def _as_written(node: ast.stmt) -> str:
    match node:
        case ast.Assign([target], ast.BinOp(left, ast.Add(), right)):
            if ast.unparse(target) == ast.unparse(left):
                return f"{ast.unparse(target)} += {ast.unparse(right)}"
        case ast.Pass():
            return "# (leave this line out)"
    return ast.unparse(node).splitlines()[0]


def _names(statement: Statement) -> dict[str, Any]:
    """The arrays and numbers in scope: variables, attributes, and the function's own subscripts."""
    function = statement.source.functions[0]
    texts = list(statement.variables)
    texts += [name for name, x in function.__globals__.items() if type(x) in (int, float)]
    for name, value in statement.variables.items():
        if isinstance(value, dict):
            texts += [f"{name}[{key!r}]" for key in value if isinstance(key, str)]
        elif name in ("self", "ctx", "saved", "cache"):
            for key in getattr(value, "_fields", getattr(value, "__dict__", ())):
                if key != "training":
                    texts += [f"{name}.{key}", f"{name}.{key}.value"]
        texts.append(f"{name}.values")
    subscripts = (n for n in ast.walk(statement.source.tree) if isinstance(n, ast.Subscript))
    texts += map(ast.unparse, subscripts)
    lists = [text for text in texts if isinstance(value_of(text, statement), list)]
    counters = [name for name, value in statement.variables.items() if type(value) is int]
    texts += [f"{items}[{counter}]" for items in lists for counter in counters[-2:]]
    found = {text: value_of(text, statement) for text in texts}
    return {text: value for text, value in found.items() if shape_of(value) is not None}


@contextmanager
def protecting(statements: Sequence[Statement]) -> Iterator[None]:
    """Edited code finds `np`, warns of nothing, and leaves the user's global arrays alone."""
    functions = [source.functions[0] for source in {s.source for s in statements}]
    named = [f.__globals__.get(name) for f in functions for name in f.__code__.co_names]
    snapshots = list(snapshots_of([x for x in named if nests.is_numeric(x)], ""))
    lacking = [f.__globals__ for f in functions if "np" not in f.__globals__]
    try:
        for names in lacking:
            names["np"] = np
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for names in lacking:
            names.pop("np", None)
        for snapshot in snapshots:
            if snapshot.changes():
                snapshot.restore()
