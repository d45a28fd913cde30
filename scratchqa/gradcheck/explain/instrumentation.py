"""Hooks in the user's functions, which record or change the value that each statement computes."""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scratchqa.backend import array_module
from scratchqa.gradcheck.adapt.frameworks import framework_of, to_numpy
from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.explain.source import Statement
from scratchqa.gradcheck.report import Floats
from scratchqa.ragged import Ragged, values_of
from scratchqa.utils import nests

_HOOK = "_scratchqa_hook"


class Site(NamedTuple):
    """A value that a statement assigns or returns, in one of the passes."""

    statement: Statement
    name: str
    in_backward: bool


Shift: TypeAlias = tuple[Site, Sequence[Floats]]
"""What to add to a site's value, for each time that it is computed."""


class Hooks:
    """Runs the subject with a call to `_hook` after each assignment."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.names: list[tuple[Statement, str]] = []
        self._in_backward = False
        self._change: Callable[[Site, Any], Any] = lambda _, value: value

    def record(self) -> dict[Site, list[Floats]]:
        """Every value of every site, in the order in which they first come up."""
        seen: dict[Site, list[Floats]] = defaultdict(list)

        def keep(site: Site, value: Any) -> Any:
            if _is_real(value):
                seen[site].append(nests.on_host(to_numpy(values_of(value))).astype(float))
            return value

        self._run(keep, self._gradients)
        return dict(seen)

    def output(self, shift: Shift) -> Floats:
        found: Floats = self._run(_shifter(*shift), self.subject.output)
        return found

    def gradients(self, shift: Shift, replace: bool = False) -> dict[str, Floats]:
        """With `replace`, the shift takes the place of the value."""
        found: dict[str, Floats] = self._run(_shifter(*shift, replace), self._gradients)
        return found

    @contextmanager
    def installed(self, statements: Sequence[Statement]) -> Iterator[None]:
        with ExitStack() as stack:
            for source in dict.fromkeys(statement.source for statement in statements):
                copies: dict[int, Any] = {}
                tree = deepcopy(source.tree, copies)
                own = {copies[id(s.node)]: s for s in statements if s.source is source}
                _Inserter(own, self.names).visit(tree)
                stack.enter_context(source.running(ast.fix_missing_locations(tree)))
                names = source.functions[0].__globals__
                names[_HOOK] = self._hook
                stack.callback(names.pop, _HOOK, None)
            yield

    def _hook(self, number: int, value: Any) -> Any:
        site = Site(*self.names[number], self._in_backward)
        if type(value) is tuple:
            return tuple(self._change(site, item) for item in value)
        return self._change(site, value)

    def _gradients(self) -> dict[str, Floats]:
        return self.subject.gradients(between=lambda: setattr(self, "_in_backward", True))

    def _run(self, change: Callable[[Site, Any], Any], passes: Callable[[], Any]) -> Any:
        self._change, self._in_backward = change, False
        return passes()


class _Inserter(ast.NodeTransformer):
    """Follows `x = ...` with `x = hook(x)`, and turns `return e` into `return hook(e)`."""

    def __init__(self, own: dict[ast.AST, Statement], names: list[tuple[Statement, str]]) -> None:
        self.own, self.names = own, names

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if node not in self.own:
            return node
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
            node.value.elts = [self._returned(node, item) for item in node.value.elts]
        elif isinstance(node, ast.Return) and node.value:
            node.value = self._returned(node, node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and node.value.args:
            printed = ast.unparse(node.value.func).endswith("print")
            if not (printed or isinstance(node.value.args[-1], ast.Tuple)):  # as in np.add.at
                node.value.args[-1] = self._hooked(node, node.value.args[-1], "")
        else:
            statements = [node]
            for target in targets_of(node):
                text = ast.unparse(target)
                assignment = ast.Assign([target], self._hooked(node, _parsed(text), text))
                statements.append(ast.copy_location(assignment, node))
            return statements
        return node

    def _returned(self, node: ast.stmt, value: ast.expr) -> ast.expr:
        return value if isinstance(value, ast.Name | ast.Tuple) else self._hooked(node, value, "")

    def _hooked(self, node: ast.stmt, value: ast.expr, name: str) -> ast.expr:
        self.names.append((self.own[node], name))
        return ast.Call(_parsed(_HOOK), [ast.Constant(len(self.names) - 1), value], [])


def targets_of(node: ast.stmt) -> list[ast.expr]:
    """What a statement assigns to, with tuples taken apart."""
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) or node.value is None:
        return []
    targets: list[Any] = [*node.targets] if isinstance(node, ast.Assign) else [node.target]
    for target in targets:  # the list grows as it is read, so nested tuples are reached too
        targets += getattr(target, "elts", [])
    return [t for t in targets if isinstance(t, ast.Name | ast.Attribute | ast.Subscript)]


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _is_real(value: Any) -> bool:
    """Is it made of floats, or a mask?"""
    if framework_of(value):
        return "Tracer" not in type(value).__name__ and "int" not in str(value.dtype)
    x = values_of(value)
    return nests.is_numeric(x) and (nests.is_float(x) or x.dtype.kind == "b")


def _shifter(
    chosen: Site, steps: Sequence[Floats], replace: bool = False
) -> Callable[[Site, Any], Any]:
    remaining = iter(steps)

    def shift(site: Site, value: Any) -> Any:
        if site != chosen or not _is_real(value):
            return value
        step = next(remaining)
        if replace:
            step, value = step.reshape(np.shape(values_of(value))), 0 * value
        if framework_of(value) == "torch":
            return value + sys.modules["torch"].tensor(step, device=value.device)
        step = array_module(values_of(value)).asarray(step)
        return value.like(value.values + step) if isinstance(value, Ragged) else value + step

    return shift


def flat(values: Sequence[Floats]) -> Floats:
    return np.concatenate([value.ravel() for value in values])


def cut_like(vector: Floats, values: Sequence[Floats]) -> list[Floats]:
    """The reverse of `flat`."""
    parts = np.split(vector, np.cumsum([value.size for value in values])[:-1])
    return [part.reshape(value.shape) for part, value in zip(parts, values)]
