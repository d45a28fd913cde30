"""A piece of a document that is short enough to search for and to read."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Passage:
    """Some text, and where in which file it stands. Lines, pages and cells count from 1."""

    source: str  # "term/dates.md": relative to the folder given, with forward slashes
    text: str  # without markup and without its headings, and never blank
    headings: tuple[str, ...] = ()  # outermost first
    line: int | None = None  # where the text starts, in text, Markdown and HTML files
    page: int | None = None  # in a PDF
    cell: int | None = None  # in a notebook


class Document(NamedTuple):
    passages: list[Passage]
    notes: list[str]  # what was left out, such as "pages 3 and 4 have no text, as in a scan"
