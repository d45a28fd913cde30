"""What a lesson's cells call: the check behind each "your turn", and the library's own source."""

import inspect
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np

from scratchqa.course.attempt import checked
from scratchqa.course.cells import stray_variables
from scratchqa.course.drills import DRILLS, LESSON_LAYERS
from scratchqa.course.judging import judge_for
from scratchqa.course.keeping import keep
from scratchqa.course.marks import Mark
from scratchqa.course.trial import Trial
from scratchqa.gradcheck import report
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.utils import nests
from scratchqa.utils.errors import unknown_name

_STRAY = (
    "It reads a variable that an earlier cell left in the notebook: {}. A method sees only its\n"
    "arguments and self. Whatever forward saved reaches backward as its first argument after self."
)


def your_turn(work: Any) -> Any:
    """Check a class or a function at once, and print what is wrong. Use it as a decorator.

    It gives back your work if that is right, and otherwise ours, so that the lesson can go on.
    A right layer is also saved, for `my_layers`.
    """
    name, layers = work.__name__, library_layers() | LESSON_LAYERS
    marks: Sequence[Mark]
    ours: Any
    mends = ""
    if name in DRILLS:
        ours, marks = DRILLS[name].right, [DRILLS[name].mark(work)]
    elif name in layers:
        ours, (marks, mends) = layers[name], _marked(work, layers[name])
    else:
        raise unknown_name("exercise", name, [*DRILLS, *layers])
    right = all(mark.share == 1 for mark in marks)
    if not right and isinstance(work, type) and (strays := stray_variables(work)):
        marks, mends = [Mark(name, 0, _STRAY.format(", ".join(strays)))], ""
    print(*marks, sep="\n")
    if mends and "IPython" in sys.modules:
        from IPython.display import HTML, display

        display(HTML(report.folded(mends)))  # type: ignore[no-untyped-call]
    if right and name in layers and _promotes(work, judge_for(ours, 0).trials[0]):
        print(
            "Note: it turns float32 into float64, which is slower. Lesson 18 says how that happens."
        )
    fits_a_model = right and name not in LESSON_LAYERS and Layer in getattr(work, "__mro__", ())
    kept = f" {keep(work)}" if fits_a_model else ""
    print(f"The lesson goes on with {'your' if right else 'our'} {name}.{kept}")
    return work if right else ours


def _marked(work: Any, right: Any) -> tuple[Sequence[Mark], str]:
    """The marks, and any corrected lines."""
    judge, reports = judge_for(right, 0), []

    def diagnose(trial: Trial) -> str:
        reports.append(checked(work, trial))
        return "" if reports[-1].ok else reports[-1].explanation

    return judge.marks_here(work, diagnose), "".join(one.mends for one in reports)


def _promotes(work: Any, trial: Trial) -> bool:
    def single(nest: Any) -> Any:
        return nests.mapped(lambda x: x.astype(np.float32) if nests.is_float(x) else x, nest)

    y, back = replace(trial, weights=single(trial.weights)).build(work)(*single(trial.inputs))
    found = nests.arrays([y, back(single(trial.upstreams[0]))])
    return any(x.dtype == np.float64 and x.ndim for _, x in found)


def show_source(*things: Any, folded: str = "") -> None:
    """Show the installed source of classes or functions. `folded` is a title to fold it under."""
    from IPython.display import HTML, display
    from pygments import formatters, highlight, lexers

    texts = [textwrap.dedent(inspect.getsource(thing)) for thing in things]
    shown = (text.split("\n    @classmethod\n    def example")[0] for text in texts)
    style = "overflow-x: auto; padding: 0.5em; font: 12px/1.4 monospace; color: black; "
    style += "background: #f8f8f8; white-space: pre"
    formatter = formatters.HtmlFormatter(noclasses=True, prestyles=style)  # in any front end
    page = highlight("\n\n".join(shown), lexers.PythonLexer(), formatter)
    page = f"<details><summary>{escape(folded)}</summary>{page}</details>" if folded else page
    display(HTML(page))  # type: ignore[no-untyped-call]
