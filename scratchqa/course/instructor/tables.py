"""CSV files that people open in a spreadsheet, and save again."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from scratchqa.utils.errors import InputError
from scratchqa.utils.files import write_text

Row = dict[str, str]


def read_table(path: Path) -> tuple[list[str], list[Row]]:
    """The header and the rows, or nothing if there is no such file."""
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
    except UnicodeError as error:
        raise InputError(f"{path} is not in UTF-8. Save it as 'CSV UTF-8'.") from error
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    try:
        lines = list(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True))
    except csv.Error as error:
        raise InputError(f"{path} is not a whole CSV file: {error}.") from error
    header, *rows = [line for line in lines if any(map(str.strip, line))] or [[]]
    header = [name.strip() for name in header]
    for row in rows:
        if any(cell.strip() and not name for name, cell in zip_longest(header, row, fillvalue="")):
            raise InputError(
                f"{path}: the row of {row[0]!r} has a cell in a column with no name. "
                "Name the column, or delete any line above the header."
            )
    names, header = header, [name for name in header if name]
    if len(set(header)) < len(header):
        raise InputError(f"{path} has two columns of one name. Rename one.")
    cells = (dict(zip(names, map(_unguarded, row))) for row in rows)
    return header, [{name: row.get(name, "") for name in header} for row in cells]


def write_table(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    lines = [header, *([row.get(name, "") for name in header] for row in rows)]
    text = io.StringIO()
    csv.writer(text).writerows(map(_guarded, line) for line in lines)
    write_text(path, text.getvalue(), "utf-8-sig")  # the byte-order mark tells Excel the encoding


def number(cell: str, place: str) -> float | None:
    """None for an empty cell."""
    try:
        if math.isfinite(value := float(cell.replace(",", "."))):
            return value
    except ValueError:
        if not cell.strip():
            return None
    raise InputError(f"{place} must be a number or empty, not {cell!r}.")


def _guarded(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"\s*[=+@-](?![\d.,]+$)", cell) else cell


def _unguarded(cell: str) -> str:
    return re.sub(r"^'(?=\s*[=+@-])", "", cell)
