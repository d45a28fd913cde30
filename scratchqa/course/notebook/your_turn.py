"""The check behind each "your turn" of a lesson."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course.exercises.drills import DRILLS, LESSON_LAYERS
from scratchqa.course.exercises.kinds import Rewrite
from scratchqa.course.marking.attempts import checked
from scratchqa.course.marking.marks import Mark
from scratchqa.course.marking.scoring import AnswerKey
from scratchqa.course.marking.test_cases import TestCase
from scratchqa.course.notebook.cells import definition_of, stray_variables
from scratchqa.course.notebook.interrupts import shorten_interrupts
from scratchqa.course.notebook.saving import NotWritten, save
from scratchqa.course.student.folder import plan_of
from scratchqa.course.student.layer_files import (
    FOLDER,
    answer_key_for,
    checked_layer,
    layer_files,
    replaceable,
)
from scratchqa.course.student.marked_files import choice_for
from scratchqa.gradcheck import report
from scratchqa.layers.library import library_layers
from scratchqa.utils import nests
from scratchqa.utils.errors import InputError, unknown_name

_STRAY = (
    "It reads a variable that an earlier cell left in the notebook: {}. A method sees only its\n"
    "arguments and self. Whatever forward saved reaches backward as its first argument after self."
)
_PROMOTES = "Note: it turns float32 into float64, which is slower. Lesson 18 says how that happens."

shorten_interrupts()  # here, since every lesson imports this module


def your_turn(work: Any) -> Any:
    """Check a class or a function at once, and print what is wrong. Use it as a decorator.

    A right layer is saved as my_layers/NAME.py. The lesson goes on with what that file then holds,
    or with ours if there is none that passes. Work that no model could use is not saved: the
    lesson goes on with it if it is right, and otherwise with ours.
    """
    name, namespace = work.__name__, sys._getframe(1).f_globals
    known = library_layers() | LESSON_LAYERS | {key: drill.right for key, drill in DRILLS.items()}
    if name not in known:
        raise unknown_name("exercise", name, known)
    ours, is_right = known[name], _is_right(work, known[name])

    if name not in replaceable():
        chosen = work if is_right else ours
        print(f"The lesson goes on with {'your' if is_right else 'our'} {name}.")
        _mention_copies(chosen, name, namespace)
        return chosen

    file = Path(FOLDER, f"{name}.py")
    if is_right:
        try:
            save(work, file, namespace)
        except (InputError, OSError) as error:
            print(error)
            if isinstance(error, NotWritten) and not file.exists():
                print(f"The lesson goes on with your {name}. It is not saved, so no model runs it.")
                return work
        else:
            print(f"The lesson goes on with your {name}. It is saved as {file}.")
            _mention_assignment(ours)
            return work
    if file in layer_files(file.parent):
        try:
            saved = checked_layer(file)
        except InputError as error:
            print(error)
        else:
            print(f"The lesson goes on with the {name} in {file}, and not with this cell.")
            return saved
    print(f"The lesson goes on with our {name}.")
    return ours


def _is_right(work: Any, ours: Any) -> bool:
    """Mark the work, and print the marks."""
    name = work.__name__
    marks: Sequence[Mark]
    if name in DRILLS:
        marks, fixes = [DRILLS[name].mark(work)], ""
    else:
        marks, fixes = _marked(work, answer_key_for(ours))
    is_right = all(mark.share == 1 for mark in marks)
    if not is_right and isinstance(work, type) and (strays := stray_variables(work)):
        print(_STRAY.format(", ".join(strays)))
    print(*marks, sep="\n")
    if not is_right and fixes and "IPython" in sys.modules:
        from IPython.display import HTML, display

        display(HTML(report.folded(fixes)))  # type: ignore[no-untyped-call]
    if is_right and name not in DRILLS and _promotes(work, answer_key_for(ours).cases[0]):
        print(_PROMOTES)
    return is_right


def _mention_copies(chosen: Any, name: str, namespace: dict[str, Any]) -> None:
    """A saved layer has a copy of each part that it uses, as that part was then."""
    for file in layer_files(Path(FOLDER)):
        with suppress(InputError, OSError):
            text = file.read_text("utf-8-sig", "replace")
            has_copy = re.search(rf"^(class|def) {name}\b", text, re.MULTILINE)
            if has_copy and definition_of(name, chosen, namespace).source not in text:
                print(f"{file} keeps the {name} that it was saved with, until its cell is run.")


def _mention_assignment(ours: Any) -> None:
    """Say so, if the assignment has a file of its own that is marked in place of the saved one."""
    root = Path.cwd().parent
    with suppress(InputError, OSError):  # the lesson may be outside any course folder
        for exercise in plan_of(root).points:
            if isinstance(exercise, Rewrite) and exercise.right is ours:
                choice = choice_for(root, exercise)
                if choice and not choice.takes_saved:
                    print(f"In the assignment, {choice}")


def _marked(work: Any, key: AnswerKey) -> tuple[Sequence[Mark], str]:
    """The marks, and any corrected lines."""
    reports = []

    def diagnose(case: TestCase) -> str:
        reports.append(checked(work, case))
        return "" if reports[-1].ok else reports[-1].explanation

    return key.marks_here(work, diagnose), "".join(one.mends for one in reports)


def _promotes(work: Any, case: TestCase) -> bool:
    def single(nest: Any) -> Any:
        return nests.mapped(lambda x: x.astype(np.float32) if nests.is_float(x) else x, nest)

    y, back = replace(case, weights=single(case.weights)).build(work)(*single(case.inputs))
    found = nests.arrays([y, back(single(case.upstreams[0]))])
    return any(x.dtype == np.float64 and x.ndim for _, x in found)
