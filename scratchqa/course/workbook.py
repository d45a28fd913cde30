"""What a lesson's cells call: the check behind each "your turn", and the library's own source."""

import inspect
import textwrap
from collections.abc import Sequence
from typing import Any

from scratchqa.course.drills import DRILLS, LSTMCell
from scratchqa.course.judging import Mark, judge_for
from scratchqa.errors import unknown_name
from scratchqa.layers.library import library_layers


def your_turn(work: Any) -> Any:
    """Check a class or a function at once, and print what is wrong. Use it as a decorator.

    It gives back your work if that is right, and otherwise ours, so that the lesson can go on.
    """
    name, layers = work.__name__, library_layers() | {"LSTMCell": LSTMCell}
    marks: Sequence[Mark]
    if name in DRILLS:
        ours, marks = DRILLS[name].right, [DRILLS[name].mark(work)]
    elif name in layers:
        ours, marks = layers[name], judge_for(layers[name], 0).marks_here(work, diagnosed=True)
    else:
        raise unknown_name("exercise", name, [*DRILLS, *layers])
    print(*marks, sep="\n")
    right = all(mark.share == 1 for mark in marks)
    print(f"The lesson goes on with {'your' if right else 'our'} {name}.")
    return work if right else ours


def show_source(*things: Any) -> None:
    """Show the source of classes or functions, as they are in the installed package."""
    from IPython.display import HTML, display
    from pygments import formatters, highlight, lexers

    texts = [textwrap.dedent(inspect.getsource(thing)) for thing in things]
    shown = (text.split("\n    @classmethod\n    def example")[0] for text in texts)
    style = "font: 12px/1.4 monospace; color: black; background: #f8f8f8; white-space: pre"
    formatter = formatters.HtmlFormatter(noclasses=True, prestyles=style)  # in any front end
    page = highlight("\n\n".join(shown), lexers.PythonLexer(), formatter)
    display(HTML(page))  # type: ignore[no-untyped-call]
