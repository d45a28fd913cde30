"""`scratchqa data`: what a file or a named set holds, as scratchqa understands it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from scratchqa.cli.options import Split
from scratchqa.cli.printing import show
from scratchqa.data import (
    Conversation,
    Dataset,
    Example,
    ExampleSet,
    Query,
    ReadingExample,
    is_named,
    load_data,
)
from scratchqa.data.named import NAMED_SETS
from scratchqa.data.readers.jsonl import as_json
from scratchqa.data.readers.reading import as_record
from scratchqa.data.sharing import fill_data_folder
from scratchqa.utils.errors import InputError

Columns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        help="A table's own headers, as in context=Q,candidate=A,label=OK or text=T,label=OK; "
        "or, if it has none, "
        "all its columns in order, as in context,candidate,_,label (_ is passed over).",
    ),
]
Encoding = Annotated[
    str, typer.Option("--encoding", help="The file's encoding, such as cp1252 or utf-16.")
]

_EXAMPLES_SHOWN = 3
_CANDIDATES_SHOWN = 5
_CHARACTERS_SHOWN = 200


def data(
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="A data set's name, or a file.")
    ] = None,
    split: Split = None,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Print every example, as JSON Lines.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    download: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Fetch all named sets and their vectors, to share."),
    ] = None,
    vectors: Annotated[
        list[str] | None, typer.Option(help="With --download: only these vectors. May be repeated.")
    ] = None,
) -> None:
    """Show the counts and the first rows of a data set, as they were understood."""
    if download and not data:
        for path in fill_data_folder(download, vectors or ()):
            show(str(path), err=True)
        show(f"Set SCRATCHQA_DATA={download.resolve()} to use it.")
        return
    if download or vectors or not data:
        raise InputError("Give DATA to look at one data set, or --download DIR to fetch them all.")
    named = is_named(data)
    every = NAMED_SETS[data].splits if named and not (split or jsonl) else [split]
    datasets = [load_data(data, name, columns=columns, encoding=encoding) for name in every]
    first = datasets[0]
    if jsonl:
        for line in _json_lines(first):
            show(line)
        return
    is_candidates = isinstance(first, Dataset)
    show(f"{first.name}: {f'a {first.task} task' if is_candidates else first.holds}. {first.rule}")
    for name, dataset in zip(every, datasets):
        counts = _counts(dataset) if is_candidates else dataset.size
        show(f"{f'{name}:':7}{counts}" if named else counts)
    for example in first.examples[:_EXAMPLES_SHOWN]:
        show("")
        for line in _candidate_lines(example, first.classes) if is_candidates else _lines(example):
            show(line)


def _json_lines(found: ExampleSet[Any]) -> Iterator[str]:
    """In the form that is read back."""
    for e in found.examples:
        match e:
            case Example():
                yield as_json(e, getattr(found, "classes", ()))
            case ReadingExample():
                yield json.dumps(as_record(e), ensure_ascii=False)
            case Conversation():
                messages = [message._asdict() for message in e.messages]
                yield json.dumps(
                    {"id": e.id, "messages": messages, "split": e.split}, ensure_ascii=False
                )
            case _:
                raise InputError(
                    f"{found.name} holds {found.holds}, which is not one file of lines."
                )


def _lines(example: ReadingExample | Query | Conversation | str) -> list[str]:
    match example:
        case ReadingExample(question, passage, answers):
            answer = "?" if answers is None else " | ".join(dict.fromkeys(answers)) or "(none)"
            lines = [f"[{example.id}] {question}", f"  in: {passage}", f"  answer: {answer}"]
        case Query(id, text, relevant):
            lines = [f"[{id}] {text}", f"  right: {', '.join(relevant) or '?'}"]
        case Conversation(messages):
            lines = [f"[{example.id}]", *(f"  {m.role}: {m.content}" for m in messages)]
        case _:
            lines = example[:_CHARACTERS_SHOWN].splitlines()
    return list(map(_clipped, lines))


def _counts(dataset: Dataset) -> str:
    examples = dataset.examples
    candidates = sum(len(example.candidates) for example in examples)
    sizes = f"{_count(len(examples), 'example')}, {_count(candidates, 'candidate')}"
    if unlabelled := sum(example.labels is None for example in examples):
        return f"{sizes}; {_count(unlabelled, 'example')} without labels"
    if dataset.classes:
        counts = Counter(label for example in examples for label in example.labels or ())
        each = [f"{counts[label]:,} {name}" for label, name in enumerate(dataset.classes)]
        return f"{sizes} ({', '.join(each)})"
    right = sum(sum(example.labels or ()) for example in examples)
    try:
        scored = len(dataset.scorable())
    except InputError:
        scored = 0
    return f"{sizes} ({right:,} right); {_count(scored, 'example')} scored"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _candidate_lines(example: Example, classes: Sequence[str]) -> Iterator[str]:
    yield f"[{example.id}] {_clipped(' | '.join(example.context))}"
    labels: Sequence[object] = example.labels or "?" * len(example.candidates)
    if classes and example.labels:
        labels = [classes[label] for label in example.labels]
    for label, candidate in zip(labels, example.candidates[:_CANDIDATES_SHOWN]):
        yield f"  {label}  {_clipped(candidate)}"
    if (more := len(example.candidates) - _CANDIDATES_SHOWN) > 0:
        yield f"  and {more:,} more"


def _clipped(text: str) -> str:
    return text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]}..."
