"""scratchqa as submitted code sees it: compiled, and without the answers."""

import ast
import importlib.util
import marshal
import os
import shutil
import threading
from pathlib import Path

from scratchqa.course.marking.library_code import LOOPS, PASSES

PACKAGE = Path(__file__).parents[2]
_WITHHELD = "lessons", "course/exercises/drills", "course/exercises/challenges"


class Bytecode:
    """Copies of the package in a folder. Each is compiled when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, threading.Lock()

    def without(self, layer: str) -> Path:
        """The folder of a copy in which this layer's passes only raise an error."""
        whole, own = self.folder / "whole", self.folder / f"without-{layer}"
        with self.lock:
            if not whole.exists():
                for source in _sources():
                    _compile(source, ast.parse(source.read_bytes()), whole)
            if not own.exists():
                shutil.copytree(whole, own, copy_function=os.link)
                for source in _sources():
                    if layer and f"\nclass {layer}(" in (text := source.read_text("utf-8")):
                        _compile(source, _stripped(ast.parse(text), layer), own)
        return own


def _sources() -> list[Path]:
    withheld = {path for name in _WITHHELD for path in (PACKAGE / name).rglob("*.py")}
    return sorted(set(PACKAGE.rglob("*.py")) - withheld)


def _compile(source: Path, tree: ast.Module, folder: Path) -> None:
    name = source.relative_to(PACKAGE.parent)
    target = folder / name.with_suffix(".pyc")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # it may be a link to the whole package's
    code = compile(tree, str(name), "exec")
    target.write_bytes(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code))


def _stripped(tree: ast.Module, layer: str) -> ast.Module:
    (cls,) = (node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == layer)
    names = {*PASSES, *(function.__name__ for function in LOOPS.get(layer, ()))}
    for node in *cls.body, *tree.body:
        if isinstance(node, ast.FunctionDef) and node.name in names:
            node.body = ast.parse("raise NotImplementedError").body
    return tree
