"""One reader for each format, chosen by the file's extension and its keys or headers."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from scratchqa.data.dataset import Dataset
from scratchqa.data.example_set import ExampleSet
from scratchqa.data.readers.beir import read_beir
from scratchqa.data.readers.data_warnings import data_warnings
from scratchqa.data.readers.generation import read_conversations
from scratchqa.data.readers.jsonl import JSON_EXTENSIONS, MAX_JSON, read_jsonl
from scratchqa.data.readers.lines import extension, read_start
from scratchqa.data.readers.reading import read_reading_lines, read_reading_table, read_squad
from scratchqa.data.readers.table import read_table
from scratchqa.data.readers.trec_xml import read_trec_xml
from scratchqa.utils.errors import InputError

Reader = Callable[[Path, str], ExampleSet[Any]]

_JSON_READERS: dict[str, Reader] = {  # by a key that only that format has, in this order
    "candidates": read_jsonl,
    "paragraphs": read_squad,
    "messages": read_conversations,
    "question": read_reading_lines,
}


def read_file(path: Path, columns: str | None = None, encoding: str = "utf-8") -> Any:
    """The `ExampleSet` in a file, plain or gzipped. What is not JSON or XML is a table."""
    if reader := _reader_of(path, encoding):
        found = reader(path, encoding)
    else:
        found = read_reading_table(path, columns, encoding) or read_table(path, columns, encoding)
    if not found.examples:
        raise InputError(f"{path} holds no examples. Check that it was saved in full.")
    warnings = [*found.warnings, *(data_warnings(found) if isinstance(found, Dataset) else ())]
    if reader and columns:
        warnings.append("It is not a table, so --columns does not apply.")
    return replace(found, warnings=tuple(f"{path}: {warning}" for warning in warnings))


def read_candidates(path: Path, columns: str | None = None) -> Dataset:
    """For a file that is known to hold candidates."""
    dataset: Dataset = read_file(path, columns)
    return dataset


def _reader_of(path: Path, encoding: str) -> Reader | None:
    if path.is_dir():
        return read_beir
    if extension(path) not in JSON_EXTENSIONS:
        return read_trec_xml if extension(path) == ".xml" else None
    start = read_start(path, encoding, 10_000, longest=MAX_JSON)
    fitting = (reader for key, reader in _JSON_READERS.items() if re.search(rf'"{key}"\s*:', start))
    return next(fitting, read_jsonl)
