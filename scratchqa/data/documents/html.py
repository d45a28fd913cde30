"""HTML: the text that a browser would show, with the line that each piece stands on."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from scratchqa.data.documents.block import Block, Contents
from scratchqa.data.documents.characters import check_is_text, normalize
from scratchqa.data.documents.limits import check_characters
from scratchqa.data.documents.plain_text import plain_text_blocks
from scratchqa.data.documents.tables import Cell, table_blocks

_MAX_OPEN_TABLES = 10  # more than this means that their end tags were left out
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_NOT_SHOWN = {"script", "style", "template", "title"}
BLOCK_TAGS = {
    *_LEVELS,
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section", "summary"),
    *("table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
}


def read_html(data: bytes, encoding: str) -> Contents:
    """`encoding` is for a page that declares none."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    expected = EncodingDetector.find_declared_encoding(data, is_html=True) or encoding
    page = UnicodeDammit(data, user_encodings=[expected], is_html=True, smart_quotes_to="html")
    check_is_text(html := page.unicode_markup or "")
    blocks = html_blocks(html)
    if page.original_encoding in (expected.lower(), page.detector.sniffed_encoding):
        return Contents(blocks)
    return Contents(blocks, (f"it is not {expected}, and was read as {page.original_encoding}",))


def html_blocks(html: str) -> list[Block]:
    # Python's parser fails on "<![", which a browser takes for a comment, and takes quadratic
    # time over each "<" that no ">" follows.
    start, bracket, end = normalize(html).replace("<![", "<! [").rpartition(">")
    parser = _Parser()
    parser.feed(start + bracket + end.replace("<", "&lt;"))
    parser.close()
    return parser.blocks


class _Paragraph:
    """Text that comes in pieces. Space is collapsed, and where each line starts is remembered."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.length = 0
        self.line = 0
        self.line_starts: list[int] = []
        self.space = ""  # is written only once more text follows

    def add(self, text: str, first_line: int) -> None:
        for line, piece in enumerate(text.split("\n"), start=first_line):
            if line > first_line or piece[:1].isspace():
                self.space = self.space or " "
            if words := " ".join(piece.split()):
                self._write(words, line)
                self.space = " " if piece[-1].isspace() else ""

    def _write(self, words: str, line: int) -> None:
        if self.pieces:
            self.line_starts += [self.length] * (line - self.line - len(self.line_starts))
            words = self.space + words
        else:
            self.line = line
        self.pieces.append(words)
        self.length += len(words)

    def blocks(self, level: int) -> list[Block]:
        text = "".join(self.pieces)
        return [Block(text, level, self.line, line_starts=tuple(self.line_starts))] if text else []


@dataclass
class _Table:
    rows: list[list[Cell]] = field(default_factory=lambda: [[]])
    cell: Cell | None = None  # the one that is open
    in_head: bool = False


class _Parser(HTMLParser):
    """Any tag of a block ends the paragraph, so it does not matter if end tags are left out."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.paragraph = _Paragraph()
        self.tables: list[_Table] = []  # those that are open, the innermost last
        self.code: list[str] | None = None  # the text so far, inside <pre>
        self.code_line = self.level = self.hidden = self.characters = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _NOT_SHOWN:
            self.hidden += 1
        elif self.hidden:
            return
        elif tag == "img":
            self.handle_data(" ".join(["", *(dict(attrs).get("alt") or "").split(), ""]))
        elif tag == "br" and self.code is not None:
            self.handle_data("\n")
        elif tag == "br":
            self.paragraph.space = "\n"
        elif tag == "pre":
            self._end_paragraph()
            self.code = []
        elif tag in BLOCK_TAGS:
            self._end_paragraph()
            self.level = _LEVELS.get(tag, self.level if tag == "div" else 0)
            self._start_table_part(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        if tag in _NOT_SHOWN:
            self.hidden = max(self.hidden - 1, 0)
        elif tag in BLOCK_TAGS and not self.hidden:
            self._end_paragraph()
            self.level = 0
            if tag == "pre":
                self.code = None
            elif tag == "thead" and self.tables:
                self.tables[-1].in_head = False
            elif tag == "table" and self.tables:
                self._end_table()

    def handle_data(self, data: str) -> None:
        if self.hidden:
            return
        self.characters += len(data.strip())
        check_characters(self.characters)
        if self.code is None:
            self.paragraph.add(data, self.getpos()[0])
        else:
            self.code_line = self.code_line if self.code else self.getpos()[0]
            self.code.append(data)

    def close(self) -> None:
        super().close()
        self._end_paragraph()
        while self.tables:
            self._end_table()

    def _start_table_part(self, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "table":
            if len(self.tables) == _MAX_OPEN_TABLES:
                self._end_table()
            self.tables.append(_Table())
        if not self.tables:
            return
        table = self.tables[-1]
        if tag in ("thead", "tbody"):
            table.in_head = tag == "thead"
        elif tag == "tr":
            table.rows.append([])
        elif tag in ("td", "th"):
            columns, rows = _span(attributes.get("colspan")), _span(attributes.get("rowspan"))
            table.cell = Cell([], tag == "th" or table.in_head, columns, rows)
            table.rows[-1].append(table.cell)

    def _end_table(self) -> None:
        self._add(list(table_blocks(self.tables.pop().rows)))

    def _end_paragraph(self) -> None:
        self._add(self.paragraph.blocks(self.level))
        self.paragraph = _Paragraph()
        if self.code:
            self._add(list(plain_text_blocks("".join(self.code), self.code_line)))
            self.code = []

    def _add(self, blocks: list[Block]) -> None:
        if self.tables and self.tables[-1].cell:
            self.tables[-1].cell.blocks += blocks
        else:
            self.blocks += blocks


def _span(attribute: str | None) -> int:
    number = re.search(r"[1-9]\d{0,3}", attribute or "")
    return int(number[0]) if number else 1
