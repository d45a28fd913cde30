"""From lines to rows of cells: the delimiter, the header, and what quotes mean."""

import csv
from collections.abc import Sequence
from pathlib import Path
from reprlib import repr as brief
from typing import NamedTuple

from scratchqa.data.readers.columns import Columns
from scratchqa.errors import InputError

DELIMITERS = "\t,;|"
HEADER_WITHIN = 50  # lines


class Row(NamedTuple):
    """Cells, and where they were: a quoted cell may run over several lines."""

    cells: Sequence[str]
    line: int
    last_line: int


def find_header(path: Path, lines: Sequence[str], columns: Columns) -> tuple[str, Row]:
    """The delimiter and the header: the first way to split a line that names the columns.

    Columns listed by the user are a header at line 0, if the first line has as many cells.
    """
    filled = [(n, line) for n, line in enumerate(lines, start=1) if line.strip(DELIMITERS + " \n")]
    if not filled:
        raise InputError(f"{path} is empty. Check that it was saved in full.")
    for number, line in filled[: 1 if columns.listed else HEADER_WITHIN]:
        for delimiter in DELIMITERS:
            cells = _cells(line, delimiter)
            if len(columns.listed) in (len(cells), line.count(delimiter) + 1):
                return delimiter, Row(columns.listed, 0, 0)
            if not columns.listed and columns.is_header(cells):
                return delimiter, Row(cells, number, number)
    number, line = filled[0]
    raise InputError(f"{path}, line {number}: {brief(line.strip())} {_no_header(columns)}")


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
    return max(quoted, bare, key=lambda rows: sum(len(r.cells) == len(header.cells) for r in rows))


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


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[: csv.field_size_limit()]  # past this, csv raises
    return _stripped(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def _stripped(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def _no_header(columns: Columns) -> str:
    if columns.listed:
        return f"does not have the {len(columns.listed)} cells that --columns lists. List them all."
    asked = "".join(f", {name!r}" for name in columns.renamed.values())
    return (
        f"is not a header with a context, a candidate{asked}, and none follows. Name the headers, "
        "as in --columns context=Q,candidate=A,label=OK, or list the columns of a table that has "
        "no header, as in --columns context,candidate,label."
    )
