"""CSV and TSV: a row for each candidate, grouped into examples."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from reprlib import repr as brief
from typing import NamedTuple

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example, as_label
from scratchqa.data.readers.columns import Columns, plain
from scratchqa.data.readers.lines import at, read_lines
from scratchqa.data.readers.rows import Row, find_header, is_blank, read_rows
from scratchqa.errors import InputError


class _Pair(NamedTuple):
    """One row, understood."""

    line: int
    id: str | None
    context: str
    candidate: str
    label: int | None


def read_table(path: Path, option: str | None, encoding: str) -> Dataset:
    """Rows group by id, else by context. Under pair headers, each row is its own example."""
    columns = Columns.parse(option)
    lines = list(read_lines(path, encoding))
    delimiter, header = find_header(path, lines, columns)
    with at(path, header.line):
        places = columns.places(header.cells)
    paired = "question1" in places and "question2" in places
    if paired:
        places |= {"context": places["question1"], "candidate": places["question2"]}

    rows = read_rows(path, lines, delimiter, header)
    repeats = {row.line for row in rows if _repeats(header, row, places)}
    rows = [row for row in rows if row.line not in repeats]
    for role in places.keys() & {"label", "id"}:  # a column left blank is as good as none
        if not any(row.cell(places[role]) for row in rows):
            del places[role]
    pairs = [_pair(path, row, places, len(header.cells)) for row in rows]
    examples = _examples(path, pairs, paired)

    key = header.cells[places.get("id", places["context"])]
    rule = "Each row is one example." if paired else f"Rows with the same {key!r} are one example."
    title = [n for n in range(1, header.line) if not is_blank(lines[n - 1])]
    oddities = {
        "Lines above the header, not read": title,
        "Rows that repeat the header, not read": sorted(repeats),
        "Rows with a line break inside quotes": [r.line for r in rows if r.last_line > r.line],
        "Rows of another width": [r.line for r in rows if len(r.cells) != len(header.cells)],
        "Rows with a blank context": [pair.line for pair in pairs if not pair.context],
    }
    warnings = [f"{what}: {len(ns):,} (from line {ns[0]})." for what, ns in oddities.items() if ns]
    warnings += _doubtful_columns(header, places, examples, by_id="id" in places and not paired)
    return Dataset(str(path), examples, rule, warnings)


def _repeats(header: Row, row: Row, places: Mapping[str, int]) -> bool:
    """Files joined end to end bring their headers along."""
    return all(plain(row.cell(place)) == plain(header.cell(place)) for place in places.values())


def _pair(path: Path, row: Row, places: Mapping[str, int], width: int) -> _Pair:
    with at(path, row.line):
        if len(row.cells) <= max(places.values()) or any(row.cells[width:]):
            raise InputError(
                f"Expected {width} cells, but found {len(row.cells)}. Complete or remove the row, "
                "or put quotes around a cell that holds the delimiter."
            )
        cell = {role: row.cells[place] for role, place in places.items()}
        for role in ("label", "id"):
            if cell.get(role) == "":
                raise InputError(f"The {role} is blank. Fill it in on every row, or on none.")
        label = as_label(cell["label"]) if "label" in cell else None
    return _Pair(row.line, cell.get("id"), cell["context"], cell["candidate"], label)


def _examples(path: Path, pairs: Sequence[_Pair], paired: bool) -> list[Example]:
    groups: dict[Hashable, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        group = groups[pair.line if paired else pair.id or _as_seen(pair.context)]
        if group and _as_seen(pair.context) != _as_seen(group[0].context):
            raise InputError(
                f"{path}, line {pair.line}: The id {brief(pair.id)} has another context on line "
                f"{group[0].line}. Repeat the same context on each of its rows, or change the id."
            )
        group.append(pair)
    examples = []
    for number, group in enumerate(groups.values(), start=1):
        first, candidates = group[0], [pair.candidate for pair in group]
        labels = [pair.label for pair in group if pair.label is not None] or None
        with at(path, first.line):
            examples.append(Example(first.context, candidates, labels, first.id or str(number)))
    return examples


def _as_seen(text: str) -> str:
    """A no-break space, or an accent stored apart from its letter, does not make a new context."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _doubtful_columns(
    header: Row, places: Mapping[str, int], examples: Sequence[Example], by_id: bool
) -> Iterator[str]:
    unused = [name for i, name in enumerate(header.cells) if i not in places.values() and name]
    if "label" not in places and unused and header.line:
        yield f"No labels were found. If one of {brief(unused)} has them, add --columns label=NAME."
    unique_ids = by_id and all(len(example.candidates) == 1 for example in examples)
    if unique_ids and len({example.context for example in examples}) < len(examples):
        yield (
            "Every id is unique while contexts repeat, so each row is its own example. To rank a "
            "context's candidates together, give them one id, or remove the id column."
        )
