"""`scratchqa data`: what a file or a named set holds, as scratchqa understands it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from scratchqa.cli.options import Split
from scratchqa.cli.printing import show
from scratchqa.data import Dataset, Example, is_named, load_data
from scratchqa.data.readers.jsonl import as_json
from scratchqa.data.sharing import fill_data_folder
from scratchqa.data.splits import SPLITS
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
    splits: Sequence[str | None] = SPLITS if named and not (split or jsonl) else [split]
    datasets = [load_data(data, name, columns=columns, encoding=encoding) for name in splits]
    first = datasets[0]
    if jsonl:
        for example in first.examples:
            show(as_json(example, first.classes))
        return
    show(f"{first.name}: a {first.task} task. {first.rule}")
    for name, dataset in zip(splits, datasets):
        show(f"{f'{name}:':7}{_counts(dataset)}" if named else _counts(dataset))
    for example in first.examples[:_EXAMPLES_SHOWN]:
        _show_example(example, first.classes)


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


def _show_example(example: Example, classes: Sequence[str]) -> None:
    show("")
    show(f"[{example.id}] {_clipped(' | '.join(example.context))}")
    labels: Sequence[object] = example.labels or "?" * len(example.candidates)
    if classes and example.labels:
        labels = [classes[label] for label in example.labels]
    for label, candidate in zip(labels, example.candidates[:_CANDIDATES_SHOWN]):
        show(f"  {label}  {_clipped(candidate)}")
    if (more := len(example.candidates) - _CANDIDATES_SHOWN) > 0:
        show(f"  and {more:,} more")


def _clipped(text: str) -> str:
    return text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]}..."
