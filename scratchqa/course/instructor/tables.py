"""Tables that people open in a spreadsheet, and save again."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from scratchqa.data.readers.lines import extension, read_lines
from scratchqa.data.readers.rows import possible_headers, read_rows
from scratchqa.data.readers.workbook import WORKBOOKS, read_workbook
from scratchqa.utils.errors import InputError, warn

Row = dict[str, str]

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")
_REMEDY = "Save it as 'CSV UTF-8', or as .xlsx."


@dataclass
class Table:
    header: list[str]
    rows: list[Row]
    lines: list[int] = field(default_factory=list)  # of the file, on which the rows start
    delimiter: str = ","
    title: str = ""  # the lines above the header

    def encoded(self) -> bytes:
        """With a byte-order mark, which tells Excel the encoding."""
        lines = [self.header, *([row.get(name, "") for name in self.header] for row in self.rows)]
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerows(
            map(_guarded, line) for line in lines
        )
        return (self.title + text.getvalue()).encode("utf-8-sig", "replace")


def read_table(path: Path, known: Collection[str], others: bool = True) -> Table:
    """The header is the line with most of the `known` columns, in whatever case they are written.

    Unless `others` is set, the table has the known columns alone.
    """
    if extension(path) in WORKBOOKS:
        lines, warnings = read_workbook(path, formats_matter=False)
        for warning in warnings:
            warn(f"{path}: {warning}")
    else:
        lines = list(read_lines(path, remedy=_REMEDY))
    spelling = {name.casefold(): name for name in known}
    delimiter, header = max(
        possible_headers(path, lines),
        key=lambda way: len(spelling.keys() & map(str.casefold, way[1].cells)),
    )
    names = [spelling.get(cell.casefold(), cell if others else "") for cell in header.cells]
    columns = [name for name in names if name]
    if twice := {name for name in columns if columns.count(name) > 1}:
        raise InputError(f"{path} has two columns named {min(twice)!r}. Rename one.")
    table = Table(columns, [], [], delimiter, "".join(lines[: header.line - 1]))
    for cells, line, _ in read_rows(path, lines, delimiter, header):
        named = list(zip_longest(names, map(_unguarded, cells), fillvalue=""))
        if others and any(cell and not name for name, cell in named):
            raise InputError(f"{path}, line {line}: A cell is in a column with no name. Name it.")
        table.rows.append({name: cell for name, cell in named if name})
        table.lines.append(line)
    return table


def table_of(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    return Table(list(header), [dict(zip(header, cells)) for cells in rows])


def number(cell: str) -> float | None:
    """With a decimal point or a decimal comma. None, if it is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def points_in(cell: str, place: str) -> float:
    if (value := number(cell)) is None or value < 0:
        raise InputError(f"{place} must be a number from 0 up, or empty, and not {cell!r}.")
    return value


def _guarded(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"\s*[=+@-]", cell) and number(cell) is None else cell


def _unguarded(cell: str) -> str:
    return re.sub(r"^'(?=\s*[=+@-])", "", cell)
