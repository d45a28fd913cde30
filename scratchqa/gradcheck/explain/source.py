"""The user's functions as syntax trees, and running them changed. No file is ever written."""

import ast
import dis
import gc
import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType
from typing import Any

from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.report import is_users


@dataclass(eq=False)
class Source:
    """One function of the user's. Closures that were made from the same text share it."""

    functions: list[FunctionType]
    tree: ast.FunctionDef
    file: str

    @contextmanager
    def running(self, tree: ast.FunctionDef) -> Iterator[None]:
        """Inside this block, the function has the body of that tree."""
        before = self.functions[0].__code__
        code = _compiled(tree, before)
        try:
            for function in self.functions:
                function.__code__ = code
            yield
        finally:
            for function in self.functions:
                function.__code__ = before


@dataclass(eq=False)
class Statement:
    """A statement that ran, or the heading of a loop or an `if`."""

    source: Source
    node: ast.stmt
    order: int  # in which it first ran
    variables: dict[str, Any] = field(repr=False)  # as they were when it last began
    in_backward: bool


def statements_run(subject: Subject) -> list[Statement]:
    """The user's statements that one forward and one backward pass run, in order."""
    visits: dict[tuple[str, int], tuple[dict[str, Any], bool]] = {}
    in_backward = False

    def begin_backward() -> None:
        nonlocal in_backward
        in_backward = True

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        in_comprehension = frame.f_code.co_name.endswith(("comp>", "expr>"))
        if event == "line" and not in_comprehension:
            visits[frame.f_code.co_filename, frame.f_lineno] = dict(frame.f_locals), in_backward
        return on_line

    functions = functions_run(lambda: subject.gradients(between=begin_backward), on_line)
    order = {place: number for number, place in enumerate(visits)}
    found = []
    for source in _sources(functions):
        for node in ast.walk(source.tree):
            if not isinstance(node, ast.stmt) or isinstance(node, ast.FunctionDef):
                continue
            places = [(source.file, line) for line in range(node.lineno, last_line(node) + 1)]
            first = next((place for place in places if place in visits), None)
            if first:
                found.append(Statement(source, node, order[first], *visits[first]))
    return sorted(found, key=lambda statement: statement.order)


def fed_by(origins: set[Statement], statements: list[Statement]) -> set[Statement]:
    """Those statements, and the later assignments that read what they wrote, however indirectly."""

    def names(*nodes: ast.AST) -> set[str]:
        return {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}

    found, written = set(origins), set[str]()
    for statement in statements:
        if isinstance(node := statement.node, ast.Assign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if statement in origins or names(node) & written:
                found.add(statement)
                written |= names(*targets) - {"self"}
    return found


def functions_run(work: Callable[[], object], on_line: Any = None) -> list[FunctionType]:
    """The user's functions that this work calls. One defined inside another is part of it."""
    codes: dict[int, CodeType] = {}

    def on_call(frame: FrameType, *_: Any) -> Any:
        if not is_users(frame.f_code.co_filename):
            return None
        codes[id(frame.f_code)] = frame.f_code
        return on_line

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        work()
    finally:
        sys.settrace(before)
    inner = {id(constant) for code in codes.values() for constant in code.co_consts}
    outer = [code for number, code in codes.items() if number not in inner]
    if not outer:
        return []
    return [f for f in gc.get_referrers(*outer) if isinstance(f, FunctionType)]


def last_line(node: ast.stmt) -> int:
    """Of a simple statement, or of the heading of a loop or an `if`. For any other block, 0."""
    if isinstance(node, ast.For | ast.AsyncFor):
        return node.iter.end_lineno or 0
    if isinstance(node, ast.While | ast.If | ast.Assert):
        return node.test.end_lineno or 0
    if hasattr(node, "body"):
        return 0
    return node.end_lineno or 0


def _sources(functions: list[FunctionType]) -> list[Source]:
    """Empty if the source of one is missing, since the mistake could be there."""
    codes = {id(f.__code__): f.__code__ for f in functions if f.__code__.co_filename != "<string>"}
    sources = []
    for code in codes.values():  # "<string>" is what Python writes for a dataclass or a NamedTuple
        tree = _tree_of(code)
        if tree is None:
            return []
        sources.append(Source([f for f in functions if f.__code__ is code], tree, code.co_filename))
    return sources


def _tree_of(code: CodeType) -> ast.FunctionDef | None:
    """None if the text is not there, or is no longer what was compiled."""
    linecache.checkcache(code.co_filename)
    try:
        module = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    for node in ast.walk(module):
        if isinstance(node, ast.Lambda):
            body = ast.copy_location(ast.Return(node.body), node.body)
            tree: Any = ast.parse("def function(): ...").body[0]
            tree.args, tree.body, tree.lineno = node.args, [body], node.lineno
            tree.end_lineno = node.end_lineno
        elif isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            tree = node
        else:
            continue
        first = min(part.lineno for part in (tree, *tree.decorator_list))
        if first == code.co_firstlineno and _is_same(_compiled(tree, code), code):
            return tree  # type: ignore[no-any-return]
    return None


def _is_same(ours: CodeType, running: CodeType) -> bool:
    """Compare the operands alone: some instructions depend on the rest of the file."""

    def operands(code: CodeType) -> list[Any]:
        steps = (i for i in dis.get_instructions(code) if i.opcode not in dis.hasjrel)
        found = (i.argval for i in steps if i.opname != "EXTENDED_ARG")
        return [x for x in found if isinstance(x, str | int | float)]

    if "@pytest_ar" in running.co_names:  # pytest compiles each `assert` in its own way
        return set(ours.co_varnames) <= set(running.co_varnames)
    return operands(ours) == operands(running)


def _compiled(tree: ast.FunctionDef, like: CodeType) -> CodeType:
    """The tree as code that can take the place of `like`: it has the same free variables."""
    free = ", ".join(like.co_freevars)
    declaration = f"nonlocal {free}" if free else "pass"
    outer: Any = ast.parse(f"def outer({free}):\n def inner(): {declaration}")
    inner = outer.body[0].body[0]
    inner.args, inner.body = tree.args, inner.body + tree.body
    code = compile(outer, like.co_filename, "exec")
    for _ in ("outer", "inner"):
        code = [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]
    return code
