"""A file's labels: plain right and wrong, or the names of classes."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from reprlib import repr as brief
from typing import NamedTuple

from scratchqa.data.classes import class_key, in_order
from scratchqa.data.example import MAX_CLASSES
from scratchqa.utils.errors import InputError

_MISSING = re.compile(r"nan|-?inf|null|n/a|#n/a|#\S+[!?]|[-?]+", re.IGNORECASE)


class Labels(NamedTuple):
    by_line: dict[int, int]
    classes: tuple[str, ...]  # none for right and wrong
    warnings: list[str]  # which state any choice that was made


def read_labels(path: Path, cells: Mapping[int, str]) -> Labels:
    """From what each line gives as its label to a number."""
    keys = {line: class_key(cell) for line, cell in cells.items()}
    if all(key in (0, 1) for key in keys.values()):
        return Labels({line: int(key) for line, key in keys.items()}, (), [])
    for line, key in keys.items():
        if isinstance(key, float) and not key.is_integer():
            raise InputError(
                f"{path}, line {line}: {brief(cells[line])} is not a label. Write 1 or 0, or the "
                "name or the whole number of a class."
            )
    _refuse_missing(path, cells)
    classes = in_order(cells.values())
    if len(classes) >= MAX_CLASSES:
        raise InputError(
            f"{path}: The labels name {len(classes):,} classes, and there must be fewer than "
            f"{MAX_CLASSES:,}. Check that the right column is read as the label."
        )
    places = {class_key(name): place for place, name in enumerate(classes)}
    by_line = {line: places[key] for line, key in keys.items()}
    if len(classes) == 2:
        warning = f"The class {brief(classes[0])} is read as 0, and {brief(classes[1])} as 1."
        return Labels(by_line, classes, [warning])
    counts = Counter(by_line.values())
    lone = [line for line, label in by_line.items() if counts[label] == 1]
    warnings = [f"Only line {line} has the class {brief(cells[line])}." for line in lone[:1]]
    return Labels(by_line, classes, warnings)


def _refuse_missing(path: Path, cells: Mapping[int, str]) -> None:
    """What programs write for no value is not a class, and nor is a word among 0s and 1s."""
    is_numbered = {"0", "1"} <= set(cells.values())
    is_signed = "+" in cells.values()  # and then "-" is a class too
    for line, cell in cells.items():
        is_stray = is_numbered and isinstance(class_key(cell), str)
        if is_stray or (_MISSING.fullmatch(cell) and not (is_signed and cell == "-")):
            raise InputError(
                f"{path}, line {line}: {brief(cell)} is not a label like the others. Correct it or "
                "remove the row. If it is a class, give all the classes names."
            )


def refuse_in_ranking(path: Path, cells: Mapping[int, str]) -> None:
    """Candidates that are ranked are right or wrong, and have no other classes."""
    for line, cell in cells.items():
        if class_key(cell) not in (0, 1):
            raise InputError(
                f"{path}, line {line}: {brief(cell)} is not a label for one of several candidates. "
                "Write 1 or 0, true or false, yes or no. If it is a class, give each row an id of "
                "its own, or the table the headers question1 and question2."
            )
