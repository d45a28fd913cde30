"""A FAQ: a table or JSON Lines, with a question and its answer in each row."""

from dataclasses import replace
from pathlib import Path
from reprlib import repr as brief

from scratchqa.data.readers.columns import Columns
from scratchqa.data.readers.jsonl import JSON_EXTENSIONS, read_records
from scratchqa.data.readers.lines import extension
from scratchqa.data.readers.pairs import read_pairs
from scratchqa.utils.errors import InputError

_KEYS = ("question", "answer")
_REMEDY = 'Write one entry a line, with nothing around it: {"question": "...", "answer": "..."}.'


def read_faq(
    path: Path, columns: str | None, encoding: str
) -> tuple[list[tuple[str, str]], list[str]]:
    """The (question, answer) pairs in a file, and warnings. Other columns or keys are not used."""
    warnings: list[str] = []
    if extension(path) in JSON_EXTENSIONS:
        records = read_records(path, encoding, _KEYS, _REMEDY)
        rows = [(line, record["question"], record["answer"]) for line, record in records]
    else:
        roles = replace(Columns.parse(columns), wanted=("context", "candidate"))
        *_, pairs, warnings = read_pairs(path, roles, encoding)
        rows = [(pair.line, pair.context, pair.candidate) for pair in pairs]
    if not rows:
        raise InputError(f"{path} holds no questions. Check that it was saved in full.")
    for line, *texts in rows:
        for key, text in zip(_KEYS, texts):
            if not (isinstance(text, str) and text.strip()):
                raise InputError(
                    f"{path}, line {line}: The {key} is {brief(text)}. Give it as text, or remove "
                    "the entry."
                )
    return [(question, answer) for _, question, answer in rows], [f"{path}: {w}" for w in warnings]
