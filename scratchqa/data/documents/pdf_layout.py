"""The lines of a PDF into paragraphs and headings, judged by their positions and sizes."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from scratchqa.data.documents.block import Block

_HEADING_SIZE = 1.15  # times the size of most of the text
_WIDEST_SPACING = 2.5  # times the font's size, from line to line: that of double spacing
_NARROWEST_COLUMN = 15  # times the font's size

_LIST_ITEM = regex.compile(r"[•◦▪‣●○■]|(?:[-*]|\d{1,2}[.)]) ")
_WORD = regex.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = regex.compile(r"\b(\w+)-\n(?=(\w+))")
_BREAK_WITHOUT_SPACE = regex.compile(r"\xad\n|(?<=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}，])\n")


class Line(NamedTuple):
    """Positions and sizes are in points, and heights count from the foot of the page."""

    text: str
    left: float
    right: float
    bottom: float
    size: float


def pdf_blocks(pages: list[list[Line]]) -> list[Block]:
    levels = _heading_levels([line for lines in pages for line in lines])
    paragraphs = [
        Block("\n".join(line.text for line in lines), levels.get(lines[0].size, 0), page=number)
        for number, page in enumerate(pages, start=1)
        for lines in _paragraphs(page)
    ]
    unbroken = (regex.sub(r"\b\w+-\n\w+", " ", block.text).lower() for block in paragraphs)
    words = {word for text in unbroken for word in _WORD.findall(text)}
    return [block._replace(text=_on_one_line(block.text, words)) for block in paragraphs]


def _heading_levels(lines: list[Line]) -> dict[float, int]:
    """The level of each font size that is clearly larger than the usual one."""
    characters: Counter[float] = Counter()
    for line in lines:
        characters[line.size] += len(line.text)
    [(usual, _)] = characters.most_common(1)
    larger = sorted((size for size in characters if size >= _HEADING_SIZE * usual), reverse=True)
    return {size: level for level, size in enumerate(larger, start=1)}


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    spacings = sorted(_spacing(*pair) for pair in pairwise(lines) if _spacing(*pair) > 0.8)
    usual = spacings[len(spacings) // 4] if spacings else 1.0  # the wider ones part paragraphs
    widest = min(1.2 * usual, _WIDEST_SPACING)
    paragraph: list[Line] = []
    for line in lines:
        if paragraph and not _continues(paragraph, line, widest):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _spacing(above: Line, below: Line) -> float:
    return (above.bottom - below.bottom) / below.size


def _continues(paragraph: list[Line], line: Line, widest_spacing: float) -> bool:
    last = paragraph[-1]
    if abs(line.size - last.size) > 0.05 * last.size or _LIST_ITEM.match(line.text):
        return False
    if _spacing(last, line) > widest_spacing:
        return False
    return last.text.endswith("-") or _is_full(last, line, paragraph[-3:])


def _is_full(line: Line, following: Line, above: list[Line]) -> bool:
    """Whether the line ended only because the next word did not fit."""
    width = line.right - line.left
    if width < _NARROWEST_COLUMN * line.size:
        return False
    if line.text.isascii() and width > 0.8 * line.size * len(line.text):
        return False  # its words stand far apart, as in a row of a table
    column = max(other.right - other.left for other in [*above, following])
    next_word = following.text.split()[0][:20]
    return column - width < (len(next_word) + 4) * 0.6 * line.size  # a letter is about 0.6 wide


def _on_one_line(text: str, words: set[str]) -> str:
    """A hyphen that ends a line is dropped, unless the document's words suggest keeping it."""

    def joined(broken: regex.Match[str]) -> str:
        start, end = broken[1].lower(), broken[2].lower()
        is_compound = f"{start}-{end}" in words or {start, end} <= words
        is_one_word = start.isalpha() and broken[2][0].islower() and not is_compound
        return str(broken[1] if is_one_word or start + end in words else f"{broken[1]}-")

    return str(_BREAK_WITHOUT_SPACE.sub("", _BROKEN_WORD.sub(joined, text))).replace("\n", " ")
