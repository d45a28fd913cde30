"""Links between the lessons and the layers' pages, read from the notebooks' code."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import nbformat

from scratchqa import layers, losses
from scratchqa.layers.library import layers_defined_in

LAYERS = [*(getattr(layers, name) for name in layers.__all__), *layers_defined_in(losses)]
"""Those that have a page."""


class Lesson(NamedTuple):
    title: str
    written: list[str]  # the layers that its exercises ask for
    used: list[str]  # the others that its code names


def to_layers(path: Path) -> str:
    lesson = _read(path)
    lists = {"Layers that you write here": lesson.written, "Layers that it uses": lesson.used}
    return _sentences(
        {label: [f"[`{n}`](/reference/{n}.md)" for n in names] for label, names in lists.items()}
    )


def to_lessons(layer: str, paths: list[Path]) -> str:
    links = [(f"[lesson {_read(path).title}](/course/{path.name})", _read(path)) for path in paths]
    return _sentences(
        {
            "You write it in": [link for link, lesson in links if layer in lesson.written],
            "It is used in": [link for link, lesson in links if layer in lesson.used],
        }
    )


def _sentences(lists: dict[str, list[str]]) -> str:
    return "\n\n".join(f"{label}: {' · '.join(links)}" for label, links in lists.items() if links)


@cache
def _read(path: Path) -> Lesson:
    cells = nbformat.read(path, as_version=4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    exercises = "\n".join(c.source for c in cells if "exercise" in c.metadata.get("tags", []))
    written = _layers(r"^class (\w+)", exercises)
    used = [name for name in _layers(r"\b(?:layers|losses)\.(\w+)", code) if name not in written]
    return Lesson(cells[0].source.splitlines()[0].removeprefix("# "), written, used)


def _layers(pattern: str, code: str) -> list[str]:
    known = {cls.__name__ for cls in LAYERS}
    return [n for n in dict.fromkeys(re.findall(pattern, code, re.MULTILINE)) if n in known]
