"""Starter files, cut from the source of the right layer so that they cannot drift from it."""

import ast
import inspect
import re
import sys
import textwrap

import scratchqa
from scratchqa import Layer, layers
from scratchqa.layers.library import layers_defined_in

_HEADERS = {"forward": "return output, saved", "backward": "add to .grad, and return the gradients"}
_ALWAYS = r"__\w+__|forward|backward|example"  # other methods stay only if one of these uses them
# These imports stay even where only the removed bodies used them.
_USEFUL = {"array_module", "scatter_sum", "sigmoid", "transposed", "np", "Ragged", "normal_cdf"}
# These are no part of any exercise. The first three would need an import that is not public.
_LEFT_OUT = re.compile(
    r" -> Case|: KeyValueCache \| None|\n +check_\w+\(.*|\n +It takes any number of leading axes\."
)
_PACKAGE_IMPORT = re.compile(r"\nfrom (scratchqa[\w.]*) import (.*)")


def library_starter(right: type[Layer], removed: tuple[str, ...]) -> str:
    """The starter for one of the package's own layers, which imports public names only."""
    source = _LEFT_OUT.sub("", _source_alone(right))
    head, code = starter(source, right.__name__, removed).split("\n\n\n", 1)
    names: dict[str, list[str]] = {}
    for module, listed in _PACKAGE_IMPORT.findall(head):
        for name in listed.split(", "):
            names.setdefault(public_module(name, module), []).append(name)
    imports = [
        f"from {module} import {', '.join(sorted(names[module]))}" for module in sorted(names)
    ]
    return "\n".join([_PACKAGE_IMPORT.sub("", head), "", *imports, "", "", code])


def _source_alone(right: type[Layer]) -> str:
    """A layer's file, in which any other layer is imported, and no longer defined."""
    module = sys.modules[right.__module__]
    source = inspect.getsource(module)
    for other in layers_defined_in(module):
        if other is not right:
            imported = f"from {module.__name__} import {other.__name__}"
            with_its_body = rf"\nclass {other.__name__}\(.*\n(?: .*\n|\n)*"
            source = re.sub(with_its_body, f"\n{imported}\n\n", source)
    return source


def has_blank_passes(source: str | bytes) -> bool:
    """Do its forward and backward passes still only raise, as in any release's starter?"""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return False
    passes = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name in _HEADERS]
    bodies = [node.body[1:] if ast.get_docstring(node) else node.body for node in passes]
    return {"\n".join(map(ast.unparse, body)) for body in bodies} == {"raise NotImplementedError"}


def public_module(name: str, module: str) -> str:
    """Where a learner's file should import a name from, given the module that defines it."""
    for package in scratchqa, layers:
        if module.startswith("scratchqa.") and name in package.__all__:
            return package.__name__
    return module


def starter(source: str, name: str, removed: tuple[str, ...]) -> str:
    """The class or the function of this name, less some bodies and all that only those used."""
    module, lines = ast.parse(source), source.splitlines()
    wanted = next(node for node in module.body if getattr(node, "name", None) == name)

    def text(node: ast.stmt) -> str:
        first = min([node, *getattr(node, "decorator_list", ())], key=lambda part: part.lineno)
        return "\n".join(lines[first.lineno - 1 : node.end_lineno])

    whole = {node: text(node) for node in module.body}
    if isinstance(wanted, ast.ClassDef):
        members = {node: text(node) for node in wanted.body}
        methods = {node.name: node for node in wanted.body if isinstance(node, ast.FunctionDef)}
        members |= {methods[m]: _blank(methods[m]) for m in removed if m in methods}
        helpers = {node for key, node in methods.items() if not re.fullmatch(_ALWAYS, key)}
        body = _needed(members, members.keys() - helpers)
        if "backward" not in methods and "backward" in removed:
            body.append(_blank(ast.parse("def backward(self, saved, d_y): ...").body[0]))
        whole[wanted] = "\n".join([lines[wanted.lineno - 1], "\n\n".join(body)])
    else:
        whole[wanted] = textwrap.dedent(_blank(wanted))

    imports = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    rest = {node: whole[node] for node in module.body if node not in imports}
    code = "\n\n\n".join(_needed(rest, {wanted}))
    used = _USEFUL | {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
    for node in imports:
        node.names = [n for n in node.names if (n.asname or n.name).split(".")[0] in used]
    kept = [ast.unparse(node) for node in imports if node.names]
    head = "\n".join(dict.fromkeys(["import numpy as np", *kept]))
    return f'"""{ast.get_docstring(module) or name}"""\n\n{head}\n\n\n{code}\n'


def _needed(texts: dict[ast.stmt, str], kept: set[ast.stmt]) -> list[str]:
    """The kept statements, and any others that they name, in their old order."""
    while True:
        trees = [ast.parse(textwrap.dedent(texts[node])) for node in kept]
        used = {getattr(n, "id", getattr(n, "attr", "")) for tree in trees for n in ast.walk(tree)}
        more = {node for node in texts if _defined_by(node) & used} - kept
        if not more:
            return [text for node, text in texts.items() if node in kept]
        kept = kept | more


def _defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}


def _blank(method: ast.stmt) -> str:
    """The signature, less what would give away the library's choice of what to save."""
    assert isinstance(method, ast.FunctionDef)
    if method.name == "backward":
        method.args.args[1] = ast.arg("saved")
    signature = f"    def {method.name}({ast.unparse(method.args)}):\n"
    docstring = f'        """{doc}"""\n' if (doc := ast.get_docstring(method)) else ""
    reminder = _HEADERS.get(method.name, "return the result")
    return f"{signature}{docstring}        raise NotImplementedError  # {reminder}"
