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
_SIMILAR_FUNCTIONS = [
    ("sum", "mean", "max"),
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("exp", "log"),
    ("sin", "cos"),
    ("std", "var"),
    ("dot", "multiply", "outer"),
]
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
    yield from _repeated_mistakes(statement, names)
    for part in parts_of(node):
        yield from _operators(part)
        yield from _calls(part)
        yield from _operands(part, value_of(part, statement), names)


def parts_of(node: ast.stmt) -> list[ast.expr]:
    """The expressions of a statement or of its heading, outermost first. Callees are left out."""
    roots = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    everything = [part for root in roots for part in ast.walk(root)]
    callees = {id(part.func) for part in everything if isinstance(part, ast.Call)}
    return [part for part in everything if isinstance(part, ast.expr) and id(part) not in callees]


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
        place = node.targets[0]
    elif isinstance(node, ast.AugAssign):
        place = node.target
    else:
        return
    target, value = ast.unparse(place), ast.unparse(node.value)
    if isinstance(node, ast.Assign):
        yield Edit("overwrites", node, f"{target} = {target} + ({value})")
    else:
        yield Edit("accumulates", node, f"{target} = {value}")
        for sign in "+-*/":
            yield Edit("sign" if sign in "+-" else "operator", node, f"{target} {sign}= {value}")
    if isinstance(place, ast.Subscript) and ":" not in ast.unparse(place.slice):
        table, ids = ast.unparse(place.value), ast.unparse(place.slice)
        yield Edit("repeats", node, f"np.add.at({table}, ({ids}), {value})")
    if isinstance(node, ast.AugAssign) or target in names:
        yield Edit("step", node, "pass")


def _repeated_mistakes(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """A mistake that was made several times in one line."""
    node = statement.node
    value = getattr(node, "value", None)
    if value is None:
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
            items = [f"({ast.unparse(item)}) * {number}" for item in value.elts]
            yield Edit("index", value, ", ".join(items))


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
                swapped = list(items)
                swapped[a], swapped[b] = items[b], items[a]
                yield Edit("order", part, ast.unparse(type(part)(swapped, ast.Load())))
        case ast.Constant(bool() as flag):
            yield Edit("flag", part, repr(not flag))
        case ast.Constant(int() | float() as number):
            others = {number + 1, number - 1, -number, 2 * number, 3 * number, number / 2, 1}
            yield from (Edit("constant", part, repr(x)) for x in sorted(others - {number}))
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
            yield Edit("step", part, ast.unparse(inner))
        case ast.Attribute(inner, "T" | "mT"):
            yield Edit("transpose", part, ast.unparse(inner))


def _calls(part: ast.expr) -> Iterator[Edit]:
    if not isinstance(part, ast.Call):
        return
    function, whole = ast.unparse(part.func), ast.unparse(part)
    name = function.rpartition(".")[2]
    arguments = [ast.unparse(argument) for argument in part.args]
    keywords = [ast.unparse(keyword) for keyword in part.keywords]

    for other in _similar_functions(name):
        renamed = function.removesuffix(name) + other
        yield Edit("function", part, _call(renamed, *arguments, *keywords))
    if name in _REDUCTIONS:
        kept = [ast.unparse(k) for k in part.keywords if k.arg not in ("axis", "dim", "keepdims")]
        for axis in ("axis=0", "axis=1", "axis=-1", "axis=None", "axis=(0, 1)"):
            yield Edit("axis", part, _call(function, *arguments, *kept, axis))
            yield Edit("axis", part, _call(function, *arguments, *kept, axis, "keepdims=True"))
    if len(arguments) > 1:
        first, second, *rest = arguments
        yield Edit("order", part, _call(function, second, first, *rest, *keywords))
    if name in ("dot", "matmul", "outer", "reshape"):
        yield Edit("transpose", part, f"{whole}.T")
    if name == "range":
        yield Edit("direction", part, f"reversed({whole})")

    # The call may not belong at all: f(x) becomes x, and so does x.f().
    kind = "direction" if name == "reversed" else "step"
    if arguments:
        yield Edit(kind, part, arguments[0])
    if isinstance(part.func, ast.Attribute | ast.Subscript):
        yield Edit(kind, part, ast.unparse(part.func.value))


def _call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(arguments)})"


def _similar_functions(name: str) -> list[str]:
    groups = [group for group in _SIMILAR_FUNCTIONS if name in group]
    return [other for group in groups for other in group if other != name]


def _operands(part: ast.expr, value: Any, names: dict[str, Any]) -> Iterator[Edit]:
    text, shape = ast.unparse(part), shape_of(value)
    if isinstance(value, list):
        yield Edit("direction", part, f"{text}[::-1]")
    is_operand = isinstance(part, ast.Name | ast.Attribute | ast.Subscript | ast.Constant)
    if shape is None or not is_operand:
        return
    if not isinstance(getattr(part, "ctx", None), ast.Store) and not isinstance(part, ast.Constant):
        yield Edit("sign", part, f"-{text}")
        if is_like(value, 1):
            yield from (Edit("index", part, f"{text} {sign} 1") for sign in "+-")
        else:
            yield from (Edit("derivative", part, x) for x in (f"1 - {text}", f"1 + {text}"))
        if len(shape) == 2:
            yield Edit("transpose", part, f"{text}.T")
        elif len(shape) > 2:
            yield Edit("transpose", part, f"{text}.swapaxes(-1, -2)")
    kind = "constant" if isinstance(part, ast.Constant) else "name"
    yield from (Edit(kind, part, n) for n, x in names.items() if n != text and is_like(x, value))
