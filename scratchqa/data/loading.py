"""From what the user typed, a name or a file, to its examples."""

from pathlib import Path
from typing import Any

from scratchqa.data.named import NAMED_SETS
from scratchqa.data.readers import read_file
from scratchqa.data.splits import SPLITS, only_split
from scratchqa.utils.errors import unknown_name, warn


def is_named(data: str | Path) -> bool:
    """Whether this is the name of a data set. A `Path`, or "./wikiqa", always means a file."""
    return isinstance(data, str) and data in NAMED_SETS


def load_data(
    data: str | Path,
    split: str | None = None,
    *,
    columns: str | None = None,
    encoding: str = "utf-8",
) -> Any:
    """One split of a named set or of a file. Every example has an id.

    That is a `Dataset` of candidates, or else a `ReadingSet`, a `Collection`, `Conversations` or a
    `PlainText`.

    `split` is "train", "dev" or "test". Without it, a named set gives "train", and a file all that
    it holds. `encoding` applies to files, and `columns` to tables: "context=Q,candidate=A" names
    the headers, and "context,candidate,label" lists the columns of a table that has none.
    """
    if is_named(data):
        if split and split not in SPLITS:
            raise unknown_name("split", split, SPLITS)
        named = NAMED_SETS[str(data)]
        return named.load(str(data), split or named.splits[0])
    path = Path(data)
    if data == path.stem and not path.exists():  # a bare word: more likely a name than a file
        raise unknown_name("file or data set", path.stem, NAMED_SETS)
    dataset = read_file(path, columns, encoding)
    for warning in dataset.warnings:
        warn(warning)
    return only_split(dataset, split) if split else dataset
