"""Trying edits of the user's statements, in memory, until the gradients are right."""

import ast
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scratchqa.gradcheck.adapt.snapshots import remember
from scratchqa.gradcheck.adapt.subject import STREAM
from scratchqa.gradcheck.explain.edits import Edit, shape_of, value_of
from scratchqa.gradcheck.explain.expected_gradients import Goal
from scratchqa.gradcheck.explain.source import Statement
from scratchqa.gradcheck.measure import other_points
from scratchqa.gradcheck.measure.finite_differences import Meter
from scratchqa.utils import nests

Round: TypeAlias = tuple[Callable[..., Iterator[Edit]], Sequence[Statement]]
"""A family of edits, and the statements to try them on."""


class Mend(NamedTuple):
    statement: Statement
    kind: str
    text: str


def mends(meter: Meter, goal: Goal, rounds: Sequence[Round], deadline: float) -> list[Mend]:
    """The first mend of each statement, from the first round that has any."""
    for family, statements in rounds:
        found: list[Mend] = []
        for statement in statements:
            if any(isinstance(node, ast.While) for node in ast.walk(statement.source.tree)):
                continue  # an edited loop might never end
            for edit in family(statement, _names(statement)):
                if time.monotonic() > deadline:
                    return found
                if text := _tried(statement, edit, meter, goal):
                    found.append(Mend(statement, edit.kind, text))
                    break
        if found:
            return found
    return []


def _tried(statement: Statement, edit: Edit, meter: Meter, goal: Goal) -> str | None:
    """The edited statement, if it keeps the output and mends the gradients, here and nearby."""
    subject, source = meter.subject, statement.source
    with suppress(Exception), _edited(statement, edit) as node, source.running(source.tree):
        with subject.holding({}):  # an edit may write to anything
            met = goal.is_met(subject.gradients())
        if met and nests.close(nests.flattened(subject.last_output), meter.output):
            rng, upstream = np.random.default_rng(STREAM), subject.upstream
            subject.draw_upstream(rng)
            fresh = other_points.surveys_at(subject, other_points.nearby(subject, rng), rng)
            subject.upstream = upstream
            if fresh and not any(s.wrong.any() for s in fresh if s.name in goal.names):
                return _as_written(node)
    return None


@contextmanager
def _edited(statement: Statement, edit: Edit) -> Iterator[ast.stmt]:
    """Change the function's tree, and then change it back."""
    new: Any = ast.parse(edit.new).body[0] if edit.old is statement.node else None
    if new is None:
        stored = isinstance(getattr(edit.old, "ctx", None), ast.Store)
        parsed: Any = ast.parse(f"{edit.new} = 0" if stored else f"_[{edit.new}]").body[0]
        new = parsed.targets[0] if stored else parsed.value.slice
    root = statement.source.tree if edit.old is statement.node else statement.node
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
                yield new if edit.old is statement.node else statement.node
            finally:
                setattr(parent, field, value)
            return


def _as_written(node: ast.stmt) -> str:
    match node:
        case ast.Assign([target], ast.BinOp(left, ast.Add(), right)):
            if ast.unparse(target) == ast.unparse(left):
                return f"{ast.unparse(target)} += {ast.unparse(right)}"
        case ast.Pass():
            return "# (leave this line out)"
    return ast.unparse(node).splitlines()[0]


def _names(statement: Statement) -> dict[str, Any]:
    """The arrays and numbers at hand: variables, attributes, and the function's own subscripts."""
    function = statement.source.functions[0]
    texts = [
        *statement.variables,
        *(n for n, x in function.__globals__.items() if type(x) in (int, float)),
    ]
    for name, value in statement.variables.items():
        if isinstance(value, dict):
            texts += [f"{name}[{key!r}]" for key in value if isinstance(key, str)]
        elif name in ("self", "ctx", "saved", "cache"):
            keys = getattr(value, "_fields", getattr(value, "__dict__", ()))
            texts += [
                f"{name}.{key}{end}" for key in keys if key != "training" for end in ("", ".value")
            ]
        texts += [f"{name}.values"]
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
    memories = list(remember([x for x in named if nests.is_numeric(x)], ""))
    lacking = [f.__globals__ for f in functions if "np" not in f.__globals__]
    try:
        for names in lacking:
            names["np"] = np
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for names in lacking:
            names.pop("np", None)
        for memory in memories:
            if memory.changes():
                memory.restore()
