"""What the reader of every format gives: a file's headings and paragraphs, in order."""

from typing import NamedTuple


class Block(NamedTuple):
    """A heading, paragraph, list item, table row or piece of code. Its text is never blank."""

    text: str
    level: int = 0  # 0 unless it is a heading; a smaller level holds the larger ones
    line: int | None = None
    page: int | None = None
    cell: int | None = None
    line_starts: tuple[int, ...] = ()  # the position in the text of each later line of the file
    separator: str = "\n"  # what stands before it, if it is joined to the block before


class Contents(NamedTuple):
    blocks: list[Block]
    notes: tuple[str, ...] = ()  # what the user should know about how the file was read
