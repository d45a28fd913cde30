"""A student's Markdown and mathematics as HTML that runs nothing and fetches nothing.

Tags stay text, links are spelt out, and a picture is shown only if it was handed in. Mathematics
becomes MathML, which browsers draw with no script.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape, unescape
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

LONGEST_ANSWER, LONGEST_FORMULA = 50_000, 2_000  # characters; a longer one is shown as typed
_ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"}
_ATTRIBUTES |= {"columnalign", "linethickness", "movablelimits"}
_INLINE = "math_inline", "math_single"
_BLOCK = "math_block", "math_inline_double", "math_block_label", "math_block_eqno", "amsmath"


def rendered(text: str, pictures: Mapping[str, str]) -> str:
    """`pictures` has the copy of each one that was handed in, by the name of its file."""
    if len(text) > LONGEST_ANSWER:
        return f"<pre>{escape(text)}</pre>"
    return str(_parser().render(text, {"pictures": pictures}))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": True}).disable(["link", "autolink"])
    parser.use(texmath_plugin, delimiters="brackets").use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_digits=False, double_inline=True)
    rules: dict[str, Callable[..., str]] = dict.fromkeys([*_INLINE, *_BLOCK], _formula)
    rules |= {"image": _picture, "heading_open": lambda *_: "<h4>"}
    rules |= {"heading_close": lambda *_: "</h4>"}
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


def _picture(_renderer: Any, tokens: Sequence[Token], n: int, _options: Any, env: Any) -> str:
    target, caption = unquote(str(tokens[n].attrs["src"])), escape(tokens[n].content)
    if copy := env["pictures"].get(PurePosixPath(target).name):
        return f'<img src="{escape(copy)}" alt="{caption}">'
    return f"<code>![{caption}]({escape(target[:200])})</code>"


def _formula(_renderer: Any, tokens: Sequence[Token], n: int, *_: Any) -> str:
    latex, display = tokens[n].content, "inline" if tokens[n].type in _INLINE else "block"
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > LONGEST_FORMULA or "\\def" in latex or "\\new" in latex:  # macros can explode
        return as_typed
    try:
        math = convert_to_element(latex, display=display)
    except Exception:  # the converter has an error of its own for each mistake
        return as_typed
    for element in math.iter():
        element.text = unescape(element.text or "")  # the converter writes entities as text
        element.attrib = {k: x for k, x in element.attrib.items() if k in _ATTRIBUTES}
    return ElementTree.tostring(math, encoding="unicode", short_empty_elements=False)
