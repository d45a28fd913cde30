"""The library's own source, shown in a lesson, so that no copy of it can drift."""

import inspect
import textwrap
from html import escape
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from scratchqa.course.marking.library_code import LOOPS
from scratchqa.layers.library import library_layers
from scratchqa.utils.errors import unknown_name

_STYLE = (
    "overflow-x: auto; margin: 0; padding: 0.5em; font: 12px/1.4 monospace; color: inherit; "
    "background: #8881; white-space: pre"
)
_HUES = {
    Token.Keyword: "#1E90FF",
    Token.Operator.Word: "#1E90FF",
    Token.Name.Class: "#C050E0",
    Token.Name.Function: "#C050E0",
    Token.String: "#D06020",
    Token.Number: "#009E73",
    Token.Comment: "#808080",
}


def show_source(*things: Any, folded: str = "") -> None:
    """Show the installed source of classes or functions. `folded` is a title to fold it under.

    A fused layer, or a loop of the LSTM, is given by its name.
    """
    from IPython.display import HTML, display

    things = tuple(_named(thing) if isinstance(thing, str) else thing for thing in things)
    texts = [textwrap.dedent(inspect.getsource(thing)) for thing in things]
    shown = (text.split("\n    @classmethod\n    def example")[0] for text in texts)
    page = _highlighted("\n\n".join(shown))
    if folded:
        page = f"<details><summary>{escape(folded)}</summary>{page}</details>"
    display(HTML(page))  # type: ignore[no-untyped-call]


def _highlighted(source: str) -> str:
    """Each hue is mixed with the page's own text colour, so it suits a light theme and a dark."""
    parts = []
    for token, text in PythonLexer().get_tokens(source):
        if hue := next((hue for kind, hue in _HUES.items() if token in kind), None):
            colour = f"color-mix(in srgb, {hue} 60%, currentColor)"
            parts.append(f'<span style="color: {colour}">{escape(text)}</span>')
        else:
            parts.append(escape(text))
    return f'<pre style="{_STYLE}">{"".join(parts)}</pre>'


def _named(name: str) -> Any:
    known = library_layers() | {f.__name__: f for loops in LOOPS.values() for f in loops}
    if name not in known:
        raise unknown_name("layer or loop", name, known)
    return known[name]
