"""Word's .docx files. python-docx opens them, and the text is taken from their XML.

Its own `paragraphs` would leave out text boxes, content controls and tracked insertions.
"""

from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from scratchqa.data.documents.block import Block, Contents
from scratchqa.data.documents.characters import normalize
from scratchqa.data.documents.limits import MAX_UNPACKED_BYTES, check_characters
from scratchqa.data.documents.tables import Cell, table_blocks
from scratchqa.utils.errors import InputError

Element = Any  # of lxml, which has no annotations

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"  # starts a .doc file, and an encrypted .docx
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {"del", "moveFrom", "pPr", "Fallback"}  # a Fallback repeats a text box for old Words
_LEVELS = {"title": 1} | {f"heading {number}": number + 1 for number in range(1, 10)}


def read_word(data: bytes, _encoding: str) -> Contents:
    import docx

    if data.startswith(_OLD_CONTAINER):
        raise InputError("It has a password, or is an old .doc file. Save it as a plain .docx.")
    if sum(member.file_size for member in ZipFile(BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"It unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Split it.")
    document = docx.Document(BytesIO(data))
    return Contents(list(_Reader(document).blocks(document.element.body)))


class _Reader:
    def __init__(self, document: Any) -> None:
        from docx.oxml import parse_xml

        self.characters = 0
        self.styles = {style.get(f"{_W}styleId"): style for style in document.styles.element}
        self.footnotes = {
            (_name(note), note.get(f"{_W}id")): note
            for relation in document.part.rels.values()
            if relation.reltype.endswith(("/footnotes", "/endnotes"))
            for note in parse_xml(relation.target_part.blob)
        }

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in _find(parent, {"p", "tbl"}):
            if _name(element) == "p":
                yield from self._paragraph(element)
            else:
                yield from table_blocks(self._rows(element))

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        """The paragraph, and then the text boxes and footnotes that it holds."""
        pieces, attached = [], []
        wanted = {"t", "txbxContent", "footnoteReference", "endnoteReference", *_CHARACTERS}
        for element in _find(paragraph, wanted):
            name = _name(element)
            if name == "txbxContent":
                attached.append(element)
            elif name.endswith("Reference"):
                key = name.removesuffix("Reference"), element.get(f"{_W}id")
                attached.append(self.footnotes.pop(key, []))
            else:
                pieces.append(_CHARACTERS.get(name) or element.text or "")
        if text := normalize("".join(pieces)).strip():
            self.characters += len(text)
            check_characters(self.characters)
            yield Block(text, self._level(paragraph))
        for element in attached:
            yield from self.blocks(element)

    def _level(self, paragraph: Element) -> int:
        """From the paragraph, its style, or a style that this is based on. The title is first."""
        element, style_name = paragraph, _value(paragraph, "pPr", "pStyle")
        for _ in range(10):  # styles can be based on one another in a circle
            if outline := _value(element, "pPr", "outlineLvl"):  # from 0, and 9 is body text
                return _LEVELS.get(f"heading {int(outline) + 1}", 0)
            if not style_name or (element := self.styles.get(style_name)) is None:
                break
            if level := _LEVELS.get(_value(element, "name").lower()):
                return level
            style_name = _value(element, "basedOn")
        return 0

    def _rows(self, table: Element) -> list[list[Cell]]:
        rows: list[list[Cell]] = []
        above: dict[int, Cell] = {}
        for row in _find(table, {"tr"}):
            column = int(_value(row, "trPr", "gridBefore") or 0)
            rows.append([Cell(columns=column)] if column else [])
            for element in _find(row, {"tc"}):
                columns = max(int(_value(element, "tcPr", "gridSpan") or 1), 1)
                if _value(element, "tcPr", "vMerge") in ("continue", "true") and column in above:
                    above[column].rows += 1
                else:
                    is_header = _is_on(row, "trPr", "tblHeader") or _is_bold(element)
                    above[column] = Cell(list(self.blocks(element)), is_header, columns)
                    rows[-1].append(above[column])
                column += columns
        if rows and _reads_as_headers(rows[0]):
            for cell in rows[0]:
                cell.is_header = True
        return rows


def _reads_as_headers(row: list[Cell]) -> bool:
    """Few authors mark their headers. A first row with no marked cell and no digit is taken so."""
    return len(row) > 1 and not any(
        cell.is_header or any(character.isdigit() for character in cell.text) for cell in row
    )


def _is_bold(cell: Element) -> bool:
    runs = [run for run in _find(cell, {"r"}) if run.findtext(f"{_W}t", "").strip()]
    return bool(runs) and all(_is_on(run, "rPr", "b") for run in runs)


def _find(parent: Element, names: set[str]) -> Iterator[Element]:
    """The outermost elements with these names, inside whatever wraps them, such as a link."""
    for child in parent:
        if (name := _name(child)) in names:
            yield child
        elif name not in _NOT_SHOWN:
            yield from _find(child, names)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Element, *path: str) -> str:
    """A property's value: "" if it is absent, and "true" if it is there without one."""
    found = element.find("/".join(_W + name for name in path))
    return "" if found is None else str(found.get(f"{_W}val", "true"))


def _is_on(element: Element, *path: str) -> bool:
    return _value(element, *path) in ("true", "1", "on")
