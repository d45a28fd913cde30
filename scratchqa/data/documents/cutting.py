"""A long paragraph into even parts that overlap, so that no sentence is only ever seen in half."""

import math
from bisect import bisect_right
from collections.abc import Iterator

import regex

from scratchqa.data.documents.block import Block

MAX_PARAGRAPH = 2400  # characters: a paragraph up to this long stays whole
_LEEWAY = 300  # how far a cut may move to find a sentence's end, and how far parts may overlap
_OVERLAP = 100  # about a sentence
_STEP = MAX_PARAGRAPH - 3 * _LEEWAY  # leaves room for both cuts to move, and for the overlap

_SENTENCE_END = regex.compile(
    r"""(?V1x)
      (?<! \b (?: \p{Lu} | Dr | Mrs? | Ms | Prof | St | \w\.\w ) ) [.!?] ["'\p{Pe}\p{Pf}]* \s+
    | [\p{Sentence_Terminal}--[.!?]] [\p{Pe}\p{Pf}]* \s*  # other scripts need no space
    """
)
_PLACES_TO_CUT = _SENTENCE_END, regex.compile(r"\n\s*"), regex.compile(r"\s+")  # the best first


def cut(block: Block) -> Iterator[Block]:
    """The block itself if it is short enough, or else its parts, each with its own line."""
    if len(block.text) <= MAX_PARAGRAPH:
        yield block
        return
    for start, end in _spans(block.text):
        if text := block.text[start:end].lstrip():
            later_lines = bisect_right(block.line_starts, end - len(text))
            line = None if block.line is None else block.line + later_lines
            yield block._replace(text=text.rstrip(), line=line, line_starts=())


def _spans(text: str) -> Iterator[tuple[int, int]]:
    parts, start = math.ceil(len(text) / _STEP), 0
    for part in range(1, parts):
        even = part * len(text) // parts
        end = _best_cut(text, even, even - _LEEWAY, even + _LEEWAY)
        yield start, end
        start = _best_cut(text, end - _OVERLAP, end - _LEEWAY, end)
    yield start, len(text)


def _best_cut(text: str, wanted: int, low: int, high: int) -> int:
    """Of the best kind of place between `low` and `high`, the one nearest to `wanted`."""
    for pattern in _PLACES_TO_CUT:
        matches = pattern.finditer(text, low, high)
        if places := [match.end() for match in matches if match.end() < high]:
            return int(min(places, key=lambda place: abs(place - wanted)))
    return wanted
