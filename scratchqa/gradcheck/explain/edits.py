"""Small changes to one statement, each the reverse of a mistake that people make."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, permutations
from typing import Any, NamedTuple

from scratchqa.gradcheck.explain.source import Statement

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.MatMult, ast.Add],
    ast.Div: [ast.Mult],
    ast.MatMult: [ast.Mult],
}
_COMPARISONS = [ast.Gt, ast.Lt, ast.GtE, ast.LtE, ast.Eq, ast.NotEq]
_ALIKE = """
    sum mean max, max min, maximum minimum, argmax argmin, zeros ones, zeros_like ones_like,
    exp log, sin cos, std var, dot multiply outer
"""
_REDUCTIONS = {"sum", "mean", "max"}


class Edit(NamedTuple):
    """`old`, a part of the statement, becomes `new`. `kind` is a key of `causes.EDITS`."""

    kind: str
    old: ast.AST
    new: str


def small_edits(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """`names` are the expressions that could be used here, with their values."""
    node = statement.node
    yield from assignment_edits(statement, names)
    if value := getattr(node, "value", None):
        yield Edit("sign", value, f"-({ast.unparse(value)})")
    yield from _everywhere(statement, names)
    for part in parts_of(node):
        yield from _operators(part)
        yield from _calls(part)
        yield from _operands(part, value_of(part, statement), names)


def parts_of(node: ast.stmt) -> list[ast.expr]:
    """The expressions of a statement or of its heading, outermost first. A function is none."""
    roots = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    everything = [part for root in roots for part in ast.walk(root)]
    inside = {id(part.func) for part in everything if isinstance(part, ast.Call)}
    return [part for part in everything if isinstance(part, ast.expr) and id(part) not in inside]


def value_of(part: ast.expr | str, statement: Statement) -> Any:
    """What an expression came to, or None. A call is never repeated: it may add to a gradient."""
    text = part if isinstance(part, str) else ast.unparse(part)
    with suppress(Exception):
        calls = (n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Call))
        if all(ast.unparse(call.func) == "len" for call in calls):
            return eval(text, statement.source.functions[0].__globals__, statement.variables)
    return None


def shape_of(value: Any) -> tuple[int, ...] | None:
    if isinstance(value, int | float):
        return ()
    is_array = isinstance(getattr(value, "shape", None), tuple) and hasattr(value, "dtype")
    return tuple(value.shape) if is_array else None


def assignment_edits(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """Other ways to store the same value."""
    node = statement.node
    if isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Tuple):
        target, value = ast.unparse(node.targets[0]), ast.unparse(node.value)
        yield Edit("overwrites", node, f"{target} = {target} + ({value})")
    elif isinstance(node, ast.AugAssign):
        target, value = ast.unparse(node.target), ast.unparse(node.value)
        yield Edit("accumulates", node, f"{target} = {value}")
        for sign in ("+", "-", "*", "/"):
            yield Edit("sign" if sign in "+-" else "operator", node, f"{target} {sign}= {value}")
    else:
        return
    place = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if isinstance(place, ast.Subscript) and ":" not in ast.unparse(place.slice):
        table, ids = ast.unparse(place.value), ast.unparse(place.slice)
        yield Edit("repeats", node, f"np.add.at({table}, ({ids}), {value})")
    if isinstance(node, ast.AugAssign) or target in names:
        yield Edit("extra", node, "pass")


def _everywhere(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """A mistake that was made several times in one line."""
    node = statement.node
    if (value := getattr(node, "value", None)) is None:
        return
    text, used = ast.unparse(value), Counter(map(ast.unparse, parts_of(node)))
    for old, new in permutations(names, 2):
        if used[old] > 1 and is_like(names[old], names[new]):
            yield Edit("name", value, _renamed(text, {old: new}))
    for a, b in combinations([name for name in names if used[name]], 2):
        if is_like(names[a], names[b]):
            yield Edit("swap", value, _renamed(text, {a: b, b: a}))
    if "::-1" in text:
        yield Edit("direction", value, text.replace("::-1", ":"))
    for number in (name for name, x in names.items() if is_like(x, 1)):
        if re.search(r"[\[ ]:\w", text):
            yield Edit("index", value, re.sub(r"(?<=[\[ ]):(?=\w)", f"{number}:{number} + ", text))
        if is_like(value_of(value, statement), 1):
            yield Edit("index", value, f"({text}) * {number}")
        if isinstance(value, ast.Tuple) and isinstance(node, ast.Assign):
            yield Edit(
                "index", value, ", ".join(f"({ast.unparse(x)}) * {number}" for x in value.elts)
            )


def _renamed(text: str, names: dict[str, str]) -> str:
    pattern = rf"(?<![\w.])({'|'.join(map(re.escape, names))})(?![\w\[])"
    return re.sub(pattern, lambda match: names[match[1]], text)


def is_like(a: Any, b: Any) -> bool:
    """Could one stand for the other: one shape, and both whole numbers or neither?"""

    def kind(x: Any) -> Any:
        return shape_of(x), isinstance(x, int) or "int" in str(getattr(x, "dtype", ""))

    return bool(kind(a) == kind(b))


def _operators(part: ast.expr) -> Iterator[Edit]:
    match part:
        case ast.BinOp(left, op, right):
            for other in _OPERATORS.get(type(op), ()):
                kind = "sign" if {type(op), other} == {ast.Add, ast.Sub} else "operator"
                yield Edit(kind, part, ast.unparse(ast.BinOp(left, other(), right)))
            if not isinstance(op, ast.Add | ast.Mult):
                yield Edit("order", part, ast.unparse(ast.BinOp(right, op, left)))
            if isinstance(op, ast.MatMult):
                yield Edit("transpose", part, f"({ast.unparse(part)}).T")
            yield from (Edit("extra", part, ast.unparse(side)) for side in (left, right))
        case ast.UnaryOp(ast.USub() | ast.Invert() | ast.Not(), inner):
            yield Edit("sign", part, ast.unparse(inner))
        case ast.Compare(left, [_], right):
            for other in _COMPARISONS:
                yield Edit("comparison", part, ast.unparse(ast.Compare(left, [other()], right)))
        case ast.Tuple([*items]) | ast.List([*items]) if len(items) < 8:
            for a, b in combinations(range(len(items)), 2):
                order = [items[{a: b, b: a}.get(n, n)] for n in range(len(items))]
                yield Edit("order", part, ast.unparse(type(part)(order, ast.Load())))
        case ast.Constant(bool() as flag):
            yield Edit("constant", part, repr(not flag))
        case ast.Constant(int() | float() as number):
            others = {number + 1, number - 1, -number, 2 * number, 3 * number, number / 2, 1} - {
                number
            }
            yield from (Edit("constant", part, repr(x)) for x in sorted(others))
        case ast.Slice(None, None, None):
            yield from (Edit("index", part, other) for other in ("::-1", "-1", "0"))
        case ast.Slice(lower, upper, step):
            for ends in (
                (None, upper, step),
                (lower, None, step),
                (lower, upper, None),
                (upper, lower, step),
            ):
                yield Edit("index", part, ast.unparse(ast.Slice(*ends)))
        case ast.Subscript(inner, _, ast.Load()):
            yield Edit("extra", part, ast.unparse(inner))
        case ast.Attribute(inner, "T" | "mT"):
            yield Edit("transpose", part, ast.unparse(inner))


def _calls(part: ast.expr) -> Iterator[Edit]:
    if not isinstance(part, ast.Call):
        return
    text, name = ast.unparse(part.func), ast.unparse(part.func).rpartition(".")[2]
    owner = getattr(part.func, "value", None)

    def call(function: str = text, arguments: Any = part.args, *more: str) -> str:
        options = [k for k in part.keywords if not (more and k.arg in ("axis", "dim", "keepdims"))]
        return f"{function}({', '.join([*map(ast.unparse, [*arguments, *options]), *more])})"

    groups = [group.split() for group in _ALIKE.split(",")]
    for other in (word for group in groups if name in group for word in group if word != name):
        yield Edit("function", part, call(text.removesuffix(name) + other))
    for axis in ("0", "1", "-1", "None", "(0, 1)") if name in _REDUCTIONS else ():
        for keep in ("", ", keepdims=True"):
            yield Edit("axis", part, call(text, part.args, f"axis={axis}{keep}"))
    if len(part.args) > 1:
        yield Edit("order", part, call(text, [part.args[1], part.args[0], *part.args[2:]]))
    if name in ("dot", "matmul", "outer", "reshape"):
        yield Edit("transpose", part, f"{call()}.T")
    if name == "range":
        yield Edit("direction", part, f"reversed({call()})")
    for inner in (*part.args[:1], *[owner] * bool(owner)):
        kind = "direction" if name == "reversed" else "extra"
        yield Edit(kind, part, ast.unparse(inner))  # type: ignore[arg-type]


def _operands(part: ast.expr, value: Any, names: dict[str, Any]) -> Iterator[Edit]:
    text, shape = ast.unparse(part), shape_of(value)
    if isinstance(value, list):
        yield Edit("direction", part, f"{text}[::-1]")
    if shape is None or not isinstance(
        part, ast.Name | ast.Attribute | ast.Subscript | ast.Constant
    ):
        return
    if not isinstance(getattr(part, "ctx", None), ast.Store) and not isinstance(part, ast.Constant):
        yield Edit("sign", part, f"-{text}")
        if is_like(value, 1):
            yield from (Edit("index", part, f"{text} {sign} 1") for sign in "+-")
        else:
            yield from (Edit("derivative", part, x) for x in (f"1 - {text}", f"1 + {text}"))
        if len(shape) > 1:
            yield Edit("transpose", part, text + (".T" if len(shape) == 2 else ".swapaxes(-1, -2)"))
    kind = "constant" if isinstance(part, ast.Constant) else "name"
    yield from (Edit(kind, part, n) for n, x in names.items() if n != text and is_like(x, value))
