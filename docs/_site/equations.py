"""A layer's docstring as Markdown, with its equations typeset.

Plain text leaves too much to guess, so `equations.toml` gives the TeX for each piece of it.
"""

import inspect
import re
import tomllib
from pathlib import Path

TYPESET = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

_NAME = r"\w+(?:\(x\))?"
_SHAPE = re.compile(rf"({_NAME}(?:, {_NAME})*): +(.*)")  # as in "x, y: (rows, width)"


def typeset(layer: type) -> str:
    unused = dict(pieces := TYPESET.get(layer.__name__, {}))
    longest_first = sorted(pieces, key=len, reverse=True)
    known = "|".join([r"`[^`]*`", *(rf"(?<!\w){re.escape(p)}(?!\w)" for p in longest_first)])

    def replace(match: re.Match[str]) -> str:
        if match["markup"]:
            return "\\" + match[0]
        unused.pop(match[0], None)
        return re.sub(
            r"(?s)\$\$.*?\$\$", lambda m: f"\n\n{m[0]}\n\n", pieces.get(match[0], match[0])
        )

    def prose(text: str) -> str:
        text = re.sub(rf"{known}|(?P<markup>[*_$<\[])", replace, " ".join(text.split()))
        return text.replace("\n ", "\n")

    parts = []
    for paragraph in inspect.getdoc(layer).split("\n\n"):
        if not _SHAPE.match(paragraph):
            parts.append(prose(paragraph))
            continue
        items = re.split(r"\n|   +(?=[\w(), ]+: )", paragraph)
        shapes = [match for match in map(_SHAPE.match, items) if match]
        parts.append("\n".join(f"- `{m[1]}`: {prose(m[2].replace('   ', ', '))}" for m in shapes))
        parts += [prose(item) for item in items if not _SHAPE.match(item)]
    if unused:
        raise ValueError(
            f"The docstring of {layer.__name__} no longer says {' or '.join(map(repr, unused))}. "
            "Change docs/_site/equations.toml to match it."
        )
    return "\n\n".join(parts)
