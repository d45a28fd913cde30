"""Questions on passages: SQuAD's JSON, the JSON Lines that `datasets` makes of it, or a table."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scratchqa.data.readers.columns import plain
from scratchqa.data.readers.jsonl import MAX_JSON, read_records
from scratchqa.data.readers.lines import at, read_lines
from scratchqa.data.readers.pairs import cells_by_role, repeats_header, table_lines
from scratchqa.data.readers.rows import Row, possible_headers, read_rows
from scratchqa.data.reading import ReadingExample, ReadingSet
from scratchqa.utils.errors import InputError

_HEADERS = ("question", "context", "answer", "answer_start", "id", "title", "split")
_LINE = 'Write one example a line: {"question": "...", "context": "...", "answer": "..."}.'


def read_squad(path: Path, encoding: str) -> ReadingSet:
    return parse_squad(str(path), "".join(read_lines(path, encoding, longest=MAX_JSON)))


def parse_squad(name: str, text: str) -> ReadingSet:
    """Version 1.1 or 2.0: articles, with paragraphs, with questions."""
    examples: list[ReadingExample] = []
    try:
        for record in _flattened(json.loads(text)):
            examples.append(_example(record, len(examples) + 1))
    except InputError as error:
        raise InputError(f"{name}, question {len(examples) + 1}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: The JSON is broken or cut off ({error}).") from None
    except (LookupError, TypeError) as error:
        raise InputError(
            f"{name} is not laid out as SQuAD is, at question {len(examples) + 1} ({error!r}). It "
            "needs 'data', with 'paragraphs', with 'context' and 'qas'."
        ) from None
    return ReadingSet(name, examples, "It is laid out as SQuAD is.").with_offset_warnings()


def read_reading_lines(path: Path, encoding: str) -> ReadingSet:
    examples: list[ReadingExample] = []
    for number, record in read_records(path, encoding, ("question", "context"), _LINE):
        with at(path, number):
            examples.append(_example(record, len(examples) + 1))
    return ReadingSet(str(path), examples, "Each line is one example.").with_offset_warnings()


def read_reading_table(path: Path, columns: str | None, encoding: str) -> ReadingSet | None:
    """A row for each question, with a blank answer if there is none. None for any other table."""
    renamed = _renamed(columns)
    if columns and not {"question", "context"} <= renamed.keys():
        return None
    roles = {plain(renamed.get(role, role)): role for role in _HEADERS}
    lines, warnings = table_lines(path, encoding)
    for delimiter, header in possible_headers(path, lines):
        names = list(map(plain, header.cells))
        places = {roles[name]: place for place, name in enumerate(names) if name in roles}
        if {"question", "context", *renamed} <= places.keys() and "label" not in names:
            rows = read_rows(path, lines, delimiter, header)
            examples = list(_from_rows(path, header, rows, places))
            found = ReadingSet(str(path), examples, "Each row is one example.", warnings)
            return found.with_offset_warnings()
    return None


def as_record(example: ReadingExample) -> dict[str, Any]:
    """The line that `read_reading_lines` would read as this example."""
    starts = [] if example.start is None else [example.start]
    answers = None if example.answers is None else {"text": example.answers, "answer_start": starts}
    texts = {"title": example.article, "question": example.question, "context": example.passage}
    return {"id": example.id, **texts, "answers": answers, "split": example.split}


def _renamed(columns: str | None) -> dict[str, str]:
    """From --columns question=Q,context=C,answer=A."""
    items = (item.partition("=") for item in (columns or "").split(","))
    return {role.strip(): header for role, _, header in items if header}


def _from_rows(
    path: Path, header: Row, rows: Sequence[Row], places: Mapping[str, int]
) -> Iterator[ReadingExample]:
    rows = [row for row in rows if not repeats_header(header, row, places)]
    unused = {
        r
        for r in places.keys() & {"answer", "id", "split"}
        if not any(row.cell(places[r]) for row in rows)
    }
    places = {role: n for role, n in places.items() if role not in unused}  # as good as no column
    for number, row in enumerate(rows, start=1):
        record = cells_by_role(path, row, places, len(header.cells))
        with at(path, row.line):
            yield _example(record, number)


def _flattened(squad: Any) -> Iterator[dict[str, Any]]:
    for article in squad["data"]:
        for paragraph in article["paragraphs"]:
            for question in paragraph["qas"]:
                yield {**article, **paragraph, **question}


def _example(record: Mapping[str, Any], number: int) -> ReadingExample:
    answers, starts = _answers(record)
    return ReadingExample(
        record["question"],
        record["context"],
        answers,
        _offset(next(iter(starts), None)),
        id=record.get("id", number),
        article=str(record.get("title") or ""),
        split=None if record.get("split") is None else str(record["split"]),
    )


def _offset(given: Any) -> int | None:
    """18, 18.0 or "18". Without one that is a number, the answer's text must say where it is."""
    with suppress(TypeError, ValueError, OverflowError):
        return int(float(given))
    return None


def _answers(record: Mapping[str, Any]) -> tuple[Any, Sequence[Any]]:
    """Their texts and their offsets, from whichever layout the record has."""
    if record.get("is_impossible"):
        return [], []
    match record.get("answers", record.get("answer")):
        case {"text": list(texts), **others}:
            starts = others.get("answer_start") or []
            return texts, starts if isinstance(starts, list) else [starts]
        case {"text": text, **others}:
            return [text], [others.get("answer_start")]
        case list(items) if all(isinstance(item, dict) for item in items):
            return [item.get("text") for item in items], [i.get("answer_start") for i in items]
        case str(text) | int(text) | float(text):
            return [str(text)], [record.get("answer_start")]
        case other:  # a list of texts, or None, or something that ReadingExample refuses
            return other, []
