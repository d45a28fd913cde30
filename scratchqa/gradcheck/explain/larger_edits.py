"""Larger changes to one statement: a factor or a term that was left out."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import Any

from scratchqa.gradcheck.explain.edits import Edit, parts_of, shape_of, value_of
from scratchqa.gradcheck.explain.source import Statement

_DERIVATIVES = "(1 - {0})", "(1 - {0}**2)", "{0} * (1 - {0})", "({0} > 0)", "np.sign({0})"


def missing_factors(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """The whole value, and each of its terms, times something that is in scope."""
    numbers, arrays = _numbers(names), _arrays(names)
    node = statement.node
    if isinstance(node, ast.AugAssign):  # the sum so far should have been scaled
        target = ast.unparse(node.target)
        for number in numbers:
            scaled = ast.BinOp(ast.Name(f"{target} / {number}"), node.op, node.value)
            yield Edit("factor", node, f"{target} = {ast.unparse(scaled)}")
    for term in _terms(statement.node):
        text = f"({ast.unparse(term)})"
        for factor, sign in product([*numbers, *arrays], "*/"):
            yield Edit("factor", term, f"{text} {sign} {factor}")
        for form, array in product(_DERIVATIVES, arrays):
            yield Edit("derivative", term, f"{text} * {form.format(array)}")
        for number in numbers:
            yield Edit("factor", term, f"{text} / np.sqrt({number})")
        for array in (name for name in arrays if len(names[name].shape) == 1):
            yield from (Edit("factor", term, f"{text} {sign} {array}[:, None]") for sign in "*/")


def missing_steps(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """A sum, a reversal or an index that was left out, or a value of another shape."""
    numbers, arrays = _numbers(names), _arrays(names)
    for term in _terms(statement.node):
        text = f"({ast.unparse(term)})"
        yield from (Edit("direction", term, text + end) for end in ("[::-1]", "[:, ::-1]", ".T"))
        for axis in (0, -1):
            yield Edit("axis", term, f"{text}.sum(axis={axis}, keepdims=True)")
            yield Edit("term", term, f"{text} - {text}.mean(axis={axis}, keepdims=True)")
    for part in parts_of(statement.node):
        text = ast.unparse(part)
        if isinstance(part, ast.Slice):
            if text == ":":
                yield from (Edit("index", part, f"np.arange({n})") for n in numbers)
        elif isinstance(part, ast.BinOp):
            yield Edit("derivative", part, f"np.sqrt({text})")
            yield Edit("derivative", part, f"({text})**2")
        elif isinstance(part, ast.Compare):
            yield from (Edit("derivative", part, f"np.where({text}, 1, {n})") for n in numbers)
        elif shape_of(value_of(part, statement)) is not None or isinstance(part, ast.Call):
            kind = "constant" if isinstance(part, ast.Constant) else "name"
            yield from (Edit(kind, part, name) for name in (*numbers, *arrays) if name != text)


def wrong_derivatives(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """In a product, the factors that hold one array are the derivative of another function."""
    arrays = _arrays(names)
    for term in _terms(statement.node):
        factors = [ast.unparse(factor) for factor in _factors(term)]
        used = [name for name in arrays if name in map(ast.unparse, ast.walk(term))]
        for old in used:
            rest = [f"({x})" for x in factors if not re.search(rf"\b{re.escape(old)}(?!\w)", x)]
            for new, form in product(arrays, _DERIVATIVES):
                if shape_of(names[new]) == shape_of(names[old]):
                    yield Edit("derivative", term, " * ".join([*rest, form.format(new)]))
        for p, d in permutations(used, 2):  # the whole Jacobian of a softmax
            yield Edit("term", term, f"{p} * ({d} - ({d} * {p}).sum(axis=-1, keepdims=True))")
    for part in _operands(statement, arrays):
        for form in ("{}**2", "{}**3", "np.sqrt({})", "np.tanh({})", "np.exp({})", *_DERIVATIVES):
            yield Edit("derivative", part, form.format(ast.unparse(part)))


def incomplete_operands(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """An array, where there should be its sum, difference or product with another."""
    arrays = _arrays(names)
    for part in _operands(statement, arrays):
        for sign, other in product("*-+/", arrays):
            kind = "term" if sign in "+-" else "factor"
            yield Edit(kind, part, f"{ast.unparse(part)} {sign} {other}")


def missing_terms(statement: Statement, names: dict[str, Any]) -> Iterator[Edit]:
    """The whole value, plus an array, or a multiple of one, or a product of two."""
    present = _terms(statement.node)
    if not present:
        return
    arrays = _arrays(names)
    numbers = [name for name in _numbers(names) if "." not in name]
    terms = list(arrays)
    terms += [f"{number} * {array}" for number, array in product(numbers, arrays)]
    terms += [f"2 * {number} * {array}" for number, array in product(numbers, arrays)]
    terms += [f"{a} * {b}" for a, b in combinations(arrays, 2)]
    matrices = [name for name in arrays if len(names[name].shape) == 2]
    for a, b in product(matrices, repeat=2):
        if names[a].shape[1] == names[b].shape[1]:
            terms.append(f"{a} @ {b}.T")
        if names[a].shape[0] == names[b].shape[0]:
            terms.append(f"{a}.T @ {b}")
    whole = present[0]
    text = ast.unparse(whole)
    yield from (Edit("term", whole, f"{text} + {term}") for term in terms)
    yield from (Edit("term", whole, f"{text} - {array}") for array in arrays)


def _terms(node: ast.stmt) -> list[ast.expr]:
    """What the statement computes, and then each term of every sum in that."""
    value = getattr(node, "value", None)
    if isinstance(node, ast.Expr) and isinstance(value, ast.Call):
        value = value.args[-1] if value.args else None
    wholes = [x for x in getattr(value, "elts", [value]) if x is not None]
    sums = [part for whole in wholes for part in ast.walk(whole) if isinstance(part, ast.BinOp)]
    added = [part for part in sums if isinstance(part.op, ast.Add | ast.Sub)]
    terms = [side for part in added for side in (part.left, part.right)]
    return wholes + [term for term in terms if not isinstance(term, ast.Constant)]


def _factors(term: ast.expr) -> list[ast.expr]:
    if isinstance(term, ast.BinOp) and isinstance(term.op, ast.Mult):
        return _factors(term.left) + _factors(term.right)
    return [term]


def _operands(statement: Statement, arrays: list[str]) -> list[ast.expr]:
    read = (p for p in parts_of(statement.node) if isinstance(getattr(p, "ctx", None), ast.Load))
    return [part for part in read if ast.unparse(part) in arrays]


def _arrays(names: dict[str, Any]) -> list[str]:
    return [name for name, value in names.items() if shape_of(value)]


def _numbers(names: dict[str, Any]) -> list[str]:
    """Those in scope, 2, and the sizes of the arrays. Each value comes once."""
    found: dict[Any, str] = {float(x): n for n, x in reversed(names.items()) if shape_of(x) == ()}
    for name, x in names.items():
        shape = shape_of(x) or ()
        for axis, length in enumerate(shape):
            found.setdefault(length, f"{name}.shape[{axis}]")
        if len(shape) > 1 and isinstance(x.size, int):
            found.setdefault(x.size, f"{name}.size")
    rates = [f"(1 - {name})" for value, name in found.items() if 0 < value < 1]
    return ["2", *(name for value, name in reversed(found.items()) if value not in (0, 1)), *rates]


FAMILIES = missing_factors, missing_steps, wrong_derivatives, missing_terms, incomplete_operands
