"""A table's rows, each understood as a candidate and, if the table has one, its context."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scratchqa.data.readers.columns import Columns, plain
from scratchqa.data.readers.lines import at, read_lines
from scratchqa.data.readers.rows import Row, find_header, is_blank, read_rows
from scratchqa.data.readers.workbook import WORKBOOKS, read_workbook
from scratchqa.utils.errors import InputError


class Pair(NamedTuple):
    """One row, understood."""

    line: int
    id: str | None
    context: str
    candidate: str
    label: str | None
    split: str | None


class Table(NamedTuple):
    header: Row
    places: Mapping[str, int]  # for each role, its column
    paired: bool  # are the headers those of two equals, such as question1 and question2?
    pairs: list[Pair]
    warnings: list[str]


def read_pairs(path: Path, columns: Columns, encoding: str) -> Table:
    """Every row below the header, and a warning for each kind of oddity among them."""
    lines, remarks = table_lines(path, encoding)
    delimiter, header = find_header(path, lines, columns)
    with at(path, header.line):
        places = columns.places(header.cells)
    paired = "question1" in places and "question2" in places
    if paired:
        places |= {"context": places["question1"], "candidate": places["question2"]}
    elif "text" in places:
        places["candidate"] = places["text"]

    rows = read_rows(path, lines, delimiter, header)
    repeats = {row.line for row in rows if repeats_header(header, row, places)}
    rows = [row for row in rows if row.line not in repeats]
    for role in places.keys() & {"label", "id", "split"}:  # a column left blank is as good as none
        if not any(row.cell(places[role]) for row in rows):
            del places[role]
    records = {row.line: cells_by_role(path, row, places, len(header.cells)) for row in rows}
    pairs = [
        Pair(n, c.get("id"), c.get("context", ""), c["candidate"], c.get("label"), c.get("split"))
        for n, c in records.items()
    ]

    title = [n for n in range(1, header.line) if not is_blank(lines[n - 1])]
    oddities = {
        "Lines above the header, not read": title,
        "Rows that repeat the header, not read": sorted(repeats),
        "Rows with a line break inside quotes": [r.line for r in rows if r.last_line > r.line],
        "Rows of another width": [r.line for r in rows if len(r.cells) != len(header.cells)],
        "Rows with a blank context": [n for n in records if records[n].get("context") == ""],
    }
    warnings = [f"{what}: {len(ns):,} (from line {ns[0]})." for what, ns in oddities.items() if ns]
    return Table(header, places, paired, pairs, remarks + warnings)


def table_lines(path: Path, encoding: str) -> tuple[list[str], list[str]]:
    """The lines of a text file or of a workbook, and any warnings."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    return read_workbook(path) if is_workbook else ([*read_lines(path, encoding)], [])


def repeats_header(header: Row, row: Row, places: Mapping[str, int]) -> bool:
    """Files joined end to end bring their headers along."""
    return all(plain(row.cell(place)) == plain(header.cell(place)) for place in places.values())


def cells_by_role(path: Path, row: Row, places: Mapping[str, int], width: int) -> dict[str, str]:
    with at(path, row.line):
        if len(row.cells) <= max(places.values()) or any(row.cells[width:]):
            raise InputError(
                f"Expected {width} cells, but found {len(row.cells)}. Complete or remove the row, "
                "or put quotes around a cell that holds the delimiter."
            )
        cell = {role: row.cells[place] for role, place in places.items()}
        for role in ("label", "id", "split"):
            if cell.get(role) == "":
                raise InputError(f"The {role} is blank. Fill it in on every row, or on none.")
    return cell
