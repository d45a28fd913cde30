"""Which file answers an exercise: the assignment's own, or the layer that a lesson has saved.

The assignment's file counts once the learner has written in one of its passes. Until then the saved
layer does, under that file's name.
"""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from scratchqa.course.exercises.catalogue import assignment_of
from scratchqa.course.exercises.kinds import Exercise, Rewrite
from scratchqa.course.exercises.starters import has_blank_passes
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.imports import neighbours
from scratchqa.course.student.folder import Folder, files_in
from scratchqa.course.student.layer_files import FOLDER, layer_files
from scratchqa.utils.errors import InputError

SAVED = Path("lessons", FOLDER)  # inside a course folder


class Choice(NamedTuple):
    """Between an assignment's file and a saved layer that differs from it."""

    name: str  # of the assignment's file, inside the course folder
    saved: Path
    takes_saved: bool

    def __str__(self) -> str:
        saved = (SAVED / self.saved.name).as_posix()
        if self.takes_saved:
            return f"{saved} counts as {self.name}, which you have not begun."
        return (
            f"{self.name} counts, and not {saved}, which differs. To have that one count, delete "
            f"{self.name} or move it out of the course folder."
        )


def choice_for(root: Path, exercise: Exercise) -> Choice | None:
    """None if the lessons have saved no other answer than the assignment's file has."""
    if type(exercise) is not Rewrite:
        return None
    saved = root / SAVED / f"{exercise.right.__name__}.py"
    if saved not in layer_files(root / SAVED):
        return None
    (file,) = exercise.files
    name = f"{assignment_of(exercise)}/{file}"
    if not Folder.read(root).is_changed(name) or has_blank_passes((root / name).read_bytes()):
        return Choice(name, saved, takes_saved=True)
    if same_code(root / name, saved.read_bytes()):
        return None
    return Choice(name, saved, takes_saved=False)


def choices(root: Path, plan: Plan) -> dict[str, Choice]:
    """By the exercise's name."""
    return {e.name: choice for e in plan.points if (choice := choice_for(root, e))}


def marked_files(root: Path, plan: Plan) -> dict[str, Path]:
    """Each file that could be handed in, under the name that it would have there."""
    files = {name: root / name for name in files_in(root)}
    for name, saved, takes_saved in choices(root, plan).values():
        if takes_saved:
            helpers = neighbours(saved, saved.read_text("utf-8-sig", "replace"))
            _require_other_names(helpers, plan)
            files |= {name: saved} | {f"{FOLDER}/{h}": saved.parent / h for h in helpers}
    return files


def _require_other_names(helpers: Iterable[str], plan: Plan) -> None:
    """In marking, an exercise's file would be imported in the place of a helper of its name."""
    taken = {file: f"{assignment_of(e)}/{file}" for e in plan.points for file in e.files}
    if helper := min(taken.keys() & helpers, default=""):
        raise InputError(
            f"Your helper {(SAVED / helper).as_posix()} has the name of {taken[helper]}. Rename "
            "the helper, and change the line that imports it."
        )


def same_code(file: Path, source: str | bytes) -> bool:
    """Does the file have this code, but for its layout, its comments and its own docstring?"""

    def statements(text: str | bytes) -> list[str]:
        module = ast.parse(text)
        return list(map(ast.dump, module.body[1:] if ast.get_docstring(module) else module.body))

    try:
        return statements(file.read_bytes()) == statements(source)
    except (SyntaxError, ValueError):
        return False
