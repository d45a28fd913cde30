"""Two classes with names of their own, such as ham and spam, as the labels 0 and 1."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from reprlib import repr as brief

from scratchqa.data.example import as_label, known_label
from scratchqa.utils.errors import InputError


def label_classes(path: Path, cells: Mapping[int, str]) -> tuple[dict[int, int], list[str]]:
    """From each line's class name to its label, with a warning that states any choice made.

    The choice depends on the two names alone, so training and test files agree on it.
    """
    if all(known_label(cell) is not None for cell in cells.values()):
        return {line: as_label(cell) for line, cell in cells.items()}, []
    names = {line: _name(cell) for line, cell in cells.items()}
    counts = Counter(names.values())
    if len(counts) != 2:
        rarest = min(counts, key=lambda name: counts[name])
        line = min(line for line in names if names[line] == rarest)
        raise InputError(f"{path}, line {line}: {_not_two(sorted(counts), rarest)}")
    order = sorted(counts, key=_rank)
    labels = {line: order.index(name) for line, name in names.items()}
    return labels, [f"The class {brief(order[0])} is read as 0, and {brief(order[1])} as 1."]


def _name(cell: str) -> str:
    """Case, spacing and the way that an accent is stored do not make a new class."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def _rank(name: str) -> tuple[float, str]:
    """A name that already means 0 comes first, and one that means 1 last. Others sort by name."""
    label = known_label(name)
    return 0.5 if label is None else label, name


def _not_two(names: list[str], rarest: str) -> str:
    if len(names) == 1:
        return (
            f"Every label is {brief(rarest)}, and one name alone does not tell whether it means 1 "
            "or 0. Add a row of the other class, write 1 or 0, or, to predict, remove the labels."
        )
    return (
        f"The labels name {len(names):,} classes, {brief(names)}, but a model tells only two "
        f"apart. The rarest, {brief(rarest)}, is on this line. Keep two classes, or label one "
        "class 1 and the rest 0."
    )
