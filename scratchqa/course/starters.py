"""Starter files, cut from the source of the right layer so that they cannot drift from it."""

import ast
import re
import textwrap

_HEADERS = {"forward": "return output, saved", "backward": "add to .grad, and return the gradients"}
_USEFUL = {"array_module", "scatter_sum", "sigmoid", "transposed", "np", "Ragged"}


def starter(source: str, name: str, removed: tuple[str, ...] = ("forward", "backward")) -> str:
    """The class of this name, with the bodies of some methods gone, and all that only they used."""
    module, lines = ast.parse(source), source.splitlines()
    cls = next(node for node in module.body if getattr(node, "name", None) == name)
    assert isinstance(cls, ast.ClassDef)

    def text(node: ast.stmt) -> str:
        first = min([node, *getattr(node, "decorator_list", ())], key=lambda part: part.lineno)
        return "\n".join(lines[first.lineno - 1 : node.end_lineno])

    members = {node: text(node) for node in cls.body}
    methods = {node.name: node for node in cls.body if isinstance(node, ast.FunctionDef)}
    members |= {methods[m]: _blank(methods[m]) for m in removed if m in methods}
    private = {node for key, node in methods.items() if re.match("_[^_]", key)}
    body = _needed(members, members.keys() - private)
    if "backward" not in methods:
        body.append(_blank(ast.parse("def backward(self, saved, d_y): ...").body[0]))
    whole = {node: text(node) for node in module.body}
    whole[cls] = "\n".join([lines[cls.lineno - 1], "\n\n".join(body)])

    imports = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    rest = {node: whole[node] for node in module.body if node not in imports}
    code = "\n\n\n".join(_needed(rest, {cls}))
    used = _USEFUL | set(re.findall(r"\w+", code))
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
    return f"{signature}{docstring}        raise NotImplementedError  # {_HEADERS[method.name]}"
