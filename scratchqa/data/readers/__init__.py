"""One reader for each format, chosen by the file's extension."""

from dataclasses import replace
from pathlib import Path

from scratchqa.data.dataset import Dataset
from scratchqa.data.readers.data_warnings import data_warnings
from scratchqa.data.readers.jsonl import JSON_EXTENSIONS, read_jsonl
from scratchqa.data.readers.lines import extension
from scratchqa.data.readers.table import read_table
from scratchqa.data.readers.trec_xml import read_trec_xml
from scratchqa.utils.errors import InputError

_READERS = dict.fromkeys(JSON_EXTENSIONS, read_jsonl) | {".xml": read_trec_xml}


def read_file(path: Path, columns: str | None = None, encoding: str = "utf-8") -> Dataset:
    """The examples in a file, plain or gzipped. What is not JSON Lines or XML is a table."""
    reader = _READERS.get(extension(path))
    dataset = reader(path, encoding) if reader else read_table(path, columns, encoding)
    if not dataset.examples:
        raise InputError(f"{path} holds no examples. Check that it was saved in full.")
    warnings = [*dataset.warnings, *data_warnings(dataset)]
    if reader and columns:
        warnings.append("It is not a table, so --columns does not apply.")
    return replace(dataset, warnings=tuple(f"{path}: {warning}" for warning in warnings))
