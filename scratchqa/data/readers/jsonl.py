"""JSON Lines: one example a line, with the fields of `Example` as its keys."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.readers.classes import read_labels
from scratchqa.data.readers.lines import at, read_lines
from scratchqa.utils.errors import InputError

JSON_EXTENSIONS = (".jsonl", ".ndjson", ".json")
MAX_JSON = 100_000_000  # characters on the one line that SQuAD's files have

_KEYS = {field.name for field in fields(Example)}
_REMEDY = (
    'Write one example a line, with nothing around it: {"context": "...", "candidates": ["..."]}.'
)


def read_jsonl(path: Path, encoding: str) -> Dataset:
    """Blank lines are passed over, and keys that mean nothing here are reported."""
    records: dict[int, dict[str, Any]] = {}
    unused: set[str] = set()
    for number, record in read_records(path, encoding, ("context", "candidates"), _REMEDY):
        records[number] = {key: record[key] for key in _KEYS if record.get(key) is not None}
        unused |= record.keys() - _KEYS
    labels = read_labels(path, _lone_labels(records))
    examples: list[Example] = []
    for number in list(records):
        record = {"id": str(len(examples) + 1), **records.pop(number)}
        if number in labels.by_line:
            record["labels"] = [labels.by_line[number]]
        with at(path, number):
            examples.append(Example(**record))
    warnings = [f"Keys that are not used: {brief(sorted(unused))}."] if unused else []
    rule = "Each line is one example."
    return Dataset(
        str(path), tuple(examples), rule, warnings + labels.warnings, classes=labels.classes
    )


def _lone_labels(records: Mapping[int, dict[str, Any]]) -> dict[int, str]:
    """Each line's label, if no line has several. Only then may they name classes."""
    cells = {}
    for number, record in records.items():
        match record.get("labels"):
            case [str() | int() | float() as label]:
                cells[number] = str(label)
            case None:
                continue
            case _:
                return {}
    return cells


def as_json(example: Example, classes: Sequence[str] = ()) -> str:
    """The line that `read_jsonl` would read as this example, of a data set with these classes."""
    record = {key: getattr(example, key) for key in ("id", "context", "candidates", "labels")}
    if classes and example.labels:
        record["labels"] = [classes[label] for label in example.labels]
    record |= {"references": example.references or None, "vectors": example.vectors or None}
    record["split"] = example.split
    given = {key: value for key, value in record.items() if value is not None}
    return json.dumps(given, ensure_ascii=False)


def read_records(
    path: Path, encoding: str, required: Sequence[str], remedy: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and JSON object. Any error ends with the remedy."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if line.strip():
            with at(path, number):
                record = _parse_record(line, required, remedy)
            yield number, record


def _parse_record(line: str, required: Sequence[str], remedy: str) -> dict[str, Any]:
    if not line.lstrip().startswith("{"):
        raise InputError(f"{brief(line.strip())} does not start a JSON object. {remedy}")
    try:
        record: dict[str, Any] = json.loads(line.rstrip(), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(f"The JSON is broken or cut off ({cause}). {remedy}") from None
    except (RecursionError, ValueError) as error:  # too deep, too many digits, a repeated key
        raise InputError(f"The JSON cannot be read ({error}). {remedy}") from None
    for key in required:
        if record.get(key) is None:
            raise InputError(f"There is no {key!r} in {brief(record)}. {remedy}")
    return record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, `json` would keep the last of two values and drop the first in silence."""
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key occurs twice")
    return record
