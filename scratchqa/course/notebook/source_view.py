"""The library's own source, shown in a lesson, so that no copy of it can drift."""

import inspect
import textwrap
from html import escape
from typing import Any

from scratchqa.course.marking.library_code import LOOPS
from scratchqa.layers.library import library_layers
from scratchqa.utils.errors import unknown_name

_STYLE = (
    "overflow-x: auto; padding: 0.5em; font: 12px/1.4 monospace; color: black; "
    "background: #f8f8f8; white-space: pre"
)


def show_source(*things: Any, folded: str = "") -> None:
    """Show the installed source of classes or functions. `folded` is a title to fold it under.

    A fused layer, or a loop of the LSTM, is given by its name.
    """
    from IPython.display import HTML, display
    from pygments import formatters, highlight, lexers

    things = tuple(_named(thing) if isinstance(thing, str) else thing for thing in things)
    texts = [textwrap.dedent(inspect.getsource(thing)) for thing in things]
    shown = (text.split("\n    @classmethod\n    def example")[0] for text in texts)
    formatter = formatters.HtmlFormatter(noclasses=True, prestyles=_STYLE)  # in any front end
    page = highlight("\n\n".join(shown), lexers.PythonLexer(), formatter)
    if folded:
        page = f"<details><summary>{escape(folded)}</summary>{page}</details>"
    display(HTML(page))  # type: ignore[no-untyped-call]


def _named(name: str) -> Any:
    known = library_layers() | {f.__name__: f for loops in LOOPS.values() for f in loops}
    if name not in known:
        raise unknown_name("layer or loop", name, known)
    return known[name]
