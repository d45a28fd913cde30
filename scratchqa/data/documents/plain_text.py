"""Plain text, in which an empty line ends a paragraph."""

import re
from collections.abc import Iterator

from scratchqa.data.documents.block import Block, Contents
from scratchqa.data.documents.characters import decode, normalize
from scratchqa.data.documents.limits import check_characters

_PARAGRAPH = re.compile(r"\S.*(?:\n.+)*")


def read_plain_text(data: bytes, encoding: str) -> Contents:
    return Contents(list(plain_text_blocks(decode(data, encoding))))


def plain_text_blocks(text: str, line: int = 1) -> Iterator[Block]:
    """The paragraphs. Each keeps the space before it, so joining them gives back the text."""
    check_characters(len(text))
    text, end = normalize(text), 0
    for paragraph in _PARAGRAPH.finditer(text):
        separator, end = text[end : paragraph.start()], paragraph.end()
        line += separator.count("\n")
        if "\n" not in separator:  # the first paragraph, which may follow another text's last
            separator = "\n" + separator
        line_starts = tuple(newline.end() for newline in re.finditer("\n", paragraph[0]))
        yield Block(paragraph[0], line=line, line_starts=line_starts, separator=separator)
        line += len(line_starts)
