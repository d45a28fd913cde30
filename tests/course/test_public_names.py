"""Lessons, starters and handouts use only the names that docs/public.md lists."""

import ast
import re
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name

import pytest

from tests.course.solutions import ROOT
from tests.lessons.notebooks import LESSONS, answers, code_cells


def quoted(text):
    return re.findall(r"`([\w.]+)[`(]", text)


@pytest.fixture(scope="module")
def public():
    """Full names. A row that lists none has those of its modules' names that its page shows."""
    names, page = set(), (ROOT / "docs" / "public.md").read_text("utf-8")
    for modules, listed, link in re.findall(r"^\| (`scratchqa.*) \| (.*) \| (.*) \|", page, re.M):
        for module in quoted(modules):
            own = quoted(listed)
            if not own:
                shown = quoted((ROOT / "docs" / re.search(r"\((.*?)[#)]", link)[1]).read_text())
                own = [name for name in shown if hasattr(import_module(module), name)]
            names |= {module, *(f"{module}.{name}" for name in own)}
    return names


def is_package(name):
    try:
        return find_spec(name) is not None
    except ModuleNotFoundError:
        return False


def names_in(source):
    """What it imports from scratchqa, and what it takes from those modules by a dot."""
    tree, bound = ast.parse(source), {"scratchqa": "scratchqa"}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("scratchqa"):
            bound |= {one.asname or one.name: f"{node.module}.{one.name}" for one in node.names}
        if isinstance(node, ast.Import):
            bound |= {one.name: one.name for one in node.names if one.name.startswith("scratchqa")}
    names = set(bound.values())
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", ast.unparse(node)):
            first, *rest = ast.unparse(node).split(".")
            name = bound.get(first)
            while name and rest and is_package(name):
                name = f"{name}.{rest.pop(0)}"
            names.add(name or "scratchqa")
    return names


def test_every_listed_name_exists(public):
    assert len(public) > 100
    for name in public:
        resolve_name(name)


def test_a_private_name_would_be_found(public):
    source = "from scratchqa import layers\nlayers.Tanh, layers.recurrent.lstm.through_time"
    assert "scratchqa.layers.recurrent.lstm.through_time" in names_in(source) - public


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_uses_public_names_only(lesson, public):
    cells = [*code_cells(lesson), *code_cells(lesson, solved=True), *answers(lesson)]
    assert names_in("\n".join(cells)) - public == set()


def test_starters_and_handouts_use_public_names_only(start, public):
    folder, names = start(), set()
    for file in folder.rglob("*.py"):
        names |= names_in(file.read_text("utf-8"))
    for file in folder.rglob("*.md"):
        names |= {name for name in quoted(file.read_text("utf-8")) if name.startswith("scratchqa.")}
    assert {"scratchqa.Layer", "scratchqa.course.timetable"} <= names
    assert names - public == set()
