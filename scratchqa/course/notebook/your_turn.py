"""The check behind each "your turn" of a lesson."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.exercises.drills import DRILLS, LESSON_LAYERS
from scratchqa.course.exercises.kinds import Rewrite
from scratchqa.course.marking.attempts import checked
from scratchqa.course.marking.marks import Mark
from scratchqa.course.marking.scoring import AnswerKey
from scratchqa.course.marking.test_cases import TestCase
from scratchqa.course.notebook.cells import stray_variables
from scratchqa.course.notebook.saved_layers import keep
from scratchqa.gradcheck import report
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.utils import nests
from scratchqa.utils.errors import unknown_name

_STRAY = (
    "It reads a variable that an earlier cell left in the notebook: {}. A method sees only its\n"
    "arguments and self. Whatever forward saved reaches backward as its first argument after self."
)
_PROMOTES = "Note: it turns float32 into float64, which is slower. Lesson 18 says how that happens."


def your_turn(work: Any) -> Any:
    """Check a class or a function at once, and print what is wrong. Use it as a decorator.

    It gives back your work if that is right, and otherwise ours, so that the lesson can go on.
    A right layer is also saved, for `my_layers`.
    """
    name, layers = work.__name__, library_layers() | LESSON_LAYERS
    marks: Sequence[Mark]
    ours: Any
    if name in DRILLS:
        ours, marks, fixes = DRILLS[name].right, [DRILLS[name].mark(work)], ""
    elif name in layers:
        ours = layers[name]
        marks, fixes = _marked(work, _answer_key(ours))
    else:
        raise unknown_name("exercise", name, [*DRILLS, *layers])

    if any(mark.share < 1 for mark in marks):
        if isinstance(work, type) and (strays := stray_variables(work)):
            marks, fixes = [Mark(name, 0, _STRAY.format(", ".join(strays)))], ""
        print(*marks, sep="\n")
        if fixes and "IPython" in sys.modules:
            from IPython.display import HTML, display

            display(HTML(report.folded(fixes)))  # type: ignore[no-untyped-call]
        print(f"The lesson goes on with our {name}.")
        return ours

    print(*marks, sep="\n")
    if name in layers and _promotes(work, _answer_key(ours).cases[0]):
        print(_PROMOTES)
    fits_a_model = isinstance(work, type) and issubclass(work, Layer) and name not in LESSON_LAYERS
    saved = f" {keep(work)}" if fits_a_model else ""
    print(f"The lesson goes on with your {name}.{saved}")
    return work


def _answer_key(right: type[Layer]) -> AnswerKey:
    """Where an assignment has this layer too, both mark it alike."""
    exercises = (e for e in EXERCISES.values() if isinstance(e, Rewrite) and e.right is right)
    return next(exercises, Rewrite(right.__name__, right)).answer_key(0)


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
