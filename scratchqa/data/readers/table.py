"""CSV and TSV: a row for each candidate, grouped into examples."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from reprlib import repr as brief

from scratchqa.data.classes import class_key
from scratchqa.data.dataset import Dataset
from scratchqa.data.example import MAX_CHARACTERS, Example
from scratchqa.data.readers.classes import read_labels, refuse_in_ranking
from scratchqa.data.readers.columns import Columns
from scratchqa.data.readers.lines import at
from scratchqa.data.readers.pairs import Pair, read_pairs
from scratchqa.data.readers.rows import Row
from scratchqa.utils.errors import InputError


def read_table(path: Path, option: str | None, encoding: str) -> Dataset:
    """Rows group by id, else by context.

    Under pair or text headers, or where the labels are all words such as "neutral", each row is
    its own example.
    """
    header, places, paired, pairs, warnings = read_pairs(path, Columns.parse(option), encoding)
    _refuse_long_texts(path, pairs)
    cells = {pair.line: pair.label for pair in pairs if pair.label is not None}
    all_words = bool(cells) and all(isinstance(class_key(cell), str) for cell in cells.values())
    alone = paired or "text" in places or all_words
    groups = _groups(path, pairs, alone)
    if len(groups) < len(pairs):
        refuse_in_ranking(path, cells)
    labels = read_labels(path, cells)
    examples = _examples(path, groups, labels.by_line, has_context="context" in places)
    if "text" in places:
        rule = f"Each row's {header.cells[places['text']]!r} is one example, with no context."
    elif alone:
        rule = "Each row is one example."
    else:
        key = header.cells[places.get("id", places["context"])]
        rule = f"Rows with the same {key!r} are one example."
    warnings += labels.warnings
    warnings += _doubtful_columns(header, places, examples, by_id="id" in places and not alone)
    return Dataset(str(path), examples, rule, warnings, classes=labels.classes)


def _refuse_long_texts(path: Path, pairs: Sequence[Pair]) -> None:
    """`Example` would too, but by then only the first line of its rows is known."""
    for pair in pairs:
        if len(text := max(pair.context, pair.candidate, key=len)) > MAX_CHARACTERS:
            raise InputError(
                f"{path}, line {pair.line}: The cell {brief(text)} has {len(text):,} characters, "
                f"and the limit is {MAX_CHARACTERS:,}. Shorten it, or split it among several rows."
            )


def _groups(path: Path, pairs: Sequence[Pair], alone: bool) -> list[list[Pair]]:
    groups: dict[Hashable, list[Pair]] = defaultdict(list)
    for pair in pairs:
        group = groups[pair.split, pair.line if alone else pair.id or _as_seen(pair.context)]
        if group and _as_seen(pair.context) != _as_seen(group[0].context):
            raise InputError(
                f"{path}, line {pair.line}: The id {brief(pair.id)} has another context on line "
                f"{group[0].line}. Repeat the same context on each of its rows, or change the id."
            )
        group.append(pair)
    return list(groups.values())


def _examples(
    path: Path, groups: Sequence[list[Pair]], labels: Mapping[int, int], has_context: bool
) -> list[Example]:
    examples = []
    for number, group in enumerate(groups, start=1):
        first, candidates = group[0], [pair.candidate for pair in group]
        own = [labels[pair.line] for pair in group] if labels else None
        context = [first.context] if has_context else []
        with at(path, first.line):
            name = first.id or str(number)
            examples.append(Example(context, candidates, own, name, split=first.split))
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
    if "text" in places and unused and header.line:
        yield (
            f"Columns that are not used: {brief(unused)}. If one is half of a pair of texts, add "
            "--columns context=NAME,candidate=NAME."
        )
    unique_ids = by_id and all(len(example.candidates) == 1 for example in examples)
    if unique_ids and len({example.context for example in examples}) < len(examples):
        yield (
            "Every id is unique while contexts repeat, so each row is its own example. To rank a "
            "context's candidates together, give them one id, or remove the id column."
        )
