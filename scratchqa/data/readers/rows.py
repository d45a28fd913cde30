"""From lines to rows of cells: the delimiter, the header, and what quotes mean."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from scratchqa.data.readers.columns import Columns
from scratchqa.utils.errors import InputError

DELIMITERS = "\t,;|"
HEADER_WITHIN = 50  # lines


class Row(NamedTuple):
    """Cells, and where they were: a quoted cell may run over several lines."""

    cells: Sequence[str]
    line: int
    last_line: int

    def cell(self, place: int) -> str:
        """The cell at this position, which is blank if the row stops short of it."""
        return self.cells[place] if place < len(self.cells) else ""


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """Lift csv's own limit, whose error looks like one of quoting. It is global, so restore it."""
    usual = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_cells_of_any_length()
def find_header(path: Path, lines: Sequence[str], columns: Columns) -> tuple[str, Row]:
    """The delimiter and the header: the first line that names two texts, else the best for one."""
    top = _top(path, lines)
    if columns.listed:
        return _listed_header(path, top, columns)
    found = []
    for delimiter, header in possible_headers(path, lines):
        number, roles = header.line, set(columns.roles(header.cells)) - {None}
        if roles and "text" not in roles:
            return delimiter, header
        # Below the first line, a lone "review" among other cells is more likely data.
        likely = len(roles) > 1 or len(header.cells) == 1 or number == min(top) or columns.renamed
        if roles and likely:
            found.append(((len(roles), -number, len(header.cells)), delimiter, header))
    if found:
        return max(found, key=lambda way: way[0])[1:]
    asked = "".join(f", {name!r}" for name in columns.renamed.values())
    one_text = " For one text a row, write text=NAME,label=NAME or text,label."
    raise InputError(
        f"{path}, line {min(top)}: {top[min(top)].strip()[:80]!r} is not a header (with a context "
        f"or question, a candidate or answer{asked}), and none follows. Name them, as in --columns "
        "context=Q,candidate=A,label=OK, or list the columns of a table that has no header, as in "
        f"--columns context,candidate,label.{one_text if 'text' in columns.wanted else ''}"
    )


@_cells_of_any_length()
def possible_headers(path: Path, lines: Sequence[str]) -> list[tuple[str, Row]]:
    """Each of the first lines, cut at each delimiter."""
    ways = product(_top(path, lines).items(), DELIMITERS)
    return [(delimiter, Row(_cells(line, delimiter), n, n)) for (n, line), delimiter in ways]


def is_blank(line: str) -> bool:
    """A spreadsheet writes an empty row as its delimiters alone."""
    return not line.strip(DELIMITERS + " \n")


@_cells_of_any_length()
def read_rows(path: Path, lines: Sequence[str], delimiter: str, header: Row) -> list[Row]:
    """The rows below the header, less the blank ones.

    In a TSV, quotes may protect a cell, as a spreadsheet's do, or be plain text, as WikiQA's are.
    Taking either for the other merges rows or breaks them, so the reading with more whole rows
    is the right one.
    """
    if delimiter != "\t":
        return _quoted_rows(path, lines, delimiter, header.line)
    numbered = enumerate(lines[header.line :], start=header.line + 1)
    bare = [Row(_stripped(line.split("\t")), n, n) for n, line in numbered if line.strip()]
    try:
        quoted = _quoted_rows(path, lines, delimiter, header.line)
    except InputError:
        return bare
    width = len(header.cells)
    if width == 1:  # every line would count as a whole row, even part of a quoted cell
        return quoted
    return max(quoted, bare, key=lambda rows: sum(_is_whole(row.cells, width) for row in rows))


def _top(path: Path, lines: Sequence[str]) -> dict[int, str]:
    """The lines that could be the header, by their numbers."""
    filled = ((n, line) for n, line in enumerate(lines, start=1) if not is_blank(line))
    if not (top := dict(islice(filled, HEADER_WITHIN))):
        raise InputError(f"{path} is empty. Check that it was saved in full.")
    return top


def _listed_header(path: Path, top: Mapping[int, str], columns: Columns) -> tuple[str, Row]:
    """With the columns listed, the delimiter is the one that most often gives that many cells."""
    width, first, lines = len(columns.listed), min(top), top.values()
    fits = {d: sum(_is_whole(_cells(line, d), width) for line in lines) for d in DELIMITERS}
    bare = sum(_is_whole(_stripped(line.split("\t")), width) for line in lines)
    fits["\t"] = max(fits["\t"], bare)
    delimiter = max(fits, key=lambda d: fits[d])
    if not fits[delimiter]:
        raise InputError(
            f"{path}, line {first}: The rows do not have the {width} cells that --columns lists. "
            "List every column, with _ for one to pass over."
        )
    roles = columns.roles(_cells(top[first], delimiter))
    is_header = (
        set(columns.roles(columns.listed)) <= {*roles, None} if "text" in roles else bool(roles)
    )
    line = first if is_header else 0
    return delimiter, Row(columns.listed, line, line)


def _quoted_rows(path: Path, lines: Sequence[str], delimiter: str, done: int) -> list[Row]:
    reader = csv.reader(lines[done:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], done + 1
    try:
        for cells in map(_stripped, reader):
            if any(cells):
                rows.append(Row(cells, line, done + reader.line_num))
            line = done + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: A quoted cell does not end as it should ({error}). "
            'Put quotes around the whole cell, and double those inside it: "a ""b"" c".'
        ) from None
    return rows


def _is_whole(cells: Sequence[str], width: int) -> bool:
    """Some programs end every row with a delimiter, which adds a blank cell."""
    return len(cells) >= width and not any(cells[width:])


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.replace("\n", " ")  # a workbook's row can have one inside a cell
    return _stripped(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def _stripped(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells]
