"""Writing a right cell to its file in my_layers.

A cell replaces only what a cell has written. To tell that from a learner's edit, the file's first
line has the checksum of the rest.
"""

import ast
import hashlib
import re
from pathlib import Path
from typing import Any

from scratchqa.course.exercises.starters import library_starter
from scratchqa.course.notebook.standalone import standalone
from scratchqa.course.student.layer_files import check_text, checked_layer, replaceable
from scratchqa.course.student.marked_files import same_code
from scratchqa.layer import Layer
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import write_text

_FIRST_LINE = "# Saved from a lesson, with checksum {}. Once you edit it, no cell replaces it.\n"
_CHECKSUM = re.compile(_FIRST_LINE.format(r"(\w+)"))


class NotWritten(InputError):
    """The layer is fit to be saved, but its file cannot be written."""


def save(cls: Any, file: Path, namespace: dict[str, Any]) -> None:
    """Make the file hold this class, or leave it as it is and raise an InputError that says why."""
    try:
        if not (isinstance(cls, type) and issubclass(cls, Layer)):
            raise InputError(f"{file.stem} must be a subclass of scratchqa.Layer.")
        code = standalone(cls, namespace)
    except InputError as error:
        raise InputError(f"This cell is right, but is not saved.\n{error}") from error
    body = docstring_of(replaceable()[file.stem]) + code
    text = _FIRST_LINE.format(_checksum(body)) + body

    old = file.read_text("utf-8-sig", "replace") if file.exists() else text
    recorded, old_body = _parts(old)
    if recorded != _checksum(old_body) and old_body not in (body, code):
        if not same_code(file, code):
            raise InputError(_why_it_stays(file, recorded, _checksum(body)))
        checked_layer(file)  # only its comments or its layout differ, and those stay
        return
    try:
        check_text(file, text)
    except InputError as error:
        reason = "This cell is right here, but is not saved: it fails in a file of its own."
        raise InputError(f"{reason}\n{error}") from error
    if old != text or not file.exists():
        try:
            write_text(file, text)
        except (InputError, OSError) as error:
            raise NotWritten(str(error)) from error


def _why_it_stays(file: Path, recorded: str, checksum: str) -> str:
    """`recorded` is the checksum of what a cell last wrote, and `checksum` that of this cell."""
    if not recorded:
        reason = f"{file} differs from this cell, and may hold edits of yours."
    elif recorded == checksum:
        reason = f"You have edited {file} since this cell saved it."
    else:
        reason = f"You have changed both this cell and {file}."
    return (
        f"{reason}\nSo the file stays as it is, and the cell is not saved.\n"
        "To choose the cell, rename or delete the file, and run the cell again."
    )


def _parts(text: str) -> tuple[str, str]:
    """The checksum in a file's first line, if it has one, and the rest of the file."""
    found = _CHECKSUM.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def _checksum(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:12]


def docstring_of(right: type[Layer]) -> str:
    """The equation and the shapes, as an assignment's starter gives them."""
    starter = ast.parse(library_starter(right, removed=()))
    (node,) = (n for n in starter.body if isinstance(n, ast.ClassDef) and n.name == right.__name__)
    if not (text := ast.get_docstring(node)):
        return ""
    text = text.replace("\\", "\\\\")
    return f'"""{text}\n"""\n\n' if "\n" in text else f'"""{text}"""\n\n'
