"""Mutants: a backward pass with one small change, made mechanically on its syntax tree."""

import ast
import importlib
import inspect
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from types import CodeType, FunctionType
from typing import NamedTuple

from scratchqa import Layer
from scratchqa.layers.library import layers_defined_in
from scratchqa.models import Model

OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
COMPARISONS = {ast.Gt: ast.Lt, ast.Lt: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
NAMES = {"sum": "mean", "mean": "sum", "zeros": "ones", "zeros_like": "ones_like", "exp": "log"}


class Mutant(NamedTuple):
    function: FunctionType
    code: CodeType
    change: str

    @contextmanager
    def planted(self) -> Iterator[None]:
        right, self.function.__code__ = self.function.__code__, self.code
        try:
            yield
        finally:
            self.function.__code__ = right


def mutants_of(cls: type[Layer]) -> Iterator[Mutant]:
    """Those of its backward pass, and of that pass's helpers. For a model, those of its network."""
    if issubclass(cls, Model):
        network = importlib.import_module(cls.__module__.removesuffix("model") + "network")
        for part in layers_defined_in(network):
            yield from _mutants(part.backward)
        return
    members = inspect.getmembers(cls) + inspect.getmembers(inspect.getmodule(cls))
    for name, function in members:
        if "back" in name and inspect.isfunction(function):
            yield from _mutants(function)


def _mutants(function: FunctionType) -> Iterator[Mutant]:
    tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for node in (node for statement in tree.body for node in ast.walk(statement)):
        for changed in _changes(node):
            source = ast.unparse(deepcopy(tree, {id(node): changed}))  # a copy, but for that node
            constants = compile(source, "<mutant>", "exec").co_consts
            code = next(constant for constant in constants if isinstance(constant, CodeType))
            change = f"{function.__qualname__}: {ast.unparse(node)}  ->  {ast.unparse(changed)}"
            yield Mutant(function, code, change)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, op, right):
            if type(op) in OPERATORS:
                yield left
                yield right
            yield ast.BinOp(left, OPERATORS.get(type(op), ast.Mult)(), right)
            yield ast.BinOp(node, ast.Mult(), ast.Constant(1.01))
        case ast.AugAssign(target, op, value):
            yield ast.Assign([target], value, lineno=0)
            yield ast.AugAssign(target, OPERATORS.get(type(op), ast.Add)(), value)
            yield ast.Pass()
        case ast.Expr(ast.Call()):
            yield ast.Pass()
        case ast.UnaryOp(ast.USub(), inner) | ast.Attribute(inner, "T"):
            yield inner
        case ast.Call(ast.Name("transposed" | "reversed"), [inner]):
            yield inner
        case ast.Attribute(inner, name) if name in NAMES:
            yield ast.Attribute(inner, NAMES[name])
        case ast.Compare(left, [op], right) if type(op) in COMPARISONS:
            yield ast.Compare(left, [COMPARISONS[type(op)]()], right)
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            yield ast.Constant(number + 1)
        case ast.Tuple([first, second, *rest]):
            yield ast.Tuple([second, first, *rest])
        case ast.Name(name, ast.Load()) if name.startswith("d_"):
            yield ast.BinOp(node, ast.Mult(), ast.Constant(1.01))
